#ifndef TILEC_DIALECT_TILECPU_BITS_H
#define TILEC_DIALECT_TILECPU_BITS_H

#include "tilec/Dialect/TileCPU/Ops.h"

/// Extents are powers of two, so each axis of a tile owns some bits of an
/// element's row-major number. Views only move those bits about.
namespace tilec::tilecpu {

/// Neighbouring bits of an element's number.
struct BitRange {
  unsigned first = 0;
  unsigned count = 0;

  unsigned end() const { return first + count; }
  int64_t getLength() const { return int64_t(1) << count; }
  bool contains(unsigned bit) const { return bit >= first && bit < end(); }
  /// The lowest `n` bits, or all if there are fewer.
  BitRange low(unsigned n) const { return {first, std::min(count, n)}; }
  BitRange above(unsigned n) const { return {first + n, count - n}; }
};

using BitRanges = llvm::SmallVector<BitRange, 4>;

inline bool isTile(mlir::Value value) {
  return llvm::isa<mlir::RankedTensorType>(value.getType());
}

inline llvm::ArrayRef<int64_t> getShape(mlir::Value tile) {
  return llvm::cast<mlir::RankedTensorType>(tile.getType()).getShape();
}

/// The bits of each axis of `tile`, and of all of them together.
BitRanges getAxisBits(mlir::Value tile);
BitRange getAllBits(mlir::Value tile);

/// The bits of the last axis that is longer than one; none if there is none.
BitRange getInnermostBits(mlir::Value tile);

/// The bits of `tile` along which `array` has a unit stride; none if it has no
/// such axis, or the tile does not extend along it.
BitRange getUnitStrideBits(mlir::Value tile, mlir::Value array);

/// What is left of `ranges` without the bits of `removed`.
BitRanges subtract(llvm::ArrayRef<BitRange> ranges, BitRange removed);

/// For each bit of an element's number in one tile, the bit that it follows in
/// another, or -1.
using BitMap = llvm::SmallVector<int8_t, 24>;

BitMap getIdentityMap(mlir::Value tile);

/// The bits of the source that count the members of one group.
BitRange getMemberBits(GroupOp op);

/// Whether the fused `op` may read an element for one with another number.
bool movesElements(mlir::Operation *op);

/// From `source`, an operand of the fused `op`, to the result.
BitMap getResultBits(mlir::Operation *op, mlir::Value source);

/// Two axes whose highest bits are the same. A position on one is the position
/// on the other, but for the `low` bits of each.
struct AxisMatch {
  unsigned axis;
  unsigned sourceLow;
  unsigned resultLow;
};

/// The axis of `result` that matches `source`, which `map` leads from.
std::optional<AxisMatch> matchAxis(BitRange source, const BitMap &map,
                                   mlir::Value result);

} // namespace tilec::tilecpu

#endif // TILEC_DIALECT_TILECPU_BITS_H
