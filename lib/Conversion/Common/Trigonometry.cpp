// The circular functions in either precision, from their Taylor series.

#include "Functions.h"
#include "tilec/Conversion/Common/ControlFlow.h"

#include "llvm/IR/Module.h"

#include <numbers>

using namespace llvm;

namespace tilec {

constexpr double halfPiParts[] = {0x1.921fb54442d18p0, 0x1.1a62633145c07p-54,
                                  -0x1.f1976b7ed8fbcp-110};

/// 2 / pi in base 2^24. A number's own exponent uses up the first digits, and a
/// remainder can cancel 62 bits more before its significand starts.
constexpr int digitBits = 24;
constexpr uint32_t twoOverPi[] = {
    0xa2f983, 0x6e4e44, 0x1529fc, 0x2757d1, 0xf534dd, 0xc0db62, 0x95993c,
    0x439041, 0xfe5163, 0xabdebb, 0xc561b7, 0x246e3a, 0x424dd2, 0xe00649,
    0x2eea09, 0xd1921c, 0xfe1deb, 0x1cb129, 0xa73ee8, 0x8235f5, 0x2ebb44,
    0x84e99c, 0x7026b4, 0x5f7e41, 0x3991d6, 0x398353, 0x39f49c, 0x845f8b,
    0xbdf928, 0x3b1ff8, 0x97ffde, 0x05980f, 0xef2f11, 0x8b5a0a, 0x6d1f6d,
    0x367ecf, 0x27cb09, 0xb74f46, 0x3f669e, 0x5fea2d, 0x7527ba, 0xc7ebe5,
    0xf17b3d, 0x0739f7, 0x8a5292, 0xea6bfb, 0x5fb11f, 0x8d5d08, 0x560330};
constexpr unsigned digitsForFloat32 = 9;

/// The digits are scaled by this power of two, or the last would underflow.
constexpr int tableScale = 512;

/// The value that the digit at `index` stands for, as a double.
static Value *loadDigit(IRBuilderBase &b, Value *index) {
  Module &module = *b.GetInsertBlock()->getModule();
  constexpr StringLiteral name = "two_over_pi";
  GlobalVariable *table = module.getNamedGlobal(name);
  if (!table) {
    SmallVector<double> values;
    for (auto [place, digit] : enumerate(twoOverPi))
      values.push_back(
          std::ldexp(digit, tableScale - digitBits * int(place + 1)));
    Constant *contents = ConstantDataArray::get(b.getContext(), values);
    table = new GlobalVariable(module, contents->getType(), /*isConstant=*/true,
                               GlobalValue::InternalLinkage, contents, name);
  }
  return b.CreateLoad(b.getDoubleTy(),
                      b.CreateInBoundsGEP(b.getDoubleTy(), table, index));
}

namespace {
/// An angle of `quadrants * pi / 2 + rest`, give or take whole turns.
struct Angle {
  Real quadrants;
  Real rest;
};
} // namespace

/// Multiplies by 2 / pi a digit at a time. Every partial product is exact, and
/// its whole part is taken out before anything is rounded.
static Angle reduceLargeAngle(Real a) {
  IRBuilderBase &b = a.getBuilder();
  Real x = a.as(b.getDoubleTy()) * std::ldexp(1.0, -tableScale);
  auto step = [&](Value *index, ValuesRef carried) -> Values {
    Real quadrants(b, carried[0]);
    RealPair sum = {Real(b, carried[1]), Real(b, carried[2])};
    auto add = [&](Real term) {
      sum = sum + RealPair{(term * 0.25).round().fma(-4, term), x.like(-0.0)};
      Real whole = sum.high.round();
      quadrants = quadrants + whole;
      sum = RealPair::sum(sum.high - whole, sum.low);
    };
    Value *digit = loadDigit(b, index);
    if (auto *vector = dyn_cast<VectorType>(x.get()->getType()))
      digit = b.CreateVectorSplat(vector->getElementCount(), digit);
    RealPair product = RealPair::product(x, Real(b, digit));
    add(product.high);
    if (a.isDouble())
      add(product.low);
    return {quadrants.get(), sum.high.get(), sum.low.get()};
  };
  unsigned digits = a.isDouble() ? std::size(twoOverPi) : digitsForFloat32;
  Values sums = emitFor(b, b.getInt32(0), b.getInt32(digits), b.getInt32(1),
                        Values(3, x.like(0).get()), step);
  RealPair rest = RealPair{Real(b, sums[1]), Real(b, sums[2])} *
                  RealPair::constant(x, halfPiParts);
  Type *element = a.get()->getType()->getScalarType();
  return {Real(b, sums[0]).as(element), rest.round().as(element)};
}

/// Leaves a rest that is barely more than pi / 4 from zero, if that.
static Angle reduceAngle(Real a) {
  IRBuilderBase &b = a.getBuilder();
  Angle near = {a.roundProduct(1 / halfPiParts[0]), a};
  for (Real part : a.expand(halfPiParts))
    near.rest = near.quadrants.fma(-part, near.rest);

  Value *isLarge = a > (a.isDouble() ? 0x1p30 : 0x1p20);
  Values angle = emitIf(
      b, emitAny(b, isLarge),
      [&]() -> Values {
        Angle far = reduceLargeAngle(a);
        return {near.quadrants.unless(isLarge, far.quadrants).get(),
                near.rest.unless(isLarge, far.rest).get()};
      },
      [&]() -> Values { return {near.quadrants.get(), near.rest.get()}; });
  return {Real(b, angle[0]), Real(b, angle[1])};
}

namespace {
/// The sine and cosine of what is left of |x| after whole quadrants.
struct Circle {
  Value *quadrants;
  Real sine;
  Real cosine;

