#include "Functions.h"
#include "tilec/Conversion/Common/ElementEmitter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace llvm;
namespace arith = mlir::arith;
namespace math = mlir::math;

namespace tilec {

static CmpInst::Predicate getPredicate(arith::CmpFPredicate predicate) {
  // In the order of arith's enumeration.
  constexpr CmpInst::Predicate predicates[] = {
      CmpInst::FCMP_FALSE, CmpInst::FCMP_OEQ, CmpInst::FCMP_OGT,
      CmpInst::FCMP_OGE,   CmpInst::FCMP_OLT, CmpInst::FCMP_OLE,
      CmpInst::FCMP_ONE,   CmpInst::FCMP_ORD, CmpInst::FCMP_UEQ,
      CmpInst::FCMP_UGT,   CmpInst::FCMP_UGE, CmpInst::FCMP_ULT,
      CmpInst::FCMP_ULE,   CmpInst::FCMP_UNE, CmpInst::FCMP_UNO,
      CmpInst::FCMP_TRUE};
  return predicates[static_cast<unsigned>(predicate)];
}

/// Negates a 16-bit float, or takes its magnitude, through the sign bit.
static Value *emitHalfSignOp(IRBuilderBase &b, Value *x, bool negate) {
  Value *bits =
      b.CreateBitCast(x, x->getType()->getWithNewType(b.getInt16Ty()));
  bits = negate ? b.CreateXor(bits, 0x8000) : b.CreateAnd(bits, 0x7fff);
  return b.CreateBitCast(bits, x->getType());
}

/// C's fmod, by long division. Each step takes off a whole multiple of `y`,
/// exactly, and leaves a remainder that is shorter by a significand.
static Real emitRemainder(Real x, Real y) {
  IRBuilderBase &b = x.getBuilder();
  Real unit = y.abs();
  // Two such factors bring any quotient into range.
  double factor = x.isDouble() ? 0x1p1000 : 0x1p100;
  auto test = [&](ValuesRef carried) -> Values {
    return {emitAny(b, Real(b, carried[0]).abs() >= unit), carried[0]};
  };
  auto step = [&](ValuesRef carried) -> Values {
    Real rest(b, carried[0]), divisor = unit;
    for (int times = 0; times < 2; ++times)
      divisor =
          divisor.unless(rest.abs() * (1 / factor) > divisor, divisor * factor);
    Real next = (-(rest / divisor).trunc()).fma(divisor, rest);
    return {rest.unless(rest.abs() >= unit, next).get()};
  };
  Real rest(b, emitWhile(b, x.abs().get(), test, step)[0]);
  return rest.unless(rest < 0, rest + unit).withSign(x).unless(y.isNaN(), y);
}

/// C's round. The addend is the float below 0.5, so only a tie or more carries.
static Real emitRoundAway(Real x) {
  double nearlyHalf = 0.5 - std::ldexp(1.0, -2 - int(x.getFractionBits()));
  return (x + x.like(nearlyHalf).withSign(x)).trunc();
}

Value *ElementEmitter::emitFloatOp(mlir::Operation *op, ValuesRef operands) {
  Type *element = operands.front()->getType()->getScalarType();
  // These lose the most in float32, and few kernels spend their time in them.
  if (element->isFloatTy() && hasFastFloat64() &&
      isa<math::Log2Op, math::TanOp, math::SinhOp, math::CoshOp>(op))
    return emitFloatCast(
        emitWideFloatOp(op, emitFloatCast(operands.front(), b.getDoubleTy())),
        element);
  if (element->getScalarSizeInBits() != 16)
    return emitWideFloatOp(op, operands);
  if (isa<arith::NegFOp, math::AbsFOp>(op))
    return emitHalfSignOp(b, operands.front(), isa<arith::NegFOp>(op));
  if (element->isHalfTy() && hasHalfArithmetic() &&
      isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::CmpFOp,
          math::FmaOp>(op))
    return emitWideFloatOp(op, operands);

  Values wide;
  for (Value *operand : operands)
    wide.push_back(emitFloatCast(operand, b.getFloatTy()));
  Value *result = emitWideFloatOp(op, wide);
  return result->getType()->isFPOrFPVectorTy() ? emitFloatCast(result, element)
                                               : result;
}

/// Emits `op` in the type of `operands`, which the target computes in.
Value *ElementEmitter::emitWideFloatOp(mlir::Operation *op,
                                       ValuesRef operands) {
  Value *x = operands.front();
  Value *y = operands.back();
  Real real(b, x);
  bool isDouble = real.isDouble();
  auto intrinsic = [&](Intrinsic::ID id) {
    return
        [&, id](auto) { return b.CreateIntrinsic(id, x->getType(), operands); };
  };
  auto unary = [&](Real (*function)(Real)) {
    return [&, function](auto) { return function(real).get(); };
  };
  auto binary = [&](Real (*function)(Real, Real)) {
    return [&, function](auto) { return function(real, Real(b, y)).get(); };
  };
  return TypeSwitch<mlir::Operation *, Value *>(op)
      .Case([&](arith::AddFOp) { return b.CreateFAdd(x, y); })
      .Case([&](arith::SubFOp) { return b.CreateFSub(x, y); })
      .Case([&](arith::MulFOp) { return b.CreateFMul(x, y); })
      .Case<arith::MinNumFOp>(intrinsic(Intrinsic::minnum))
      .Case<arith::MaxNumFOp>(intrinsic(Intrinsic::maxnum))
      .Case<arith::MinimumFOp>(intrinsic(Intrinsic::minimum))
      .Case<arith::MaximumFOp>(intrinsic(Intrinsic::maximum))
      .Case<math::AbsFOp>(intrinsic(Intrinsic::fabs))
      .Case<math::CopySignOp>(intrinsic(Intrinsic::copysign))
      .Case<math::FloorOp>(intrinsic(Intrinsic::floor))
      .Case<math::CeilOp>(intrinsic(Intrinsic::ceil))
      .Case<math::TruncOp>(intrinsic(Intrinsic::trunc))
      .Case<math::RoundEvenOp>(intrinsic(Intrinsic::roundeven))
      .Case<math::RoundOp>(unary(emitRoundAway))
      .Case<math::SqrtOp>(intrinsic(Intrinsic::sqrt))
      .Case<math::FmaOp>(intrinsic(Intrinsic::fma))
      .Case([&](arith::NegFOp) { return b.CreateFNeg(x); })
      .Case([&](math::IsNaNOp) { return b.CreateFCmpUNO(x, x); })
      .Case([&](arith::CmpFOp compare) {
        return b.CreateFCmp(getPredicate(compare.getPredicate()), x, y);
      })
      .Case([&](arith::DivFOp) { return b.CreateFDiv(x, y); })
      .Case([&](math::RsqrtOp) {
        return isDouble ? ElementEmitter::emitRsqrt(x) : emitRsqrt(x);
      })
      .Case([&](math::ExpOp) {
        return isDouble ? preciseExp(real).get() : emitExp(x);
      })
      .Case([&](math::Exp2Op) {
        return isDouble ? preciseExp2(real).get() : emitExp2(x);
      })
      .Case([&](math::TanhOp) {
        return isDouble ? preciseTanh(real).get() : emitTanh(x);
      })
      .Case<math::LogOp>(unary(isDouble ? preciseLog : fittedLog))
      .Case<math::Log2Op>(unary(isDouble ? preciseLog2 : fittedLog2))
      .Case<math::Log1pOp>(unary(log1p))
      .Case<math::ExpM1Op>(unary(expm1))
      .Case<math::SinhOp>(unary(sinh))
      .Case<math::CoshOp>(unary(cosh))
      .Case<math::SinOp>(unary(sin))
      .Case<math::CosOp>(unary(cos))
      .Case<math::TanOp>(unary(tan))
      .Case<math::Atan2Op>(binary(atan2))
      .Case<math::PowFOp>(binary(pow))
      .Case<arith::RemFOp>(binary(emitRemainder))
      .DefaultUnreachable("checkElementSupport has refused the operation");
}

Value *ElementEmitter::emitRsqrt(Value *x) {
  return b.CreateFDiv(ConstantFP::get(x->getType(), 1),
                      b.CreateUnaryIntrinsic(Intrinsic::sqrt, x));
}

} // namespace tilec
