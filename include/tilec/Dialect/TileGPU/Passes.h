#ifndef TILEC_DIALECT_TILEGPU_PASSES_H
#define TILEC_DIALECT_TILEGPU_PASSES_H

#include "tilec/Dialect/TileGPU/Ops.h"

#include "mlir/Pass/Pass.h"

namespace tilec::tilegpu {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tilec/Dialect/TileGPU/Passes.h.inc"

/// How well a kernel's buffers fit.
enum class Room : uint8_t { Enough, NoneForOverlap, TooLittle };

/// The work of some passes, so that a schedule can be tried out.
void splitReductions(tile::KernelOp kernel);
Room pipelineLoads(tile::KernelOp kernel);
void placeInTensorMemory(tile::KernelOp kernel);
void assignRoles(tile::KernelOp kernel);
Room formChannels(tile::KernelOp kernel);

} // namespace tilec::tilegpu

#endif // TILEC_DIALECT_TILEGPU_PASSES_H
