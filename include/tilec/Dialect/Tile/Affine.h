#ifndef TILEC_DIALECT_TILE_AFFINE_H
#define TILEC_DIALECT_TILE_AFFINE_H

#include "tilec/Dialect/Tile/IndexFacts.h"
#include "tilec/Dialect/Tile/Ops.h"
#include "tilec/Layout/LinearMap.h"

namespace tilec::tile {

/// From an index in the result of a reshape, permute or broadcast to one in its
/// source.
LinearMap getViewMap(mlir::Operation *view);

/// Integers that are a scalar plus a constant for each bit of their index in
/// the tile, with the wrapping of their type. `8 * i + iota(4)` has the steps
/// {1, 2}.
struct Affine {
  mlir::Value origin;
  llvm::SmallVector<int64_t> steps;
  /// A power of two that divides `origin`.
  int64_t divisor = 1;

  bool isUniform() const;
  /// If it counts up by one along a run of the index's bits, and nowhere else:
  /// those bits. None for a uniform value.
  std::optional<Index> getCountedBits() const;
  /// As a view sees it, given the view's `getViewMap`.
  Affine view(const LinearMap &source) const;
};

/// Finds such forms, and builds their origins at the builder's insertion point.
/// Equal values get one origin.
class AffineFinder {
public:
  AffineFinder(mlir::ImplicitLocOpBuilder &builder,
               const tile::IndexFacts &facts)
      : b(builder), facts(facts) {}

  /// For a scalar too, which has no steps.
  std::optional<Affine> find(mlir::Value value);

private:
  std::optional<Affine> compute(mlir::Value value);
  std::optional<Affine> combine(mlir::Operation *op);

  mlir::ImplicitLocOpBuilder &b;
  const tile::IndexFacts &facts;
  llvm::DenseMap<mlir::Value, std::optional<Affine>> known;
  unsigned depth = 0;
};

} // namespace tilec::tile

#endif // TILEC_DIALECT_TILE_AFFINE_H
