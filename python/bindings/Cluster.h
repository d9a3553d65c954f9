#ifndef TILEC_PYTHON_CLUSTER_H
#define TILEC_PYTHON_CLUSTER_H

#include "Errors.h"

namespace tilec::python {

/// Adds what a sweep needs, above all to compile and time on another machine,
/// which has neither the kernel's Python objects nor the caller's arrays.
void bindCluster(nb::module_ &module);

} // namespace tilec::python

#endif // TILEC_PYTHON_CLUSTER_H
