#include "Values/FloatMode.h"

#include "Values/Arithmetic.h"
#include "Values/Conversions.h"
#include "Values/Fold.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <cmath>

namespace tilec::frontend {

using tile::FloatFunction;
using tile::Rounding;

/// The mode that names what is done by default.
static Rounding getUsualRounding(FloatFunction function) {
  return function == FloatFunction::Exp || function == FloatFunction::Tanh
             ? Rounding::Full
             : Rounding::NearestEven;
}

static LogicalResult checkRounding(Builder &b, FloatFunction function,
                                   DType dtype, Rounding rounding) {
  if (rounding != getUsualRounding(function) &&
      (rounding == Rounding::NearestEven ||
       !tile::canRound(function, rounding)))
    return b.fail(ErrorKind::Type, "this function has no rounding mode {0}",
                  getMemberName(rounding));
  bool needsSingle = rounding >= Rounding::Full;
  if (needsSingle ? dtype != DType::Float32 : !isFloat(dtype))
    return b.fail(ErrorKind::Type, "the rounding mode {0} needs {1}, not {2}",
                  getMemberName(rounding), needsSingle ? "float32" : "floats",
                  dtype);
  return llvm::success();
}

FailureOr<std::optional<Tile>> buildRounded(Builder &b, FloatFunction function,
                                            llvm::ArrayRef<Tile> operands,
                                            const FloatMode &mode) {
  DType dtype = operands.front().dtype;
  if (mode.rounding)
    TRY(checkRounding(b, function, dtype, *mode.rounding));
  if (mode.flushesToZero && dtype != DType::Float32)
    return b.fail(ErrorKind::Type, "flush_to_zero needs float32, not {0}",
                  dtype);
  bool isUsual = !mode.rounding || mode.rounding == getUsualRounding(function);
  if (isUsual && !mode.flushesToZero)
    return std::optional<Tile>();

  Shape shape = TRY(b.getCommonShape(operands.front().getShape(),
                                     operands.back().getShape()));
  llvm::SmallVector<mlir::Value, 2> inputs;
  for (const Tile &operand : operands)
    inputs.push_back(b.materialize(operand, shape));
  return std::optional(
      Tile::get(b.create<tile::RoundedOp>(inputs[0].getType(), function,
                                          isUsual ? Rounding::NearestEven
                                                  : *mode.rounding,
                                          mode.flushesToZero, inputs),
                dtype));
}

static FloatFunction getFunction(Operator op, bool propagatesNaN) {
  switch (op) {
  case Operator::Add:
    return FloatFunction::Add;
  case Operator::Sub:
    return FloatFunction::Sub;
  case Operator::Mul:
    return FloatFunction::Mul;
  case Operator::Min:
    return propagatesNaN ? FloatFunction::MinOrNaN : FloatFunction::Min;
  case Operator::Max:
    return propagatesNaN ? FloatFunction::MaxOrNaN : FloatFunction::Max;
  default:
    assert(op == Operator::TrueDiv);
    return FloatFunction::Div;
  }
}

FailureOr<Tile> buildArithmetic(Builder &b, Operator op, const Tile &left,
                                const Tile &right, const FloatMode &mode) {
  if (!mode.rounding && !mode.flushesToZero && !mode.propagatesNaN)
    return buildBinary(b, op, left, right);
  DType dtype = TRY(getOperandDType(b, op, left, right));
  Tile x = TRY(b.convert(left, dtype)), y = TRY(b.convert(right, dtype));
  if (std::optional<Tile> rounded = TRY(
          buildRounded(b, getFunction(op, mode.propagatesNaN), {x, y}, mode)))
    return *rounded;
  if (!mode.propagatesNaN || !isFloat(dtype))
    return buildBinary(b, op, left, right);
  if (!x.isConstant() || !y.isConstant())
    return op == Operator::Min ? buildOnBoth<mlir::arith::MinimumFOp>(b, x, y)
                               : buildOnBoth<mlir::arith::MaximumFOp>(b, x, y);
  const Tile &first = std::isnan(toDouble(x.number)) ? x : y;
  return std::isnan(toDouble(first.number)) ? first
                                            : buildBinary(b, op, left, right);
}

} // namespace tilec::frontend
