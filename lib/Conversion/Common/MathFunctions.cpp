// Elementary functions in float32, without branches or tables.
//
// Each polynomial is a minimax fit to the relative error of its function, on
// the interval named beside it, with the coefficients rounded to float32 from
// the lowest up and the rest fitted again. No fit is off by more than 0.1 ulp;
// the remaining error is rounding.

#include "tilec/Conversion/Common/ElementEmitter.h"

#include <cmath>

using namespace llvm;

namespace tilec {

// Each constant is the sum of its two parts.
constexpr float ln2High = 0.693147182F;
constexpr float ln2Low = -1.90465432e-9F;
constexpr float log2eHigh = 1.44269502F;
constexpr float log2eLow = 1.92596299e-8F;

/// Adding this rounds a small number to a whole one, left in the low bits.
constexpr float roundingBias = 0x1.8p23F;
constexpr unsigned fractionBits = 23;

namespace {
/// Shorthand for arithmetic in one float type.
struct FloatBuilder {
  IRBuilderBase &b;
  Type *type;

  Constant *real(double value) const { return ConstantFP::get(type, value); }
  Type *getBitsType() const { return type->getWithNewType(b.getInt32Ty()); }
  Constant *integer(int32_t value) const {
    return ConstantInt::getSigned(getBitsType(), value);
  }
  Value *toBits(Value *x) const { return b.CreateBitCast(x, getBitsType()); }
  Value *fromBits(Value *x) const { return b.CreateBitCast(x, type); }
  Value *abs(Value *x) const {
    return b.CreateUnaryIntrinsic(Intrinsic::fabs, x);
  }
  Value *fma(Value *x, Value *y, Value *z) const {
    return b.CreateIntrinsic(Intrinsic::fma, type, {x, y, z});
  }

  /// The coefficients start with the constant term.
  Value *polynomial(Value *x, ArrayRef<float> coefficients) const {
    Value *sum = real(coefficients.back());
    for (float coefficient : reverse(coefficients.drop_back()))
      sum = fma(sum, x, real(coefficient));
    return sum;
  }

