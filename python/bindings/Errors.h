#ifndef TILEC_PYTHON_ERRORS_H
#define TILEC_PYTHON_ERRORS_H

#include "GIL.h"

#include "tilec/Support/Error.h"

#include <nanobind/nanobind.h>

namespace tilec::python {

namespace nb = nanobind;

/// Raises the subclass of TileError that stands for `error`, or else the
/// exception that has interrupted the work. The class is that of `module`.
[[noreturn]] void raise(const Error &error, const char *module = "_errors");

/// Raises one of Python's own exceptions, such as PyExc_TypeError.
[[noreturn]] void raise(PyObject *type, std::string_view message);

template <typename T>
T unwrap(Result<T> result) {
  if (!result)
    raise(result.error());
  return std::move(*result);
}

/// The inverse of `raise`, less the location. Any other exception is described
/// as an error of the kind Value.
Error describeException(const nb::python_error &error);

/// An object of the package, which is called as `callIntoPython` says.
struct Helper : nb::object {
  template <typename... Ts>
  nb::object operator()(Ts &&...arguments) const {
    return callIntoPython(
        [&] { return nb::object::operator()(std::forward<Ts>(arguments)...); });
  }
};

/// The attribute `name` of the package's private module `module`.
Helper getHelper(const char *module, const char *name);

/// A str in UTF-8. One with a lone surrogate raises UnicodeEncodeError.
std::string readString(nb::handle object);

/// `'numpy.ndarray'`, with its quotes.
std::string quoteTypeName(nb::handle object);

} // namespace tilec::python

#endif // TILEC_PYTHON_ERRORS_H
