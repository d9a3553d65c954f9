#ifndef TILEC_LIB_CONVERSION_TILETOCPU_NEST_H
#define TILEC_LIB_CONVERSION_TILETOCPU_NEST_H

#include "Addressing.h"

namespace tilec::tilecpu {

/// The loops over tiles of one shape. They end at the limits of any trim.
///
/// The *interior* is the box in which every fused load is inside its array, and
/// every `tilecpu.bounds` holds. The innermost loop is emitted twice: with no
/// mask up to the interior's end, and with masks from there on. Where a
/// gather or a scatter has rows that are runs, each row finds its own end.
class Nest {
public:
  /// A position in the loops so far, and whether it can be in the interior.
  struct Place {
    Position at;
    llvm::Value *isInside;
  };
  using OuterBody = llvm::function_ref<Values(const Place &, ValuesRef)>;
  using Body =
      llvm::function_ref<Values(const Position &, bool isInside, ValuesRef)>;

  /// The limits are those of the first of `values`, which may include scalars.
  Nest(Emission &e, mlir::ValueRange values);

  /// Ends the loops with the largest of `windows`, and the interior with the
  /// smallest.
  void setTargets(llvm::ArrayRef<Window> windows);

  /// Ends the interior of each row where `op` leaves its array, if it can tell.
  void setTarget(tile::ScatterOp op);

  /// Runs the first axis, which needs an outer loop of its own, only from
  /// `first` up to `end`.
  void narrowRows(llvm::Value *first, llvm::Value *end);

  /// These are i64.
  llvm::Value *getLimit(unsigned axis) const { return limits[axis]; }
  void setLimit(unsigned axis, llvm::Value *limit) { limits[axis] = limit; }
  llvm::Value *getInteriorEnd(unsigned axis) const { return ends[axis]; }
  bool hasEdges() const { return hasEdge; }
  void shrinkInterior(unsigned axis, llvm::Value *end);

  /// Each fused load, and how its bits lead to the nest's.
  llvm::ArrayRef<std::pair<mlir::Value, BitMap>> getLoads() const {
    return loads;
  }

  /// `loops` are all that will follow.
  Place start(const Position &at, llvm::ArrayRef<BitRange> loops) const;

  /// Each emits a loop over each of `loops`, the outermost first. More must
  /// follow in the body of the first; none may in that of the others.
  Values emitOuter(const Place &place, llvm::ArrayRef<BitRange> loops,
                   ValuesRef initial, OuterBody body) const;
  Values emitInner(const Place &place, llvm::ArrayRef<BitRange> loops,
                   ValuesRef initial, Body body) const;
  void emit(const Position &at, llvm::ArrayRef<BitRange> loops,
            llvm::function_ref<void(const Position &, bool)> body) const;

private:
  /// A gather or a scatter, each of whose rows is a run in one of the nest's.
  struct Runs {
    Coordinates coordinates;
    BitMap map;
    AxisMatch match;
  };

  void addRuns(const Coordinates &coordinates, const BitMap &map);
  /// Whether `loops` and the lanes of `at` take one row after another.
  bool takesRows(const Position &at, llvm::ArrayRef<BitRange> loops) const;
  /// For how many of the first `turns` of `loop` each run of the row at `start`
  /// is inside its array.
  llvm::Value *countTurnsInside(const Position &start, BitRange loop,
                                llvm::Value *turns) const;
  void findInterior(mlir::ValueRange values);
  void fit(mlir::Value source, const BitMap &map, ValuesRef starts,
           ValuesRef sourceEnds);
  /// How many turns `loop` takes in all, and how many are in the interior.
  std::pair<llvm::Value *, llvm::Value *> countTurns(BitRange loop) const;

  Emission &e;
  llvm::IRBuilderBase &b;
  mlir::Value tile;
  BitRanges axes;
  llvm::Value *firstRow = nullptr;
  Values limits;
  Values ends;
  llvm::SmallVector<std::pair<mlir::Value, BitMap>, 2> loads;
  llvm::SmallVector<Runs, 1> runs;
  /// Whether anything lies outside the interior.
  bool hasEdge = false;
};

} // namespace tilec::tilecpu

#endif // TILEC_LIB_CONVERSION_TILETOCPU_NEST_H
