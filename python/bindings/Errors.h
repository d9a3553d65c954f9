#ifndef TILEC_PYTHON_ERRORS_H
#define TILEC_PYTHON_ERRORS_H

#include "tilec/Support/Error.h"

#include <nanobind/nanobind.h>

namespace tilec::python {

namespace nb = nanobind;

/// Raises the subclass of TileError that stands for `error`.
[[noreturn]] void raise(const Error &error);

/// Raises one of Python's own exceptions, such as PyExc_TypeError.
[[noreturn]] void raise(PyObject *type, std::string_view message);

template <typename T>
T unwrap(Result<T> result) {
  if (!result)
    raise(result.error());
  return std::move(*result);
}

/// The attribute `name` of the package's private module `module`.
nb::object getHelper(const char *module, const char *name);

/// A str in UTF-8. One with a lone surrogate raises UnicodeEncodeError.
std::string readString(nb::handle object);

/// `'numpy.ndarray'`, with its quotes.
std::string quoteTypeName(nb::handle object);

} // namespace tilec::python

#endif // TILEC_PYTHON_ERRORS_H
