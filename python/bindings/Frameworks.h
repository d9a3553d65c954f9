#ifndef TILEC_PYTHON_FRAMEWORKS_H
#define TILEC_PYTHON_FRAMEWORKS_H

#include "Errors.h"

namespace tilec::python {

/// What tilec.torch and tilec.jax need, to put a launch in a framework's graph
/// before its arrays exist.
void bindFrameworks(nb::module_ &module);

} // namespace tilec::python

#endif // TILEC_PYTHON_FRAMEWORKS_H
