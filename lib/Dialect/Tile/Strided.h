#ifndef TILEC_LIB_DIALECT_TILE_STRIDED_H
#define TILEC_LIB_DIALECT_TILE_STRIDED_H

#include "tilec/Dialect/Tile/IndexFacts.h"
#include "tilec/Dialect/Tile/Ops.h"
#include "tilec/Dialect/Tile/Pointers.h"

namespace tilec::tile {

inline llvm::ArrayRef<int64_t> getShape(mlir::Value tile) {
  return llvm::cast<mlir::RankedTensorType>(tile.getType()).getShape();
}

/// For each axis of the result of a reshape, permute or broadcast, the axis of
/// the source that it steps along, or -1. None if a reshape regroups axes.
std::optional<llvm::SmallVector<int>> getSourceAxes(mlir::Operation *view);

/// A tile of integers that is `origin + i * strides[0] + j * strides[1] ...` at
/// the position (i, j, ...), with the wrapping of its type. All are scalars.
struct Strided {
  mlir::Value origin;
  /// Null where the tile does not change.
  llvm::SmallVector<mlir::Value, 2> strides;
  /// If so, only the first element is exact, and the others are modulo 2^32:
  /// 32-bit integers that may have wrapped were widened on the way.
  bool mayWrap = false;

  bool isUniform() const;
  /// The axis along which it counts up by one, if it changes along no other.
  std::optional<unsigned> getCountedAxis() const;
};

/// `position < bound`, where the position counts up along one axis from a
/// multiple of its length, and so never wraps.
struct Limit {
  unsigned axis;
  mlir::Value origin;
  mlir::Value bound;
  bool isSigned;
  /// Whether the bound itself is within the limit.
  bool isInclusive;
};

/// A mask as the conjunction of its parts.
struct Conjunction {
  llvm::SmallVector<Limit, 2> limits;
  /// Scalars.
  llvm::SmallVector<mlir::Value, 1> conditions;
  /// Whether there are no other parts.
  bool isComplete = true;
};

/// Finds such forms, and builds their scalars at the builder's insertion point.
class StridedFinder {
public:
  StridedFinder(mlir::ImplicitLocOpBuilder &builder, const IndexFacts &facts)
      : b(builder), facts(facts) {}

  std::optional<Strided> find(mlir::Value tile);
  Conjunction findParts(mlir::Value mask);

  /// The axis along which `tile` counts up from a multiple of its length.
  std::optional<unsigned> findAlignedAxis(mlir::Value tile);

private:
  std::optional<Strided> compute(mlir::Value tile);
  std::optional<Strided> combine(mlir::Operation *op);
  mlir::Value findStride(mlir::Operation *op, llvm::ArrayRef<Strided> operands,
                         unsigned axis);
  mlir::Value applyToScalars(mlir::Operation *op, mlir::ValueRange operands);
  bool addComparison(mlir::Operation *op, Conjunction &parts);

  mlir::ImplicitLocOpBuilder &b;
  const IndexFacts &facts;
  llvm::DenseMap<mlir::Value, std::optional<Strided>> known;
  unsigned depth = 0;
  unsigned maskOperations = 0;
};

/// The work of `tile-refine-subarrays`.
void refineSubarrays(KernelOp kernel);

} // namespace tilec::tile

#endif // TILEC_LIB_DIALECT_TILE_STRIDED_H
