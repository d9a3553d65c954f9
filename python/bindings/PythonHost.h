#ifndef TILEC_PYTHON_PYTHONHOST_H
#define TILEC_PYTHON_PYTHONHOST_H

#include "Arguments.h"
#include "ReadLog.h"

#include "tilec/Compiler/Compiler.h"

namespace tilec::python {

/// Compiles the `ct.kernel` object `kernel`, reading Python's state through
/// `log`. Other threads run while the slow part does.
Compilation compileKernel(nb::handle kernel, const ParameterList &parameters,
                          const Signature &signature, CompileOptions options,
                          ReadLog &log);

} // namespace tilec::python

#endif // TILEC_PYTHON_PYTHONHOST_H
