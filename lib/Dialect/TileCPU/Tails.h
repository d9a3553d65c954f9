#ifndef TILEC_LIB_DIALECT_TILECPU_TAILS_H
#define TILEC_LIB_DIALECT_TILECPU_TAILS_H

#include "Scalars.h"

namespace tilec::tilecpu {

/// A position on an axis: the greatest of a few i32, each from 0 to the axis's
/// extent. The greatest of none is 0.
class Limit {
public:
  Limit() = default;
  /// The axis's extent if `value` is null.
  Limit(mlir::Value value, int64_t length);
  static Limit whole() { return {nullptr, 0}; }

  /// Whether it is sure to be the axis's extent.
  bool isWhole() const { return isAll; }

  /// Raises it to `other`, and says whether that changed it.
  bool join(const Limit &other);

  /// The same on a matching axis of `length`, rounded up.
  Limit rescale(Scalars &scalars, unsigned down, unsigned up,
                int64_t length) const;

  bool isAvailable(Scalars &scalars, mlir::Operation *op) const;
  mlir::Value build(Scalars &scalars, int64_t length) const;

private:
  bool isAll = false;
  llvm::SmallVector<mlir::Value, 2> values;
};

/// From `start` on, a tile does not change along an axis.
struct Tail {
  Limit start = Limit::whole();
  /// It is zero or false there.
  bool isZero = false;
};

/// Finds where tiles stop changing, as they do in the padding of a load, under
/// a mask, and in all that is computed from those.
class Tails {
public:
  Tails(llvm::ArrayRef<mlir::Operation *> ops, Scalars &scalars);

  Tail get(mlir::Value tile, unsigned axis) const;

  /// Where the array of a load or store ends within its tile.
  Limit findEnd(tile::AccessOpInterface op, unsigned axis);

private:
  Tail find(mlir::Operation *op, unsigned axis);
  Tail findInView(mlir::Operation *op, unsigned axis);
  Tail findInElementwise(mlir::Operation *op, unsigned axis);

  Scalars &scalars;
  llvm::DenseMap<mlir::Value, llvm::SmallVector<Tail, 2>> known;
};

} // namespace tilec::tilecpu

#endif // TILEC_LIB_DIALECT_TILECPU_TAILS_H
