#include "Values/Products.h"

#include "Values/Arithmetic.h"
#include "tilec/Dialect/Tile/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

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
                    const Tile &accumulator, bool isFast) {
  auto product = b.create<tile::MmaOp>(
      accumulator.ir.getType(), left.ir, right.ir, accumulator.ir,
      mlir::ValueRange(), left.dtype == DType::UInt8,
      right.dtype == DType::UInt8, isFast);
  return Tile::get(product, accumulator.dtype);
}

/// The number of matrices in a tile whose last two axes are those of each.
static int64_t countMatrices(const Tile &tile) {
  return mlir::ShapedType::getNumElements(tile.getShape().drop_back(2));
}

/// Merges the axes before the last two, after broadcasting them to `batch`
/// unless one matrix serves all of it.
static Tile stack(Builder &b, Tile tile, ShapeRef batch) {
  Shape shape(batch);
  llvm::append_range(shape, tile.getShape().take_back(2));
  if (countMatrices(tile) != 1)
    tile = b.broadcast(tile, shape);
  return b.reshape(tile, {countMatrices(tile), shape.end()[-2], shape.back()});
}

/// The operands are stacks. Gives `result` with one matrix of it replaced by
/// that of the product.
static FailureOr<Tile> emitOneOfBatch(Builder &b, llvm::ArrayRef<Tile> operands,
                                      const Tile &index, const Tile &result,
                                      bool isFast) {
  auto take = [&](const Tile &all) {
    Shape shape(all.getShape());
    mlir::Value one = all.ir;
    if (std::exchange(shape[0], 1) != 1)
      one = b.create<tile::ExtractOp>(b.getType(all.dtype, shape), all.ir,
                                      b.materialize(index), 0);
    return b.reshape(Tile::get(one, all.dtype), ShapeRef(shape).drop_front());
  };
  auto matrices = llvm::map_to_vector<3>(operands, take);
  Tile product = emitMma(b, matrices[0], matrices[1], matrices[2], isFast);
  int64_t count = countMatrices(result);
  Tile positions = Tile::get(
      b.create<tile::IotaOp>(b.getType(DType::Int32, count)), DType::Int32);
  Tile isAt = TRY(buildBinary(b, Operator::Eq, positions, index));
  return buildSelect(b, b.reshape(isAt, {count, 1, 1}), product, result);
}

/// The IR's product has rank 2, so a batch becomes rows, or several products.
static FailureOr<Tile> emitBatchedMma(Builder &b, const Tile &left,
                                      const Tile &right,
                                      const Tile &accumulator, bool isFast) {
  constexpr int64_t maxUnrolled = 4;
  ShapeRef shape = accumulator.getShape();
  int64_t count = countMatrices(accumulator);
  if (countMatrices(right) == 1) {
    int64_t rows = count * shape.end()[-2], inner = left.getShape().back();
    Tile x = b.reshape(left, {rows, inner});
    Tile y = b.reshape(right, {inner, shape.back()});
    Tile sum = b.reshape(accumulator, {rows, shape.back()});
    return b.reshape(emitMma(b, x, y, sum, isFast), shape);
  }

  llvm::SmallVector<Tile, 3> operands;
  for (const Tile &operand : {left, right, accumulator})
    operands.push_back(stack(b, operand, shape.drop_back(2)));
  Tile result = operands.back();
  if (count <= maxUnrolled) {
    for (Integer index : llvm::seq(count))
      result = TRY(
          emitOneOfBatch(b, operands, Tile::getLoose(index), result, isFast));
    return b.reshape(result, shape);
  }

  auto bounds = llvm::map_to_vector<3>(Shape{0, count, 1}, [&](Integer bound) {
    return b.materialize(Tile::getLoose(bound));
  });
  auto loop = b.create<mlir::scf::ForOp>(bounds[0], bounds[1], bounds[2],
                                         mlir::ValueRange(result.ir));
  {
    mlir::OpBuilder::InsertionGuard guard(b.ops);
    b.ops.setInsertionPointToStart(loop.getBody());
    result.ir = loop.getRegionIterArg(0);
    Tile index = Tile::get(loop.getInductionVar(), DType::Int32);
    b.create<mlir::scf::YieldOp>(
        TRY(emitOneOfBatch(b, operands, index, result, isFast)).ir);
  }
  return b.reshape(Tile::get(loop.getResult(0), result.dtype), shape);
}

FailureOr<Tile> buildMma(Builder &b, const Tile &left, const Tile &right,
                         const Tile &accumulator, bool isFast) {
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
  return emitBatchedMma(b, left, right, accumulator, isFast);
}

Tile dropSign(Builder &b, DType dtype, const Tile &scales) {
  return dtype == DType::Float8E4M3FN
             ? Tile::get(b.create<mlir::math::AbsFOp>(b.materialize(scales)),
                         scales.dtype)
             : scales;
}

Tile buildScaling(Builder &b, const Tile &operand, const Tile &scales) {
  return Tile::get(b.create<mlir::arith::MulFOp>(
                       b.materialize(operand), b.materialize(scales),
                       mlir::arith::FastMathFlags::reassoc),
                   operand.dtype);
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
