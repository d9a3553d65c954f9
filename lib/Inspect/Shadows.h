#ifndef TILEC_LIB_INSPECT_SHADOWS_H
#define TILEC_LIB_INSPECT_SHADOWS_H

#include "tilec/Dialect/Tile/Ops.h"

#include "mlir/IR/Builders.h"

namespace tilec::inspect {

/// Builds, beside each scalar or tile, one of i32 that is not zero where the
/// first is undefined. Of several such numbers, the largest is passed on.
class Shadows {
public:
  explicit Shadows(mlir::ImplicitLocOpBuilder &builder) : b(builder) {}

  /// The shadow of `value`, or a scalar 0 if it has none.
  mlir::Value get(mlir::Value value);
  /// Adds `shadow`, which may be a scalar, to that of `value`.
  void add(mlir::Value value, mlir::Value shadow);
  /// The same for the shadow of each of `sources` that has one.
  void inherit(mlir::Value value, mlir::ValueRange sources);

  /// Gives the results of an operation that touches no memory their shadows.
  void propagate(mlir::Operation *op);

  /// Replaces an `scf` operation with one that carries shadows too. Its
  /// terminators must then be given to `send`.
  mlir::Operation *widen(mlir::Operation *op);
  /// Appends the shadows of `values` to the operands of `op`.
  void send(mlir::Operation *op, mlir::ValueRange values);

  /// `value` in the shape of `like`, from a scalar or by broadcasting.
  mlir::Value spread(mlir::Value value, mlir::Value like);
  /// An i32.
  mlir::Value getConstant(int32_t number);

private:
  mlir::Value getWhole(mlir::Value value) { return spread(get(value), value); }
  mlir::Value reduce(mlir::Value tile, llvm::ArrayRef<int64_t> axes);
  void buildMaximum(mlir::Region &combiner);
  void propagateAbsorbed(mlir::Operation *op, int64_t absorber);

  mlir::ImplicitLocOpBuilder &b;
  llvm::DenseMap<mlir::Value, mlir::Value> shadows;
};

} // namespace tilec::inspect

#endif // TILEC_LIB_INSPECT_SHADOWS_H
