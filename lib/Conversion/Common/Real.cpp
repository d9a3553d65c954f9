#include "Real.h"

#include <cmath>

using namespace llvm;
using namespace tilec;

Value *tilec::emitAny(IRBuilderBase &b, Value *condition) {
  condition = b.CreateFreeze(condition);
  auto *vector = dyn_cast<FixedVectorType>(condition->getType());
  if (!vector)
    return condition;
  // GPUs have vectors of two, and no instruction that reduces them.
  if (vector->getNumElements() == 2)
    return b.CreateOr(b.CreateExtractElement(condition, uint64_t(0)),
                      b.CreateExtractElement(condition, 1));
  return b.CreateOrReduce(condition);
}

Real Real::like(Operand operand) const {
  return {*b, operand.value
                  ? operand.value
                  : ConstantFP::get(value->getType(), operand.number)};
}

Real Real::as(Type *element) const {
  return {*b,
          b->CreateFPCast(value, value->getType()->getWithNewType(element))};
}

Real Real::operator-() const { return {*b, b->CreateFNeg(value)}; }

Real Real::operator+(Operand y) const {
  return {*b, b->CreateFAdd(value, like(y).value)};
}

Real Real::operator-(Operand y) const {
  return {*b, b->CreateFSub(value, like(y).value)};
}

Real Real::operator*(Operand y) const {
  return {*b, b->CreateFMul(value, like(y).value)};
}

Real Real::operator/(Operand y) const {
  return {*b, b->CreateFDiv(value, like(y).value)};
}

Real Real::fma(Operand y, Operand z) const {
  return {*b, b->CreateFMA(value, like(y).value, like(z).value)};
}

Real Real::call(Intrinsic::ID intrinsic) const {
  return {*b, b->CreateUnaryIntrinsic(intrinsic, value)};
}

Real Real::withSign(Real sign) const {
  return {*b, b->CreateCopySign(value, sign.value)};
}

Real Real::clamp(double limit) const {
  Real above = unless(like(-limit) > *this, -limit);
  return above.unless(like(limit) < above, limit);
}

Value *Real::operator<(Operand y) const {
  return b->CreateFCmpOLT(value, like(y).value);
}

Value *Real::operator>(Operand y) const {
  return b->CreateFCmpOGT(value, like(y).value);
}

Value *Real::operator>=(Operand y) const {
  return b->CreateFCmpOGE(value, like(y).value);
}

Value *Real::equals(Operand y) const {
  return b->CreateFCmpOEQ(value, like(y).value);
}

Real Real::unless(Value *condition, Operand other) const {
  return {*b, b->CreateSelect(condition, like(other).value, value)};
}

Constant *Real::getInteger(int64_t number) const {
  return ConstantInt::getSigned(
      value->getType()->getWithNewType(b->getIntNTy(isDouble() ? 64 : 32)),
      number);
}

Value *Real::getBits() const {
  return b->CreateBitCast(value, getInteger(0)->getType());
}

Real Real::withBits(Value *bits) const {
  return {*b, b->CreateBitCast(bits, value->getType())};
}

Real Real::roundProduct(Operand factor) const {
  return fma(factor, getRoundingBias()) - getRoundingBias();
}

Value *Real::toInteger() const {
  return b->CreateSub((*this + getRoundingBias()).getBits(),
                      like(getRoundingBias()).getBits());
}

Real Real::scale(Real n) const {
  // Two factors reach the denormals and infinity, and only the second rounds.
  // The sum of their exponent fields is in the low bits of `both`.
  Value *both = (n + (getRoundingBias() + 2 * getBias())).getBits();
  Value *half = b->CreateLShr(both, 1);
  Real result = *this;
  for (Value *field : {half, b->CreateSub(both, half)})
    result = result * withBits(b->CreateShl(field, getFractionBits()));
  return result;
}

Real Real::polynomial(ArrayRef<double> coefficients) const {
  Real sum = like(coefficients.back());
  for (double coefficient : reverse(coefficients.drop_back()))
    sum = sum.fma(*this, coefficient);
  return sum;
}

Real Real::series(double limit, function_ref<double(int)> coefficient) const {
  double negligible =
      std::ldexp(std::abs(coefficient(0)), -int(getFractionBits()) - 2);
  SmallVector<double, 24> coefficients;
  for (int k = 0; std::abs(coefficient(k)) * std::pow(limit, k) > negligible;
       ++k)
    coefficients.push_back(coefficient(k));
  return polynomial(coefficients);
}

SmallVector<Real, 3> Real::expand(ArrayRef<double> parts) const {
  SmallVector<Real, 3> terms;
  double rest = 0;
  for (double part : parts) {
    rest += part;
    double term = isDouble() ? rest : float(rest);
    terms.push_back(like(term));
    rest -= term;
  }
  return terms;
}

RealPair RealPair::sum(Real x, Operand y) {
  Real sum = x + y, fromY = sum - x;
  return {sum, (x - (sum - fromY)) + (x.like(y) - fromY)};
}

RealPair RealPair::product(Real x, Operand y) {
  Real product = x * y;
  return {product, x.fma(y, -product)};
}

RealPair RealPair::constant(Real like, ArrayRef<double> parts) {
  SmallVector<Real, 3> terms = like.expand(parts);
  return {terms[0], terms[1]};
}

RealPair RealPair::operator+(const RealPair &y) const {
  RealPair result = sum(high, y.high);
  return {result.high, result.low + (low + y.low)};
}

RealPair RealPair::operator*(Real y) const {
  RealPair result = product(high, y);
  return {result.high, low.fma(y, result.low)};
}

RealPair RealPair::operator*(const RealPair &y) const {
  RealPair result = *this * y.high;
  return {result.high, high.fma(y.low, result.low)};
}
