#ifndef TILEC_LIB_FRONTEND_VALUES_ELEMENTS_H
#define TILEC_LIB_FRONTEND_VALUES_ELEMENTS_H

#include "Values/Arrays.h"
#include "tilec/Dialect/Tile/Ops.h"

namespace tilec::frontend {

/// The elements that a gather, a scatter or an atomic names. Each operand has
/// the array's dtype, and can be broadcast to `shape`.
struct Elements {
  Array array;
  Shape shape;
  llvm::SmallVector<mlir::Value, 4> indices;
  mlir::Value mask;
  bool isUnchecked = false;

  /// One element is moved as a tile of one.
  Shape getIRShape() const { return shape.empty() ? Shape{1} : shape; }
  /// A scalar stays one, which tells the backends that it is uniform.
  mlir::Value materialize(Builder &b, const Tile &operand) const {
    return operand.getRank() == 0 ? b.materialize(operand)
                                  : b.materialize(operand, shape);
  }

  Tile gather(Builder &b, const Tile &padding,
              mlir::IntegerAttr latency = nullptr) const;
  void scatter(Builder &b, const Tile &value) const;
  Tile update(Builder &b, tile::AtomicKind kind, tile::MemoryOrder order,
              tile::MemoryScope scope, const Tile &value,
              const Tile *expected = nullptr) const;
};

/// `start`, `start + 1` and so on, along `axis` of a tile of `shape`.
FailureOr<Tile> countFrom(Builder &b, const Tile &start, size_t axis,
                          ShapeRef shape);

/// `line`, of rank 1, laid along `axis` of a tile of `rank`.
Tile layAlong(Builder &b, const Tile &line, size_t axis, size_t rank);

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_VALUES_ELEMENTS_H
