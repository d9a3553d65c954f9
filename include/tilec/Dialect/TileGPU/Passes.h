#ifndef TILEC_DIALECT_TILEGPU_PASSES_H
#define TILEC_DIALECT_TILEGPU_PASSES_H

#include "tilec/Dialect/TileGPU/Ops.h"

#include "mlir/Pass/Pass.h"

namespace tilec::tilegpu {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tilec/Dialect/TileGPU/Passes.h.inc"

} // namespace tilec::tilegpu

#endif // TILEC_DIALECT_TILEGPU_PASSES_H
