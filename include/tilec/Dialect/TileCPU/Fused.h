#ifndef TILEC_DIALECT_TILECPU_FUSED_H
#define TILEC_DIALECT_TILECPU_FUSED_H

#include "tilec/Dialect/TileCPU/Bits.h"

/// Questions about a tile and all that is fused into it.
namespace tilec::tilecpu {

/// Bounds the recursion over fused tiles, and the size of a loop's body.
constexpr unsigned maxFusedDepth = 64;

/// What a division costs, in plain operations on a vector.
constexpr unsigned slowOperation = 16;

/// The operation that computes `value`, if that is a fused tile; or null.
mlir::Operation *getFusedOp(mlir::Value value);

/// Whether `op` only gives other positions to the elements of its source.
bool isView(mlir::Operation *op);

/// Whether `op` by itself takes as long as a division, or longer.
bool isSlowOperation(mlir::Operation *op);

/// Whether `tile` repeats few values, as a broadcast or a constant does.
bool isRepetition(mlir::Value tile);

/// `tile` without any `tilecpu.trim`.
mlir::Value skipTrim(mlir::Value tile);

/// The stored tile that has the elements of `tile` in their order; or null.
mlir::Value findStored(mlir::Value tile);

/// The space that `tile` takes in the arena.
int64_t getStoredBytes(mlir::Value tile);

/// A stored tile, or a load or gather, that is read to compute another tile.
struct Input {
  mlir::Value tile;
  /// Each element is read only for the element with the same number.
  bool isAligned;
};

/// What is read for `tiles`, each of which is itself an input if it is stored.
llvm::SmallVector<Input> getInputs(mlir::ValueRange tiles);

/// Whether one vector of `tile` takes as long as a division, or longer.
bool isSlow(mlir::Value tile);

/// Whether a vector of `tile` mostly waits for the steps of one polynomial or
/// two, as in `exp`. With more, they can overlap each other.
bool isLongChain(mlir::Value tile);

/// The bits of `tile` along which its source is contiguous in memory. Unless
/// `seesThroughArithmetic`, only views lie between them.
BitRange getContiguousBits(mlir::Value tile, bool seesThroughArithmetic = true);

/// Whether `op` can take whole vectors along the columns of `weights`.
bool runsAlongColumns(ProductOp op, mlir::Value weights);

/// Whether `op` can pack its left operand itself, a few rows at a time.
bool isPackableByRows(ProductOp op);

/// The one known operation that is the combiner of `op`, which then has an
/// identity; or null.
mlir::Operation *getPlainCombiner(tile::ReduceOp op);

/// The operation in whose loops `op` runs, which is itself unless it is joined.
mlir::Operation *getHost(mlir::Operation *op);

} // namespace tilec::tilecpu

#endif // TILEC_DIALECT_TILECPU_FUSED_H
