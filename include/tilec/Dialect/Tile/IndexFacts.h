#ifndef TILEC_DIALECT_TILE_INDEXFACTS_H
#define TILEC_DIALECT_TILE_INDEXFACTS_H

#include "mlir/IR/Operation.h"

namespace tilec::tile {

/// How the integers of a tile vary along one axis. Each figure is a power of
/// two, and runs start at multiples of their length. For `8 * i + iota(16)`,
/// contiguity is 16, constancy is 1 and divisibility is 8.
struct AxisFacts {
  /// The length of runs in which each element is one more than the last.
  int64_t contiguity = 1;
  /// The length of runs of equal elements.
  int64_t constancy = 1;
  /// Divides the first element of each contiguous run.
  int64_t divisibility = 1;

  /// Divides every element whose position is a multiple of `step`.
  int64_t getDivisorAt(int64_t step) const {
    return step >= contiguity ? divisibility : std::min(divisibility, step);
  }
  bool operator==(const AxisFacts &) const = default;
};

/// What is known of an integer or boolean scalar or tile.
struct Facts {
  /// Empty for a scalar.
  llvm::SmallVector<AxisFacts, 2> axes;
  /// A power of two that divides every element.
  int64_t divisor = 1;
  bool isNonNegative = false;

  /// A scalar is constant along any axis.
  AxisFacts along(unsigned axis) const;
  bool operator==(const Facts &) const = default;
};

/// Finds the structure of indices and masks, so that a gather can be a vector
/// access. Every fact holds for all inputs, with integers that wrap: a run is
/// contiguous modulo 2^bits. That is enough for a signed index, which is
/// outside every array once it has wrapped.
class IndexFacts {
public:
  explicit IndexFacts(mlir::Operation *root);

  /// Nothing is known of a value that was created after the analysis.
  Facts get(mlir::Value value) const;

private:
  void visit(mlir::Block &block);
  void visit(mlir::Operation *op);
  bool merge(mlir::ValueRange targets, mlir::ValueRange sources);

  llvm::DenseMap<mlir::Value, Facts> known;
};

} // namespace tilec::tile

#endif // TILEC_DIALECT_TILE_INDEXFACTS_H
