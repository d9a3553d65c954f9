#ifndef TILEC_LIB_CONVERSION_TILETOCPU_READER_H
#define TILEC_LIB_CONVERSION_TILETOCPU_READER_H

#include "Emission.h"

namespace tilec::cpu {

/// Emits the code for one vector of a tile, and of all that is fused into it.
/// Nothing is emitted twice, so a reader serves one loop body and no more.
class Reader {
public:
  /// With `isWhole`, every fused load is known to be inside its array.
  Reader(Emission &e, bool isWhole) : e(e), isWhole(isWhole) {}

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
  llvm::Value *compute(mlir::Operation *op, const Position &at);
  llvm::Value *broadcast(tile::BroadcastOp op, const Position &at);
  llvm::Value *permute(tile::PermuteOp op, const Position &at);
  llvm::Value *extract(tile::ExtractOp op, const Position &at);
  llvm::Value *iota(const Position &at);
  llvm::Value *elementwise(mlir::Operation *op, const Position &at);

  Emission &e;
  bool isWhole;
  llvm::DenseMap<mlir::Value,
                 llvm::SmallVector<std::pair<Position, llvm::Value *>, 1>>
      known;
};

} // namespace tilec::cpu

#endif // TILEC_LIB_CONVERSION_TILETOCPU_READER_H
