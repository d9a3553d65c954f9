#include "Values/Products.h"

#include "tilec/Dialect/Tile/Ops.h"

namespace tilec::frontend {

static bool isByte(DType dtype) {
  return dtype == DType::Int8 || dtype == DType::UInt8;
}

/// The accumulator that keeps the precision of a product of `dtype`.
static FailureOr<DType> getAccumulatorDType(Builder &b, DType dtype) {
  if (isFloat(dtype) && isa<mlir::FloatType>(b.getType(dtype)))
    return dtype == DType::Float64 ? dtype : DType::Float32;
  if (isByte(dtype))
    return DType::Int32;
  return b.fail(ErrorKind::Type,
                "a matrix product does not take {0}; convert it with astype",
                dtype);
}

static FailureOr<Shape> getProductShape(Builder &b, const Tile &left,
                                        const Tile &right) {
  if (left.getRank() < 2 || right.getRank() < 2)
    return b.fail(ErrorKind::Type, "a matrix product cannot take {0}",
                  left.getRank() < 2 ? left : right);
  ShapeRef x = left.getShape(), y = right.getShape();
  if (x.back() != y.end()[-2])
    return b.fail(ErrorKind::Type,
                  "the inner extents of the shapes {0} and {1} differ", x, y);
  Shape shape = TRY(b.getCommonShape(x.drop_back(2), y.drop_back(2)));
  shape.append({x.end()[-2], y.back()});
  TRY(b.checkSize(shape));
  return shape;
}

static Tile emitMma(Builder &b, const Tile &left, const Tile &right,
                    const Tile &accumulator) {
  auto product = b.create<tile::MmaOp>(
      accumulator.ir.getType(), left.ir, right.ir, accumulator.ir,
      left.dtype == DType::UInt8, right.dtype == DType::UInt8);
  return Tile::get(product, accumulator.dtype);
}

FailureOr<Tile> buildMma(Builder &b, const Tile &left, const Tile &right,
                         const Tile &accumulator) {
  Shape shape = TRY(getProductShape(b, left, right));
  if (accumulator.getShape() != ShapeRef(shape))
    return b.fail(ErrorKind::Type,
                  "the accumulator has the shape {0}, and the product {1}",
                  accumulator.getShape(), shape);
  if (left.dtype != right.dtype && !(isByte(left.dtype) && isByte(right.dtype)))
    return b.fail(ErrorKind::Type,
                  "mma needs operands of one dtype, not {0} and {1}; convert "
                  "one with astype",
                  left.dtype, right.dtype);
  DType wide = TRY(getAccumulatorDType(b, left.dtype));
  bool staysHalf =
      isFloat(left.dtype) && accumulator.dtype == DType::Float16 &&
      (left.dtype == DType::Float16 || getBitWidth(left.dtype) == 8);
  if (accumulator.dtype != wide && !staysHalf)
    return b.fail(ErrorKind::Type,
                  "a product of {0} accumulates in {1}, not in {2}", left.dtype,
                  wide, accumulator.dtype);
  if (shape.size() > 2)
    return b.fail(ErrorKind::Unsupported,
                  "a batched matrix product is not supported yet; reshape the "
                  "operands {0} and {1} to rank 2",
                  left.getShape(), right.getShape());
  return emitMma(b, left, right, accumulator);
}

FailureOr<Tile> buildMatMul(Builder &b, const Tile &left, const Tile &right) {
  DType dtype = TRY(b.promote(left, right));
  Tile x = TRY(b.convert(left, dtype)), y = TRY(b.convert(right, dtype));
  // As in NumPy, a vector is a row on the left and a column on the right.
  if (left.getRank() == 1)
    x = b.reshape(x, {1, left.getShape()[0]});
  if (right.getRank() == 1)
    y = b.reshape(y, {right.getShape()[0], 1});

  Shape shape = TRY(getProductShape(b, x, y));
  Tile zero = Tile::getConstant(false, TRY(getAccumulatorDType(b, dtype)));
  Tile product = TRY(buildMma(b, x, y, b.broadcast(zero, shape)));
  if (left.getRank() == 1)
    shape.erase(shape.end() - 2);
  if (right.getRank() == 1)
    shape.pop_back();
  return b.reshape(TRY(b.convert(product, dtype)), shape);
}

} // namespace tilec::frontend
