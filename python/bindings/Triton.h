#ifndef TILEC_PYTHON_TRITON_H
#define TILEC_PYTHON_TRITON_H

#include "Errors.h"

namespace tilec::python {

/// Adds the native parts of triton/runtime/jit.py: `TritonLauncher`, and
/// `make_launch_methods`.
void bindTriton(nb::module_ &module);

} // namespace tilec::python

#endif // TILEC_PYTHON_TRITON_H
