#include "Values/Arithmetic.h"

#include "Values/Fold.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

namespace math = mlir::math;

namespace tilec::frontend {

/// `base ** exponent` by squaring, for a constant exponent of at least 0.
static FailureOr<Tile> buildProducts(Builder &b, Tile base, Integer exponent) {
  std::optional<Tile> power;
  for (; exponent > 0; exponent >>= 1) {
    if (exponent & 1)
      power = power ? TRY(buildBinary(b, Operator::Mul, *power, base)) : base;
    if (exponent > 1)
      base = TRY(buildBinary(b, Operator::Mul, base, base));
  }
  return power ? *power
               : b.broadcast(Tile::getConstant(true, base.dtype),
                             base.getShape());
}

static FailureOr<Tile> buildIntegerPower(Builder &b, const Tile &x,
                                         const Tile &y) {
  if (y.isConstant() && toInteger(y.number) >= 0)
    return buildProducts(b, x, toInteger(y.number));
  if (isSignedInteger(x.dtype))
    return buildOnBoth<math::IPowIOp>(b, x, y);
  // The operation would take a large exponent as negative, so it gets half.
  Tile one = Tile::getConstant(true, x.dtype);
  Tile root = TRY(buildOnBoth<math::IPowIOp>(
      b, x, TRY(buildBinary(b, Operator::RShift, y, one))));
  Tile isOdd = TRY(buildBinary(b, Operator::BitAnd, y, one));
  return buildBinary(b, Operator::Mul, TRY(buildProducts(b, root, 2)),
                     TRY(buildSelect(b, isOdd, x, one)));
}

static FailureOr<Tile> buildFloatPower(Builder &b, const Tile &x,
                                       const Tile &y) {
  if (x.is(2))
    return Tile::get(b.create<math::Exp2Op>(y.ir), y.dtype);
  // Each product rounds, so only a few are allowed.
  double exponent = y.isConstant() ? toDouble(y.number) : NAN;
  if (!llvm::is_contained({-2., -1., -0.5, 0., 0.5, 1., 2., 3., 4.}, exponent))
    return buildOnBoth<math::PowFOp>(b, x, y);
  double size = std::abs(exponent);
  Tile power = size == 0.5 ? Tile::get(b.create<math::SqrtOp>(x.ir), x.dtype)
                           : TRY(buildProducts(b, x, toInteger(size)));
  if (exponent < 0)
    return buildBinary(b, Operator::TrueDiv, Tile::getLoose(1.0), power);
  return power;
}

FailureOr<Tile> buildPower(Builder &b, const Tile &base, const Tile &exponent,
                           DType dtype) {
  Tile x = TRY(b.convert(base, dtype));
  if (isInteger(dtype))
    return buildIntegerPower(b, x, TRY(b.convert(exponent, dtype)));
  // A half would round the steps, and lose the parity of an integer exponent.
  DType wide = getBitWidth(dtype) < 32 ? DType::Float32 : dtype;
  Tile y = isFloat(exponent.dtype) ? TRY(b.convert(exponent, dtype)) : exponent;
  return b.convert(
      TRY(buildFloatPower(b, TRY(b.convert(x, wide)), TRY(b.convert(y, wide)))),
      dtype);
}

} // namespace tilec::frontend
