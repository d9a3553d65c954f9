#ifndef TILEC_PYTHON_BYTES_H
#define TILEC_PYTHON_BYTES_H

#include "Errors.h"

namespace tilec::python {

inline std::string_view view(const nb::bytes &bytes) {
  return {bytes.c_str(), bytes.size()};
}

inline nb::bytes toBytes(std::string_view text) {
  return nb::bytes(text.data(), text.size());
}

} // namespace tilec::python

#endif // TILEC_PYTHON_BYTES_H
