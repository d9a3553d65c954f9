#ifndef TILEC_CONVERSION_TILETOTILEGPU_PASSES_H
#define TILEC_CONVERSION_TILETOTILEGPU_PASSES_H

#include "tilec/Dialect/TileGPU/Ops.h"

#include "mlir/Pass/Pass.h"

namespace tilec {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tilec/Conversion/TileToTileGPU/Passes.h.inc"

} // namespace tilec

#endif // TILEC_CONVERSION_TILETOTILEGPU_PASSES_H
