// `tile.rounded` in software. No target's rounding mode is ever changed: a
// result is rounded to nearest, and then moved by the sign of its exact error.

#include "Rounding.h"
#include "Real.h"
#include "tilec/Conversion/Common/ElementEmitter.h"

using namespace llvm;

namespace tilec {

using tile::FloatFunction;
using tile::Rounding;

Value *getBits(IRBuilderBase &b, Value *x) {
  Type *type = x->getType();
  return b.CreateBitCast(
      x, type->getWithNewType(b.getIntNTy(type->getScalarSizeInBits())));
}

Value *redirect(IRBuilderBase &b, Value *nearest, RoundingError error,
                Rounding rounding, unsigned ulp) {
  Value *bits = getBits(b, nearest), *isNegative = b.CreateIsNeg(bits);
  Value *inwards = b.CreateSub(bits, ConstantInt::get(bits->getType(), ulp));
  Value *outwards = b.CreateAdd(bits, ConstantInt::get(bits->getType(), ulp));
  auto moveIf = [&](Value *condition, Value *ifNegative, Value *ifPositive) {
    Value *moved = b.CreateSelect(isNegative, ifNegative, ifPositive);
    return b.CreateBitCast(b.CreateSelect(condition, moved, bits),
                           nearest->getType());
  };
  if (rounding == Rounding::Down)
    return moveIf(error.isBelow, outwards, inwards);
  if (rounding == Rounding::Up)
    return moveIf(error.isAbove, inwards, outwards);
  return moveIf(b.CreateOr(b.CreateAnd(isNegative, error.isAbove),
                           b.CreateAnd(b.CreateNot(isNegative), error.isBelow)),
                inwards, inwards);
}

/// The sign of `x * y + z`. A result that underflows keeps its sign and an
/// exact zero is positive, so the sum is computed with both signs.
static RoundingError getSign(Real x, Real y, Real z) {
  IRBuilderBase &b = x.getBuilder();
  Real sum = x.fma(y, z), negated = (-x).fma(y, -z);
  Value *isNumber = b.CreateNot(sum.isNaN());
  return {b.CreateAnd(isNumber, sum.hasSignBit()),
          b.CreateAnd(isNumber, negated.hasSignBit())};
}

/// A result that overflowed gives an infinite error, and one that is infinite
/// by right gives NaN.
static RoundingError getError(FloatFunction function, Real x, Real y,
                              Real nearest) {
  if (function == FloatFunction::Mul)
    return getSign(x, y, -nearest);
  if (function == FloatFunction::Div)
    return getSign(-nearest, y.abs(), x.unless(y.hasSignBit(), -x));
  if (function == FloatFunction::Sqrt)
    return getSign(-nearest.abs(), nearest.abs(), x.abs());
  Value *swaps = x.abs() < y.abs();
  Real error = y.unless(swaps, x) - (nearest - x.unless(swaps, y));
  return {error < 0, error > 0};
}

Value *ElementEmitter::emitFlush(Value *value) {
  Real x(b, value);
  return x.unless(x.abs() < x.getSmallestNormal(), x.like(0).withSign(x)).get();
}

Value *ElementEmitter::emitNearest(FloatFunction function, ValuesRef operands) {
  Value *x = operands.front(), *y = operands.back();
  switch (function) {
  case FloatFunction::Add:
    return b.CreateFAdd(x, y);
  case FloatFunction::Sub:
    return b.CreateFSub(x, y);
  case FloatFunction::Mul:
    return b.CreateFMul(x, y);
  case FloatFunction::Div:
    return b.CreateFDiv(x, y);
  case FloatFunction::Min:
    return b.CreateMinNum(x, y);
  case FloatFunction::Max:
    return b.CreateMaxNum(x, y);
  case FloatFunction::MinOrNaN:
    return b.CreateMinimum(x, y);
  case FloatFunction::MaxOrNaN:
    return b.CreateMaximum(x, y);
  case FloatFunction::Sqrt:
    return b.CreateUnaryIntrinsic(Intrinsic::sqrt, x);
  case FloatFunction::Rsqrt:
    return emitRsqrt(x);
  case FloatFunction::Exp:
    return emitExp(x);
  case FloatFunction::Exp2:
    return emitExp2(x);
  case FloatFunction::Tanh:
    return emitTanh(x);
  }
  llvm_unreachable("every function is handled");
}

Value *ElementEmitter::emitRounded(tile::RoundedOp op, ValuesRef operands) {
  FloatFunction function = op.getFunction();
  Rounding rounding = op.getRounding();
  Values inputs(operands);
  if (operands.front()->getType()->getScalarSizeInBits() == 16) {
    // To round twice in one direction is to round once.
    for (Value *&input : inputs)
      input = emitFloatCast(input, b.getFloatTy());
    return emitConversion(emitRounded(op, inputs), DType::Float32,
                          *tile::getFloatDType(op.getType()), rounding);
  }
  if (Value *native = emitNativeRounded(op, inputs))
    return native;

  // A power is 1 for any subnormal, and is never negative.
  if (op.getFlush() && function == FloatFunction::Exp2) {
    Real power(b, emitNearest(function, inputs));
    return power.unless(power < power.getSmallestNormal(), 0).get();
  }
  if (op.getFlush())
    for (Value *&input : inputs)
      input = emitFlush(input);
  Real result(b, emitNearest(function, inputs));
  if (tile::isDirected(rounding)) {
    Real x(b, inputs.front()), y(b, inputs.back());
    if (function == FloatFunction::Sub)
      y = -y;
    // Rounded down, a sum that cancels is -0.
    if (function <= FloatFunction::Sub && rounding == Rounding::Down)
      result = result.unless(result.equals(0),
                             result.withSign(x.unless(y.hasSignBit(), y)));
    result = Real(b, redirect(b, result.get(), getError(function, x, y, result),
                              rounding));
  }
  return op.getFlush() ? emitFlush(result.get()) : result.get();
}

} // namespace tilec
