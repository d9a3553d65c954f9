#include "Errors.h"

using namespace tilec;
using namespace tilec::python;

static const char *getClassName(ErrorKind kind) {
  switch (kind) {
  case ErrorKind::Syntax:
    return "TileSyntaxError";
  case ErrorKind::Type:
    return "TileTypeError";
  case ErrorKind::Value:
    return "TileValueError";
  case ErrorKind::Recursion:
    return "TileRecursionError";
  case ErrorKind::Unsupported:
    return "TileUnsupportedFeatureError";
  case ErrorKind::Internal:
    return "TileInternalError";
  case ErrorKind::Tool:
    return "TileCompilerExecutionError";
  case ErrorKind::Timeout:
    return "TileCompilerTimeoutError";
  case ErrorKind::Argument:
    return "TileArgumentError";
  case ErrorKind::Device:
    return "TileDeviceError";
  case ErrorKind::Simulation:
    return "TileSimulationError";
  case ErrorKind::StaticEval:
    return "TileStaticEvalError";
  case ErrorKind::StaticAssertion:
    return "TileStaticAssertionError";
  case ErrorKind::File:
    break;
  }
  return "TileError";
}

/// Messages quote paths and the output of tools, which need not be UTF-8.
static nb::object decode(std::string_view text) {
  return nb::steal(
      PyUnicode_DecodeUTF8(text.data(), Py_ssize_t(text.size()), "replace"));
}

void python::raise(const Error &error, const char *module) {
  if (PyErr_Occurred())
    throw nb::python_error();
  nb::object location = nb::none();
  if (error.location)
    location = getHelper("_errors", "Loc")(
        error.location->line, std::max(error.location->column, 1U) - 1,
        decode(error.location->file));
  Helper type = getHelper(module, getClassName(error.kind));
  nb::object exception =
      type(decode(error.message), location, decode(error.details));
  PyErr_SetObject(exception.type().ptr(), exception.ptr());
  throw nb::python_error();
}

void python::raise(PyObject *type, std::string_view message) {
  PyErr_SetObject(type, decode(message).ptr());
  throw nb::python_error();
}

Error python::describeException(const nb::python_error &error) {
  for (ErrorKind kind : {ErrorKind::Syntax, ErrorKind::Type, ErrorKind::Value,
                         ErrorKind::Recursion, ErrorKind::Unsupported,
                         ErrorKind::StaticEval, ErrorKind::StaticAssertion})
    if (error.matches(getHelper("_errors", getClassName(kind))))
      return {kind, nb::str(error.value().attr("message")).c_str()};
  return {ErrorKind::Value, std::string(nb::inst_name(error.value()).c_str()) +
                                ": " + nb::str(error.value()).c_str()};
}

Helper python::getHelper(const char *module, const char *name) {
  std::string path = std::string("tilec.") + module;
  nb::module_ found =
      callIntoPython([&] { return nb::module_::import_(path.c_str()); });
  return {found.attr(name)};
}

std::string python::readString(nb::handle object) {
  Py_ssize_t size = 0;
  const char *data = PyUnicode_AsUTF8AndSize(object.ptr(), &size);
  if (!data)
    throw nb::python_error();
  return {data, size_t(size)};
}

std::string python::quoteTypeName(nb::handle object) {
  return std::string("'") + nb::inst_name(object).c_str() + "'";
}
