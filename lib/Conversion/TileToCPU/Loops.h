#ifndef TILEC_LIB_CONVERSION_TILETOCPU_LOOPS_H
#define TILEC_LIB_CONVERSION_TILETOCPU_LOOPS_H

#include "Emission.h"

/// The loop nests that compute a whole tile and put it somewhere.
namespace tilec::tilecpu {

/// Computes `tile` into `buffer`, through `convert` if there is one.
void emitFill(
    Emission &e, mlir::Value tile, const Buffer &buffer,
    llvm::function_ref<llvm::Value *(llvm::Value *)> convert = nullptr);

/// The same for a matrix's rows from `first` up to `end`, which go at the start
/// of `buffer`. The rows must be contiguous, and longer than a vector.
void emitFillRows(Emission &e, mlir::Value tile, const Buffer &buffer,
                  llvm::Value *first, llvm::Value *end,
                  llvm::function_ref<llvm::Value *(llvm::Value *)> convert);

void emitStore(Emission &e, tile::StoreOp op);
void emitScatter(Emission &e, tile::ScatterOp op);

} // namespace tilec::tilecpu

#endif // TILEC_LIB_CONVERSION_TILETOCPU_LOOPS_H
