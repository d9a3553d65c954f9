#ifndef TILEC_PYTHON_TRITON_H
#define TILEC_PYTHON_TRITON_H

#include "Errors.h"

namespace tilec::python {

/// Adds the native parts of triton/runtime and of triton/_devices.py.
void bindTriton(nb::module_ &module);

} // namespace tilec::python

#endif // TILEC_PYTHON_TRITON_H
