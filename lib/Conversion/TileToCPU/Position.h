#ifndef TILEC_LIB_CONVERSION_TILETOCPU_POSITION_H
#define TILEC_LIB_CONVERSION_TILETOCPU_POSITION_H

#include "tilec/Conversion/Common/ControlFlow.h"
#include "tilec/Dialect/TileCPU/Bits.h"

namespace tilec::tilecpu {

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

  /// The position in a tile that `map` leads from.
  Position follow(const BitMap &map) const;

  /// If `select` has dropped lane bits, renumbers those that remain. Returns
  /// the new lane of each of the `oldLanes`.
  llvm::SmallVector<int> compactLanes(unsigned oldLanes);

  BitRange getRange() const { return {0, unsigned(bits.size())}; }
  unsigned getLanes() const;
  bool hasLanesIn(BitRange range) const;

  /// Whether each of its counters is a constant, or one of `outer`'s.
  bool isKnownAt(const Position &outer) const;

  /// Whether the lanes are consecutive values of `range`.
  bool runsAlong(BitRange range) const;

  /// The value of `range` in lane 0, as i64, and what each lane adds to it.
  llvm::Value *getStart(llvm::IRBuilderBase &b, BitRange range) const;
  /// Terms that add up to `getStart`: the highest bits' first, and a constant
  /// last.
  Values getTerms(llvm::IRBuilderBase &b, BitRange range) const;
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

} // namespace tilec::tilecpu

#endif // TILEC_LIB_CONVERSION_TILETOCPU_POSITION_H