  static Circle get(Real x);
  Value *hasBit(unsigned mask) const {
    IRBuilderBase &b = sine.getBuilder();
    return b.CreateIsNotNull(b.CreateAnd(quadrants, mask));
  }
  Real getSine() const {
    Real size = sine.unless(hasBit(1), cosine);
    return size.unless(hasBit(2), -size);
  }
};
} // namespace

static double alternate(int k) { return k % 2 == 0 ? -1 : 1; }

Circle Circle::get(Real x) {
  constexpr double largestSquare = 0.68;
  auto [quadrants, r] = reduceAngle(x.abs());
  Real square = r * r;
  auto series = [&](int first) {
    return square.series(largestSquare, [&](int k) {
      return alternate(k) * getInverseFactorial(2 * k + first);
    });
  };
  return {quadrants.toInteger(), (series(3) * square).fma(r, r),
          series(2).fma(square, 1)};
}

Real sin(Real x) {
  Real result = Circle::get(x).getSine();
  return result.unless(x.hasSignBit(), -result);
}

Real cos(Real x) {
  Circle circle = Circle::get(x);
  circle.quadrants =
      x.getBuilder().CreateAdd(circle.quadrants, x.getInteger(1));
  return circle.getSine();
}

Real tan(Real x) {
  Circle circle = Circle::get(x);
  Value *isOdd = circle.hasBit(1);
  Real result = circle.sine.unless(isOdd, -circle.cosine) /
                circle.cosine.unless(isOdd, circle.sine);
  return result.unless(x.hasSignBit(), -result);
}

Real atan2(Real y, Real x) {
  // The angle is k pi / 4 + atan t, for a whole k and t within tan(pi / 8) of
  // 0.
  constexpr double limit = std::numbers::sqrt2 - 1;
  IRBuilderBase &b = x.getBuilder();
  Value *isSteep = y.abs() > x.abs();
  Real small = y.abs().unless(isSteep, x.abs());
  Real large = x.abs().unless(isSteep, y.abs());
  // Neither the sum below may overflow, nor the product underflow.
  Real factor = x.like(1)
                    .unless(small > 1, 0.25)
                    .unless(small < x.getSmallestNormal(), 0x1p60);
  small = small * factor;
  large = large * factor;
  Value *isEqual = small.equals(large);
  Value *isDiagonal =
      b.CreateOr(small * (1 / limit) > large, b.CreateAnd(isEqual, small > 0));
  Real t = (small.unless(isDiagonal, small - large) /
            large.unless(isDiagonal, small + large))
               .unless(isEqual, 0);

  Real k = x.like(0).unless(isDiagonal, 1);
  auto reflect = [&](Value *condition, double about) {
    k = k.unless(condition, x.like(about) - k);
    t = t.unless(condition, -t);
  };
  reflect(isSteep, 2);
  reflect(x.hasSignBit(), 4);

  Real square = t * t;
  Real series = square.series(limit * limit,
                              [](int n) { return alternate(n) / (2 * n + 3); });
  RealPair base = RealPair::constant(x, halfPiParts) * (k * 0.5);
  return (base.high + (t + (series * square).fma(t, base.low))).withSign(y);
}

} // namespace tilec