  /// Limits the magnitude of `x`, and keeps a NaN.
  Value *clamp(Value *x, float limit) const {
    x = b.CreateSelect(b.CreateFCmpOGT(real(-limit), x), real(-limit), x);
    return b.CreateSelect(b.CreateFCmpOLT(real(limit), x), real(limit), x);
  }
};
} // namespace

Value *ElementEmitter::emitScale(Value *x, Value *n) {
  // Two factors reach the denormals and infinity, and only the second rounds.
  FloatBuilder f{b, x->getType()};
  Value *whole = b.CreateSub(f.toBits(b.CreateFAdd(n, f.real(roundingBias))),
                             f.toBits(f.real(roundingBias)));
  Value *half = b.CreateAShr(whole, 1);
  for (Value *exponent : {half, b.CreateSub(whole, half)}) {
    Value *biased = b.CreateAdd(exponent, f.integer(127));
    x = b.CreateFMul(x, f.fromBits(b.CreateShl(biased, fractionBits)));
  }
  return x;
}

Value *ElementEmitter::emitExp(Value *x) {
  // exp(x) = 2^n exp(r), where r = x - n ln 2 is within ln 2 / 2 of zero.
  FloatBuilder f{b, x->getType()};
  x = f.clamp(x, 150);
  Value *n = b.CreateFSub(f.fma(x, f.real(log2eHigh), f.real(roundingBias)),
                          f.real(roundingBias));
  Value *r = f.fma(n, f.real(-ln2Low), f.fma(n, f.real(-ln2High), x));
  return emitScale(
      f.polynomial(r, {1, 1, 0.49999994F, 0.166665211F, 0.0416682772F,
                       0.00836868677F, 0.00138198223F}),
      n);
}

Value *ElementEmitter::emitExp2(Value *x) {
  // 2^x = 2^n 2^r, where r is within 1/2 of zero.
  FloatBuilder f{b, x->getType()};
  x = f.clamp(x, 220);
  Value *n = b.CreateUnaryIntrinsic(Intrinsic::roundeven, x);
  return emitScale(
      f.polynomial(b.CreateFSub(x, n),
                   {1, 0.693147182F, 0.240226477F, 0.0555035993F,
                    0.00961850584F, 0.00133908074F, 0.000153264729F}),
      n);
}

Value *ElementEmitter::emitLog(Value *x, bool baseTwo) {
  // x = 2^e (1 + r), where 1 + r is between sqrt(1/2) and sqrt(2).
  FloatBuilder f{b, x->getType()};
  Value *denormal = b.CreateFCmpOLT(x, f.real(0x1p-126));
  Value *bits =
      f.toBits(b.CreateSelect(denormal, b.CreateFMul(x, f.real(0x1p23)), x));
  Value *shift = b.CreateAShr(b.CreateSub(bits, f.toBits(f.real(0.70710677F))),
                              fractionBits);
  Value *r = b.CreateFSub(
      f.fromBits(b.CreateSub(bits, b.CreateShl(shift, fractionBits))),
      f.real(1));
  Value *e = b.CreateSIToFP(
      b.CreateSub(shift, b.CreateSelect(denormal, f.integer(23), f.integer(0))),
      f.type);

  // ln(1 + r) = r + tail. The small terms are summed first.
  Value *tail = b.CreateFMul(
      b.CreateFMul(r, r),
      f.polynomial(r, {-0.499999881F, 0.333333254F, -0.250016093F, 0.200020134F,
                       -0.166084304F, 0.141805962F, -0.132475004F, 0.129147291F,
                       -0.0762317032F}));
  Value *result = nullptr;
  if (baseTwo) {
    Value *low =
        f.fma(tail, f.real(log2eHigh), b.CreateFMul(r, f.real(log2eLow)));
    result = b.CreateFAdd(e, f.fma(r, f.real(log2eHigh), low));
  } else {
    Value *low = f.fma(e, f.real(ln2Low), tail);
    result = f.fma(e, f.real(ln2High), b.CreateFAdd(r, low));
  }

  result = b.CreateSelect(b.CreateFCmpOEQ(x, f.real(INFINITY)), x, result);
  result =
      b.CreateSelect(b.CreateFCmpOEQ(x, f.real(0)), f.real(-INFINITY), result);
  return b.CreateSelect(b.CreateFCmpULT(x, f.real(0)),
                        ConstantFP::getQNaN(f.type), result);
}

Value *ElementEmitter::emitTanh(Value *x) {
  // 1 - 2 / (exp(2a) + 1) cancels near zero, so a polynomial serves below 5/8.
  FloatBuilder f{b, x->getType()};
  Value *a = f.abs(x);
  Value *square = b.CreateFMul(a, a);
  Value *series =
      f.polynomial(square, {-0.333332837F, 0.133314848F, -0.0537429973F,
                            0.0206490625F, -0.00571544282F});
  Value *small = f.fma(b.CreateFMul(series, square), a, a);
  Value *divisor = b.CreateFAdd(emitExp(b.CreateFAdd(a, a)), f.real(1));
  Value *large = b.CreateFSub(f.real(1), emitDivide(f.real(2), divisor));
  return b.CreateCopySign(
      b.CreateSelect(b.CreateFCmpOLT(a, f.real(0.625)), small, large), x);
}

Value *ElementEmitter::emitRemainder(Value *x, Value *y, bool fromHalf) {
  // Long division in float64, 48 bits of the quotient at a time. Each digit is
  // right or one too large, and each partial remainder is exact. A quotient of
  // float32 values has up to 277 bits, and one of float16 values up to 40.
  constexpr int digitBits = 48;
  FloatBuilder f{b, x->getType()->getWithNewType(b.getDoubleTy())};
  Value *rest = b.CreateFPExt(f.abs(x), f.type);
  Value *unit = b.CreateFPExt(f.abs(y), f.type);
  for (int place = fromHalf ? 0 : 5; place >= 0; --place) {
    Value *divisor =
        b.CreateFMul(unit, f.real(std::ldexp(1.0, place * digitBits)));
    Value *digit =
        b.CreateUnaryIntrinsic(Intrinsic::floor, b.CreateFDiv(rest, divisor));
    Value *next = f.fma(b.CreateFNeg(digit), divisor, rest);
    next = b.CreateSelect(b.CreateFCmpOLT(next, f.real(0)),
                          b.CreateFAdd(next, divisor), next);
    // An infinite divisor would otherwise be multiplied by a zero digit.
    rest = b.CreateSelect(b.CreateFCmpOLT(rest, divisor), rest, next);
  }
  return b.CreateCopySign(b.CreateFPTrunc(rest, x->getType()), x);
}

} // namespace tilec
