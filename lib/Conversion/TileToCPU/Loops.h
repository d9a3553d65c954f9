#ifndef TILEC_LIB_CONVERSION_TILETOCPU_LOOPS_H
#define TILEC_LIB_CONVERSION_TILETOCPU_LOOPS_H

#include "Emission.h"

/// The loop nests that compute a whole tile and put it somewhere.
namespace tilec::cpu {

/// Branches once on whether the loads fused into `tiles`, and `targets`, are
/// wholly inside their arrays, and calls `body` for each case.
void emitBoundsBranch(Emission &e, mlir::ValueRange tiles,
                      llvm::ArrayRef<Window> targets,
                      llvm::function_ref<void(bool isWhole)> body);

/// Computes `tile` into `buffer`, through `convert` if there is one.
void emitFill(
    Emission &e, mlir::Value tile, const Buffer &buffer,
    llvm::function_ref<llvm::Value *(llvm::Value *)> convert = nullptr);

/// Copies between two buffers that have the shape of `tile`.
void emitCopy(Emission &e, mlir::Value tile, const Buffer &from,
              const Buffer &to);

void emitStore(Emission &e, tile::StoreOp op);
void emitScatter(Emission &e, tile::ScatterOp op);

} // namespace tilec::cpu

#endif // TILEC_LIB_CONVERSION_TILETOCPU_LOOPS_H
