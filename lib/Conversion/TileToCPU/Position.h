#ifndef TILEC_LIB_CONVERSION_TILETOCPU_POSITION_H
#define TILEC_LIB_CONVERSION_TILETOCPU_POSITION_H

#include "tilec/Conversion/Common/ControlFlow.h"

#include "mlir/IR/Value.h"

namespace tilec::cpu {

/// Neighbouring bits of an element's row-major number in its tile. Extents are
/// powers of two, so each axis is such a range.
struct BitRange {
  unsigned first = 0;
  unsigned count = 0;

  unsigned end() const { return first + count; }
  bool contains(unsigned bit) const { return bit >= first && bit < end(); }
  /// The lowest `n` bits, or all if there are fewer.
  BitRange low(unsigned n) const { return {first, std::min(count, n)}; }
  BitRange above(unsigned n) const { return {first + n, count - n}; }
};

using BitRanges = llvm::SmallVector<BitRange, 4>;

/// The bits of each axis of `tile`, and of all of them together.
BitRanges getAxisBits(mlir::Value tile);
BitRange getAllBits(mlir::Value tile);

/// The bits of the last axis that is longer than one; none if there is none.
BitRange getInnermostBits(mlir::Value tile);

/// What is left of `ranges` without the bits of `removed`.
BitRanges subtract(llvm::ArrayRef<BitRange> ranges, BitRange removed);

/// The elements of a tile that one vector holds, in one turn of a loop nest.
///
/// Each bit of an element's number is a bit of the lane or of a loop counter.
/// With 8 lanes over a 4 x 32 tile, they are, from the highest:
///
///     row[1] row[0] column[1] column[0] lane[2] lane[1] lane[0]
///
/// A reshape keeps these bits, a permutation reorders them and a broadcast
/// drops some, so no view moves data.
class Position {
public:
  /// The first element of `tile`, alone.
  explicit Position(mlir::Value tile) : bits(getAllBits(tile).count) {}

  /// `range` counts the lanes, or is the i64 `counter`, which must fit in it.
  Position withLanes(BitRange range) const;
  Position with(BitRange range, llvm::Value *counter) const;

  /// The same as `with`, in a larger tile that has `range` as further bits.
  Position inserting(BitRange range, llvm::Value *counter) const;

  /// The element in lane 0, alone.
  Position withoutLanes() const;

  /// The position made of `ranges`, the most significant first.
  Position select(llvm::ArrayRef<BitRange> ranges) const;

  /// If `select` has dropped lane bits, renumbers those that remain. Returns
  /// the new lane of each of the `oldLanes`.
  llvm::SmallVector<int> compactLanes(unsigned oldLanes);

  BitRange getRange() const { return {0, unsigned(bits.size())}; }
  unsigned getLanes() const;
  bool hasLanesIn(BitRange range) const;

  /// Whether the lanes are consecutive values of `range`.
  bool runsAlong(BitRange range) const;

  /// The value of `range` in lane 0, as i64, and what each lane adds to it.
  llvm::Value *getStart(llvm::IRBuilderBase &b, BitRange range) const;
  llvm::Constant *getLaneOffsets(llvm::Type *type, BitRange range) const;

  bool operator==(const Position &) const = default;

private:
  struct Bit {
    enum Kind : uint8_t { Zero, Lane, Counter } kind = Zero;
    uint8_t index = 0;
    /// The counter has no higher bit.
    bool isHighest = false;
    llvm::Value *counter = nullptr;

    bool operator==(const Bit &) const = default;
  };

  Position() = default;

  /// The least significant first.
  llvm::SmallVector<Bit, 16> bits;
};

/// Emits a loop over each of `ranges`, the outermost first, that carries
/// values.
Values
emitLoopNest(llvm::IRBuilderBase &b, const Position &start,
             llvm::ArrayRef<BitRange> ranges, ValuesRef initial,
             llvm::function_ref<Values(const Position &, ValuesRef)> body);
void emitLoopNest(llvm::IRBuilderBase &b, const Position &start,
                  llvm::ArrayRef<BitRange> ranges,
                  llvm::function_ref<void(const Position &)> body);

} // namespace tilec::cpu

#endif // TILEC_LIB_CONVERSION_TILETOCPU_POSITION_H
