#include "ReadLog.h"

#include <bit>

using namespace tilec;
using namespace tilec::python;

nb::object ReadLog::Read::fetch() const {
  if (kind == Kind::Items)
    return PyList_Check(holder.ptr())
               ? nb::tuple(holder)
               : getHelper("_host", "list_items")(holder);
  if (kind == Kind::Item) {
    PyObject *item = PyDict_GetItemWithError(holder.ptr(), key.ptr());
    if (!item && PyErr_Occurred())
      throw nb::python_error();
    return nb::borrow(item);
  }
  nb::object found = nb::steal(PyObject_GetAttr(holder.ptr(), key.ptr()));
  if (found)
    return found;
  // The contents of an empty cell raise ValueError.
  if (!PyErr_ExceptionMatches(PyExc_AttributeError) &&
      !(PyErr_ExceptionMatches(PyExc_ValueError) &&
        nb::str(key).equal(nb::str("cell_contents"))))
    throw nb::python_error();
  PyErr_Clear();
  return {};
}

nb::object ReadLog::get(Kind kind, nb::handle holder, nb::handle key) {
  for (const Read &read : reads)
    if (read.kind == kind && read.holder.is(holder) &&
        (read.key.is(key) || read.key.equal(key)))
      return read.value;

  Read read{kind, nb::borrow(holder), nb::borrow(key)};
  read.value = read.fetch();
  if (kind == Kind::Item)
    read.dictionary = holder;
  else if (read.value && PyModule_CheckExact(holder.ptr()))
    read.dictionary = PyModule_GetDict(holder.ptr());
  return reads.emplace_back(std::move(read)).value;
}

static nb::object intern(std::string_view name) {
  PyObject *key = PyUnicode_InternFromString(std::string(name).c_str());
  if (!key)
    throw nb::python_error();
  return nb::steal(key);
}

nb::object ReadLog::getItem(nb::handle dictionary, std::string_view name) {
  return get(Kind::Item, dictionary, intern(name));
}

nb::object ReadLog::getItem(nb::handle dictionary, nb::handle key) {
  return get(Kind::Item, dictionary, key);
}

nb::object ReadLog::getAttribute(nb::handle object, std::string_view name) {
  return get(Kind::Attribute, object, intern(name));
}

nb::object ReadLog::getItems(nb::handle container) {
  return get(Kind::Items, container, {});
}

nb::handle ReadLog::getEvaluations() {
  if (!evaluations)
    evaluations = getHelper("_static_log", "Log")();
  return evaluations;
}

void ReadLog::watchEvaluations() {
  checkEvaluations = getEvaluations().attr("is_current");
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
        read.value.is(PyDict_GetItem(read.dictionary.ptr(), read.key.ptr())))
      continue;
    if (nb::object now = read.fetch();
        !now.is(read.value) && !areEqualValues(now, read.value))
      return false;
  }
  return !checkEvaluations || checkEvaluations().is(Py_True);
}

int ReadLog::traverse(visitproc visit, void *arg) const {
  for (const Read &read : reads) {
    Py_VISIT(read.holder.ptr());
    Py_VISIT(read.key.ptr());
    Py_VISIT(read.value.ptr());
  }
  Py_VISIT(evaluations.ptr());
  Py_VISIT(checkEvaluations.ptr());
  return 0;
}
