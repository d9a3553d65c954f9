// Exponentials and logarithms in either precision, from their Taylor series.
// They work on pairs, because a power magnifies the error of its logarithm.

#include "Functions.h"

#include <numbers>

using namespace llvm;

namespace tilec {

/// Past this, e^x and 2^x are zero or infinite.
static double getExpLimit(Real x) { return x.getBias() * 1.25; }

/// e^r - 1 - r.high, for r within ln 2 / 2 of zero.
static Real getExpTail(const RealPair &r) {
  Real series =
      r.high.series(0.35, [](int k) { return getInverseFactorial(k + 2); });
  return (r.high * r.high).fma(series, r.low.fma(r.high, r.low));
}

/// 2^n e^r, for such an r.
static Real scaleExp(const RealPair &r, Real n) {
  Real tail = getExpTail(r);
  Real head = r.high + 1;
  return (head + (r.high - (head - 1) + tail)).scale(n);
}

/// e^x 2^shift. The low part of an `x` out of range may be anything.
static Real shiftedExp(const RealPair &x, int shift = 0) {
  double limit = getExpLimit(x.high);
  Real high = x.high.clamp(limit), low = x.low.unless(x.high.abs() > limit, 0);
  RealPair ln2 = RealPair::constant(high, ln2Parts);
  Real n = high.roundProduct(log2eParts[0]);
  RealPair r = RealPair::sum(n.fma(-ln2.high, high), n.fma(-ln2.low, low));
  return scaleExp(r, shift ? n + shift : n);
}

Real preciseExp(Real x) { return shiftedExp({x, x.like(0)}); }

Real preciseExp2(Real x) {
  x = x.clamp(getExpLimit(x));
  Real n = x.round();
  return scaleExp(RealPair::constant(x, ln2Parts) * (x - n), n);
}

/// 2^n (e^r - 1 + (1 - 2^-n)), which for n = 0 has nothing to cancel.
Real expm1(Real x) {
  // Below this the result is -1, and 2^-n could overflow.
  constexpr double lowest = -40;
  Real a = x.clamp(getExpLimit(x)).unless(x < lowest, lowest);
  RealPair ln2 = RealPair::constant(a, ln2Parts);
  Real n = a.roundProduct(log2eParts[0]);
  RealPair r = RealPair::sum(n.fma(-ln2.high, a), n.fma(-ln2.low, a.like(0)));
  RealPair head = RealPair::sum(a.like(1) - a.like(1).scale(-n), r.high);
  return (head.high + (head.low + getExpTail(r))).scale(n).withSign(x);
}

LogArgument::LogArgument(Real x) : x(x), exponent(x), significand(x) {
  IRBuilderBase &b = x.getBuilder();
  unsigned fractionBits = x.getFractionBits();
  Value *isDenormal = x < x.getSmallestNormal();
  Value *bits =
      x.unless(isDenormal, x * std::ldexp(1.0, int(fractionBits))).getBits();
  Value *shift =
      b.CreateAShr(b.CreateSub(bits, x.like(std::numbers::sqrt2 / 2).getBits()),
                   fractionBits);
  significand = x.withBits(b.CreateSub(bits, b.CreateShl(shift, fractionBits)));
  shift =
      b.CreateSub(shift, b.CreateSelect(isDenormal, x.getInteger(fractionBits),
                                        x.getInteger(0)));
  // Few targets convert 64-bit integers in one instruction.
  shift = b.CreateTrunc(shift, shift->getType()->getWithNewBitWidth(32));
  exponent = Real(b, b.CreateSIToFP(shift, x.get()->getType()));
}

Real LogArgument::finish(Real result) const {
  IRBuilderBase &b = x.getBuilder();
  return result.unless(x.equals(INFINITY), x)
      .unless(x.equals(0), -INFINITY)
      .unless(b.CreateFCmpULT(x.get(), x.like(0).get()), NAN);
}

/// ln m = 2 (s + s^3 / 3 + s^5 / 5 + ...), where s = (m - 1) / (m + 1).
static RealPair logOfSignificand(Real m) {
  constexpr double oneThird[] = {0x1.5555555555555p-2, 0x1.5555555555555p-56};
  Real above = m - 1;
  RealPair below = RealPair::sum(m, 1);
  Real inverse = m.like(1) / below.high, high = above * inverse;
  Real rest = (-high).fma(below.low, (-high).fma(below.high, above));
  RealPair s = {high, rest * inverse}, square = s * s;

  Real tail = square.high *
              square.high.series(0.03, [](int k) { return 1.0 / (2 * k + 5); });
  RealPair factor = RealPair::constant(m, oneThird) + RealPair{tail, m.like(0)};
  RealPair half = s + square * s * factor;
  return {half.high * 2, half.low * 2};
}

static RealPair naturalLog(const LogArgument &argument) {
  return RealPair::constant(argument.x, ln2Parts) * argument.exponent +
         logOfSignificand(argument.significand);
}

Real preciseLog(Real x) {
  LogArgument argument(x);
  return argument.finish(naturalLog(argument).round());
}

Real preciseLog2(Real x) {
  LogArgument argument(x);
  RealPair fraction = logOfSignificand(argument.significand) *
                      RealPair::constant(x, log2eParts);
  return argument.finish(
      (fraction + RealPair{argument.exponent, x.like(0)}).round());
}

/// ln(u + e) = ln u + e / u, where e is what 1 + x loses to rounding.
Real log1p(Real x) {
  RealPair u = RealPair::sum(x, 1);
  Real log = x.isDouble() ? preciseLog(u.high) : fittedLog(u.high);
  return log.unless(log.abs() < INFINITY, (log + u.low / u.high).withSign(x));
}

Real pow(Real x, Real y) {
  IRBuilderBase &b = x.getBuilder();
  LogArgument size(x.abs());
  RealPair log = naturalLog(size);
  log.high = size.finish(log.high);
  Real power = shiftedExp(log * y).unless(size.x.equals(1), 1);

  Real half = y * 0.5;
  Value *isWhole = y.trunc().equals(y);
  Value *isOdd = b.CreateAnd(isWhole, b.CreateNot(half.trunc().equals(half)));
  Value *isComplex =
      b.CreateAnd(b.CreateNot(isWhole), b.CreateAnd(x<0, x> - INFINITY));
  return power.unless(isOdd, power.withSign(x))
      .unless(isComplex, NAN)
      .unless(y.equals(0), 1);
}

/// (e^a + sign e^-a) / 2. Halving first keeps the largest results finite.
static Real combineExps(Real a, double sign) {
  Real half = shiftedExp({a, a.like(0)}, -1);
  return half + a.like(sign / 4) / half;
}

Real cosh(Real x) { return combineExps(x.abs(), 1); }

Real sinh(Real x) {
  // The difference cancels near zero.
  Real a = x.abs(), square = a * a;
  Real series =
      square.series(1, [](int k) { return getInverseFactorial(2 * k + 3); });
  return combineExps(a, -1)
      .unless(a < 1, (series * square).fma(a, a))
      .withSign(x);
}

Real preciseTanh(Real x) {
  // Near zero, tanh a = a - (a cosh a - sinh a) / cosh a, from the two series.
  constexpr double limit = 0.625;
  Real a = x.abs(), square = a * a;
  Real excess = square.series(limit * limit, [](int k) {
    return (2 * k + 2) * getInverseFactorial(2 * k + 3);
  });
  Real divisor = square.series(
      limit * limit, [](int k) { return getInverseFactorial(2 * k); });
  Value *isSmall = a < limit;
  Real quotient = a.like(2).unless(isSmall, excess * square * a) /
                  (preciseExp(a + a) + 1).unless(isSmall, divisor);
  return (a.like(1).unless(isSmall, a) - quotient).withSign(x);
}

} // namespace tilec
