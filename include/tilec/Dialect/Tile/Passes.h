#ifndef TILEC_DIALECT_TILE_PASSES_H
#define TILEC_DIALECT_TILE_PASSES_H

#include "tilec/Dialect/Tile/Ops.h"

#include "mlir/Pass/Pass.h"

namespace tilec::tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tilec/Dialect/Tile/Passes.h.inc"

/// On a kernel whose `c + a @ b` may be one product that starts from `c`.
constexpr llvm::StringLiteral joinsSumsName = "tile.joins_sums";

/// Adds the passes that every target runs first on a `tile.kernel`.
void addCleanupPasses(mlir::OpPassManager &kernelPasses);

/// Adds those that find the structure in offsets and masks.
void addRecoveryPasses(mlir::OpPassManager &kernelPasses);

} // namespace tilec::tile

#endif // TILEC_DIALECT_TILE_PASSES_H
