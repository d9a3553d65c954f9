#ifndef TILEC_LIB_CONVERSION_TILETOCPU_READER_H
#define TILEC_LIB_CONVERSION_TILETOCPU_READER_H

#include "Emission.h"

namespace tilec::tilecpu {

/// Emits the code for one vector of a tile, and of all that is fused into it.
/// Nothing is emitted twice, so a reader serves one loop body and no more.
class Reader {
public:
  /// With `isInside`, all that it reads is in the interior of a `Nest`.
  Reader(Emission &e, bool isInside) : e(e), isInside(isInside) {}

  /// The elements of a scalar or tile at `at`. The result may be a scalar that
  /// stands for all lanes.
  llvm::Value *read(mlir::Value value, const Position &at);

  /// The same, with a value in each lane.
  llvm::Value *readVector(mlir::Value value, const Position &at) {
    return spread(e.b, read(value, at), at.getLanes());
  }
  Values readVectors(mlir::ValueRange values, const Position &at) {
    return Values(llvm::map_range(
        values, [&](mlir::Value value) { return readVector(value, at); }));
  }

private:
  using Read = llvm::function_ref<llvm::Value *(mlir::Value, const Position &)>;

  llvm::Value *readStored(mlir::Value tile, const Position &at);
  llvm::Value *compute(mlir::Operation *op, const Position &at);
  llvm::Value *broadcast(tile::BroadcastOp op, const Position &at);
  llvm::Value *permute(tile::PermuteOp op, const Position &at);
  llvm::Value *extract(tile::ExtractOp op, const Position &at);
  llvm::Value *interleave(InterleaveOp op, const Position &at, Read readSide);
  llvm::Value *group(GroupOp op, const Position &at);
  llvm::Value *lookUp(LookupOp op, const Position &at);
  llvm::Value *readCodes(mlir::Value codes, const Position &at,
                         llvm::Type *type);
  llvm::Value *dealCodes(mlir::Value codes, const Position &at,
                         llvm::ArrayRef<int> lanes);
  llvm::Value *testBounds(BoundsOp op, const Position &at);
  llvm::Value *iota(const Position &at);
  llvm::Value *elementwise(mlir::Operation *op, const Position &at);

  Emission &e;
  bool isInside;
  llvm::DenseMap<mlir::Value,
                 llvm::SmallVector<std::pair<Position, llvm::Value *>, 1>>
      known;
};

/// For each lane of `at`, how its position along `axis` compares with the i64
/// `limit`. The result is a scalar if that is the same in all.
llvm::Value *comparePosition(llvm::IRBuilderBase &b,
                             llvm::CmpInst::Predicate relation,
                             const Position &at, BitRange axis,
                             llvm::Value *limit);

} // namespace tilec::tilecpu

#endif // TILEC_LIB_CONVERSION_TILETOCPU_READER_H
