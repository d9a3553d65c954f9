#include "PythonHost.h"

#include "GIL.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include <bit>

using namespace tilec;
using namespace tilec::frontend;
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
  for (const Read &read : reads)
    if (nb::object now = read.fetch();
        !now.is(read.value) && !areEqualValues(now, read.value))
      return false;
  return true;
}

int ReadLog::traverse(visitproc visit, void *arg) const {
  for (const Read &read : reads) {
    Py_VISIT(read.holder.ptr());
    Py_VISIT(read.value.ptr());
  }
  return 0;
}

namespace {

/// What the objects of one compile share.
class Session {
public:
  explicit Session(ReadLog &log) : log(log) {}

  /// Runs `body`, and turns what it throws into an error, since nothing may
  /// unwind through the compiler.
  template <typename Body>
  auto guard(Body body) -> decltype(body()) {
    try {
      return body();
    } catch (nb::python_error &error) {
      Error result{ErrorKind::Value,
                   std::string(nb::inst_name(error.value()).c_str()) + ": " +
                       nb::str(error.value()).c_str()};
      if (!error.matches(PyExc_Exception))
        interruption.emplace(std::move(error));
      return result;
    } catch (const std::exception &error) {
      return Error{ErrorKind::Value, error.what()};
    }
  }

  /// Nothing if `object` is null.
  Lookup convert(nb::handle object, unsigned depth = 0);

  ReadLog &log;
  /// Such as KeyboardInterrupt, to be raised once the compiler has returned.
  std::optional<nb::python_error> interruption;
};

template <typename Base>
class LiveObject : public Base {
public:
  LiveObject(Session &session, nb::object object)
      : session(session), object(std::move(object)) {}

  std::string describe() const override {
    Result<std::string> text = session.guard([&]() -> Result<std::string> {
      return readString(getHelper("_host", "describe")(object));
    });
    return text ? *text : "a Python object";
  }

  Lookup getAttribute(std::string_view name) override {
    return session.guard([&] {
      return session.convert(session.log.getAttribute(object, name));
    });
  }

  const void *getIdentity() const override { return object.ptr(); }

protected:
  Session &session;
  nb::object object;
};

class LiveFunction : public LiveObject<HostFunction> {
public:
  using LiveObject::LiveObject;

  Result<FunctionSource> getSource() override;
  Lookup lookup(std::string_view name) override;
  Lookup getDefault(std::string_view parameter) override;
  Result<bool> isConstant(std::string_view parameter) override { return false; }

private:
  /// Tools that reload a module replace the code of its functions in place.
  nb::object getCode() { return session.log.getAttribute(object, "__code__"); }
};

class LiveKernel final : public LiveFunction {
public:
  LiveKernel(Session &session, nb::handle kernel, const ParameterList &list)
      : LiveFunction(session, kernel.attr("_pyfunc")), kernel(kernel),
        list(list) {}

  Result<bool> isConstant(std::string_view parameter) override {
    for (const ParameterInfo &info : list.parameters)
      if (info.name == parameter)
        return info.isConstant;
    return false;
  }

  Result<KernelHints> getHints(std::string_view target) override {
    return session.guard([&]() -> Result<KernelHints> {
      auto get = [&](const char *name) {
        return nb::cast<std::optional<int64_t>>(
            kernel.attr("_resolve_hint")(name, target));
      };
      return KernelHints{get("num_ctas"), get("occupancy"), get("opt_level"),
                         get("num_worker_warps")};
    });
  }

private:
  nb::handle kernel;
  const ParameterList &list;
};

} // namespace

static Lookup convertInteger(nb::handle object) {
  int64_t value = 0;
  uint64_t large = 0;
  if (nb::try_cast(object, value))
    return HostValue(Integer(value));
  if (nb::try_cast(object, large))
    return HostValue(Integer(large));
  return Error{ErrorKind::Value, "the integer does not fit 64 bits"};
}

Lookup Session::convert(nb::handle original, unsigned depth) {
  if (!original)
    return std::nullopt;
  if (nb::object name = getHelper("_host", "name_symbol")(original);
      !name.is_none())
    return HostValue(Symbol{readString(name)});

  nb::object object = getHelper("_host", "simplify")(original);
  if (object.is_none())
    return HostValue();
  if (PyBool_Check(object.ptr()))
    return HostValue(object.is(Py_True));
  if (PyLong_CheckExact(object.ptr()))
    return convertInteger(object);
  if (PyFloat_CheckExact(object.ptr()))
    return HostValue(nb::cast<double>(object));
  if (PyUnicode_CheckExact(object.ptr()))
    return HostValue(readString(object));
  if (PyTuple_CheckExact(object.ptr())) {
    if (depth == 64)
      return Error{ErrorKind::Value, "tuples are nested more than 64 deep"};
    HostValue::Tuple items;
    for (nb::handle item : object) {
      Lookup converted = convert(item, depth + 1);
      if (!converted)
        return converted;
      items.push_back(std::move(*converted).value_or(HostValue()));
    }
    return HostValue(std::move(items));
  }

  std::shared_ptr<HostObject> live;
  if (object.type().is(getHelper("_host", "FunctionType")))
    live = std::make_shared<LiveFunction>(*this, object);
  else
    live = std::make_shared<LiveObject<HostObject>>(*this, object);
  return HostValue(std::move(live));
}

static std::string toString(nb::handle bytes) {
  auto view = nb::cast<nb::bytes>(bytes);
  return {view.c_str(), view.size()};
}

Result<FunctionSource> LiveFunction::getSource() {
  return session.guard([&]() -> Result<FunctionSource> {
    if (getCode().attr("co_name").equal(nb::str("<lambda>")))
      return Error{
          ErrorKind::Unsupported,
          "lambdas are not supported yet; write the function with def"};
    nb::object found = getHelper("_source", "find_source")(
        getCode(), object.attr("__globals__"));
    if (PyUnicode_Check(found.ptr()))
      return Error{ErrorKind::File, readString(found)};
    return FunctionSource{toString(found[0]), nb::cast<unsigned>(found[1]),
                          toString(found[2])};
  });
}

Lookup LiveFunction::lookup(std::string_view name) {
  return session.guard([&] {
    nb::object cell = getHelper("_host", "find_cell")(object, name);
    return session.convert(
        cell.is_none() ? session.log.getItem(object.attr("__globals__"), name)
                       : session.log.getAttribute(cell, "cell_contents"));
  });
}

Lookup LiveFunction::getDefault(std::string_view parameter) {
  return session.guard([&]() -> Lookup {
    nb::object keywords = session.log.getAttribute(object, "__kwdefaults__");
    if (!keywords.is_none())
      if (nb::object value = session.log.getItem(keywords, parameter))
        return session.convert(value);
    nb::object positional = session.log.getAttribute(object, "__defaults__");
    return session.convert(
        getHelper("_host", "find_default")(getCode(), positional, parameter));
  });
}

Compilation python::compileKernel(nb::handle kernel,
                                  const ParameterList &parameters,
                                  const Signature &signature,
                                  const std::string &target, Emit emit,
                                  ReadLog &log) {
  Session session(log);
  LiveKernel function(session, kernel, parameters);
  CompileOptions options{.target = target, .emit = emit};
  options.runWithoutHost = compileWithoutGIL;
  Result<Compilation> result =
      compile(PythonKernel{function, signature}, options);
  if (session.interruption)
    throw std::move(*session.interruption);
  return unwrap(std::move(result));
}
