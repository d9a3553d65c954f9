#include "Values/Elements.h"

#include "Values/Arithmetic.h"

namespace tilec::frontend {

Tile Elements::gather(Builder &b, const Tile &padding,
                      mlir::IntegerAttr latency) const {
  mlir::Value gathered = b.create<tile::GatherOp>(
      b.getType(array.dtype, getIRShape()), array.ir, indices,
      materialize(b, padding), mask, isUnchecked, latency);
  return b.reshape(Tile::get(gathered, array.dtype), shape);
}

void Elements::scatter(Builder &b, const Tile &value) const {
  b.create<tile::ScatterOp>(b.materialize(value, getIRShape()), array.ir,
                            indices, mask, isUnchecked);
}

Tile Elements::update(Builder &b, tile::AtomicKind kind,
                      tile::MemoryOrder order, tile::MemoryScope scope,
                      const Tile &value, const Tile *expected) const {
  mlir::Value operand = b.materialize(value, getIRShape());
  mlir::Value old = b.create<tile::AtomicOp>(
      operand.getType(), kind, order, scope, operand, array.ir, indices,
      expected ? b.materialize(*expected, getIRShape()) : nullptr, mask,
      isUnchecked);
  return b.reshape(Tile::get(old, value.dtype), shape);
}

Tile layAlong(Builder &b, const Tile &line, size_t axis, size_t rank) {
  Shape shape(rank, 1);
  shape[axis] = line.getShape().front();
  return b.reshape(line, shape);
}

FailureOr<Tile> countFrom(Builder &b, const Tile &start, size_t axis,
                          ShapeRef shape) {
  if (shape.empty() || shape[axis] == 1)
    return start;
  mlir::Value iota =
      b.create<tile::IotaOp>(b.getType(DType::Int32, shape[axis]));
  Tile line =
      TRY(buildBinary(b, Operator::Add, start, Tile::get(iota, DType::Int32)));
  return layAlong(b, line, axis, shape.size());
}

} // namespace tilec::frontend
