#ifndef TILEC_DIALECT_TILE_REMARKS_H
#define TILEC_DIALECT_TILE_REMARKS_H

#include "tilec/Dialect/Tile/Ops.h"

namespace tilec::tile {

/// Tells a kernel's author, in whole sentences, what a pass could not do for
/// `op` and why. It is a diagnostic of the severity `remark`.
void missed(mlir::Operation *op, const llvm::Twine &text);

/// The kernel's parameter that `array` is, or is a part of; or null.
mlir::BlockArgument getParameter(mlir::Value array);
/// Its name, or else "an array".
std::string getArrayName(mlir::Value array);

/// Why runs of `wanted` elements cannot be moved at once, and the cure, as far
/// as the array is to blame. Empty if it is not.
std::string blameArray(mlir::Value array, int64_t wanted);

} // namespace tilec::tile

#endif // TILEC_DIALECT_TILE_REMARKS_H
