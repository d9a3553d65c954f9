#include "ReadLog.h"

#include <bit>

using namespace tilec;
using namespace tilec::python;

nb::object ReadLog::Read::fetch() const {
  if (isItem)
    return nb::borrow(PyDict_GetItem(holder.ptr(), name.ptr()));
  nb::object found = nb::steal(PyObject_GetAttr(holder.ptr(), name.ptr()));
  if (found)
    return found;
  // The contents of an empty cell raise ValueError.
  if (!PyErr_ExceptionMatches(PyExc_AttributeError) &&
      !(PyErr_ExceptionMatches(PyExc_ValueError) &&
        nb::str(name).equal(nb::str("cell_contents"))))
    throw nb::python_error();
  PyErr_Clear();
  return {};
}

nb::object ReadLog::get(bool isItem, nb::handle holder, std::string_view name) {
  nb::object key =
      nb::steal(PyUnicode_InternFromString(std::string(name).c_str()));
  if (!key)
    throw nb::python_error();
  for (const Read &read : reads)
    if (read.isItem == isItem && read.holder.is(holder) && read.name.is(key))
      return read.value;
  Read read{isItem, nb::borrow(holder), std::move(key)};
  read.value = read.fetch();
  if (isItem)
    read.dictionary = holder;
  else if (read.value && PyModule_CheckExact(holder.ptr()))
    read.dictionary = PyModule_GetDict(holder.ptr());
  return reads.emplace_back(std::move(read)).value;
}

nb::object ReadLog::getItem(nb::handle dictionary, std::string_view name) {
  return get(true, dictionary, name);
}

nb::object ReadLog::getAttribute(nb::handle object, std::string_view name) {
  return get(false, object, name);
}

/// A property makes a new object each time, which must not look like a change.
static bool areEqualValues(nb::handle lhs, nb::handle rhs) {
  if (!lhs || !rhs || !lhs.type().is(rhs.type()))
    return false;
  if (PyFloat_CheckExact(lhs.ptr()))
    return std::bit_cast<uint64_t>(PyFloat_AsDouble(lhs.ptr())) ==
           std::bit_cast<uint64_t>(PyFloat_AsDouble(rhs.ptr()));
  if (PyLong_CheckExact(lhs.ptr()) || PyUnicode_CheckExact(lhs.ptr()))
    return lhs.equal(rhs);
  // Each read of a method binds it anew.
  if (!PyTuple_Check(lhs.ptr()) &&
      lhs.type().is(getHelper("_host", "MethodType")))
    return lhs.equal(rhs);
  if (!PyTuple_Check(lhs.ptr()) || nb::len(lhs) != nb::len(rhs))
    return false;
  for (Py_ssize_t i = 0; i < PyTuple_Size(lhs.ptr()); ++i) {
    nb::handle left = PyTuple_GetItem(lhs.ptr(), i);
    nb::handle right = PyTuple_GetItem(rhs.ptr(), i);
    if (!left.is(right) &&
        (PyTuple_Check(left.ptr()) || !areEqualValues(left, right)))
      return false;
  }
  return true;
}

bool ReadLog::isCurrent() const {
  for (const Read &read : reads) {
    // Most are globals or a module's attributes, and have not changed.
    if (read.dictionary &&
        read.value.is(PyDict_GetItem(read.dictionary.ptr(), read.name.ptr())))
      continue;
    if (nb::object now = read.fetch();
        !now.is(read.value) && !areEqualValues(now, read.value))
      return false;
  }
  return true;
}

int ReadLog::traverse(visitproc visit, void *arg) const {
  for (const Read &read : reads) {
    Py_VISIT(read.holder.ptr());
    Py_VISIT(read.value.ptr());
  }
  return 0;
}
