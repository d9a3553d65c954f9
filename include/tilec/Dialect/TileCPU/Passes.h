#ifndef TILEC_DIALECT_TILECPU_PASSES_H
#define TILEC_DIALECT_TILECPU_PASSES_H

#include "tilec/Dialect/TileCPU/Ops.h"

#include "mlir/Pass/Pass.h"

namespace tilec::tilecpu {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tilec/Dialect/TileCPU/Passes.h.inc"

/// Adds them all, for a kernel that has its target.
void addPasses(mlir::OpPassManager &kernelPasses);

} // namespace tilec::tilecpu

#endif // TILEC_DIALECT_TILECPU_PASSES_H
