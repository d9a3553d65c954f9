#ifndef TILEC_PYTHON_SIGNATURES_H
#define TILEC_PYTHON_SIGNATURES_H

#include "Errors.h"

namespace tilec::python {

/// Parses the text between a signature's parentheses into the constraints of
/// `ct.compilation`, one for each parameter.
nb::list describeSignature(std::string_view text);

} // namespace tilec::python

#endif // TILEC_PYTHON_SIGNATURES_H
