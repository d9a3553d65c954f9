#ifndef TILEC_DIALECT_TILEGPU_PASSES_H
#define TILEC_DIALECT_TILEGPU_PASSES_H

#include "tilec/Dialect/TileGPU/Ops.h"

#include "mlir/Pass/Pass.h"

namespace tilec::tilegpu {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tilec/Dialect/TileGPU/Passes.h.inc"

/// The work of two passes, so that a schedule can be tried out. The second
/// returns whether there was room to overlap every operand with other work.
void splitReductions(tile::KernelOp kernel);
bool pipelineLoads(tile::KernelOp kernel);

} // namespace tilec::tilegpu

#endif // TILEC_DIALECT_TILEGPU_PASSES_H
