#ifndef TILEC_LIB_CONVERSION_COMMON_REAL_H
#define TILEC_LIB_CONVERSION_COMMON_REAL_H

#include "llvm/IR/IRBuilder.h"

namespace tilec {

/// Whether an i1, or any element of a vector of them, is true. It is safe to
/// branch on, whatever a padded lane holds.
llvm::Value *emitAny(llvm::IRBuilderBase &b, llvm::Value *condition);

class Operand;

/// A float or a double in LLVM IR, or a vector of them, on which formulas can
/// be written as formulas. Each operator emits one instruction that rounds to
/// nearest and is never contracted. Comparisons give i1, false for a NaN.
class Real {
public:
  Real(llvm::IRBuilderBase &b, llvm::Value *value) : b(&b), value(value) {}

  llvm::Value *get() const { return value; }
  llvm::IRBuilderBase &getBuilder() const { return *b; }
  bool isDouble() const {
    return value->getType()->getScalarType()->isDoubleTy();
  }
  unsigned getFractionBits() const { return isDouble() ? 52 : 23; }
  int getBias() const { return isDouble() ? 1023 : 127; }
  double getSmallestNormal() const { return isDouble() ? 0x1p-1022 : 0x1p-126; }

  /// `operand`, as a value of this one's type.
  Real like(Operand operand) const;
  /// The same number in another precision.
  Real as(llvm::Type *element) const;

  Real operator-() const;
  Real operator+(Operand y) const;
  Real operator-(Operand y) const;
  Real operator*(Operand y) const;
  Real operator/(Operand y) const;
  /// `*this * y + z`, rounded once.
  Real fma(Operand y, Operand z) const;
  Real abs() const { return call(llvm::Intrinsic::fabs); }
  Real trunc() const { return call(llvm::Intrinsic::trunc); }
  Real round() const { return call(llvm::Intrinsic::roundeven); }
  Real withSign(Real sign) const;
  /// Limits the magnitude, and keeps a NaN.
  Real clamp(double limit) const;

  llvm::Value *operator<(Operand y) const;
  llvm::Value *operator>(Operand y) const;
  llvm::Value *operator>=(Operand y) const;
  llvm::Value *equals(Operand y) const;
  llvm::Value *isNaN() const { return b->CreateFCmpUNO(value, value); }
  llvm::Value *hasSignBit() const { return b->CreateIsNeg(getBits()); }

  /// `condition ? other : *this`.
  Real unless(llvm::Value *condition, Operand other) const;

  /// Integers here have the width of the float.
  llvm::Value *getBits() const;
  llvm::Constant *getInteger(int64_t number) const;
  Real withBits(llvm::Value *bits) const;

  // The next three are for results far smaller than 2^fractionBits.

  /// The whole number nearest to `*this * factor`.
  Real roundProduct(Operand factor) const;
  /// A whole number as an integer.
  llvm::Value *toInteger() const;
  /// `*this * 2^n`, for a value near 1 and a whole `n` below twice the bias.
  Real scale(Real n) const;

  /// The coefficients start with the constant term.
  Real polynomial(llvm::ArrayRef<double> coefficients) const;
  /// The sum of `coefficient(k) * this^k` from k = 0, up to the first term that
  /// is lost beside the leading one for every value within `limit` of zero.
  Real series(double limit, llvm::function_ref<double(int)> coefficient) const;

  /// A constant that is the sum of `parts`, as a sum of as many of this type.
  llvm::SmallVector<Real, 3> expand(llvm::ArrayRef<double> parts) const;

private:
  Real call(llvm::Intrinsic::ID intrinsic) const;
  /// Adding this rounds a small number to a whole one, left in the low bits.
  double getRoundingBias() const { return isDouble() ? 0x1.8p52 : 0x1.8p23; }

  llvm::IRBuilderBase *b;
  llvm::Value *value;
};

/// A Real, or a number that takes the type of the Real it meets.
class Operand {
public:
  Operand(Real real) : value(real.get()) {}
  Operand(double number) : number(number) {}

private:
  friend class Real;
  llvm::Value *value = nullptr;
  double number = 0;
};

/// A sum that is left unevaluated, and so has twice the precision. `low` is
/// within a few ulp of `high`.
struct RealPair {
  Real high;
  Real low;

  /// Both are exact, short of overflow and underflow.
  static RealPair sum(Real x, Operand y);
  static RealPair product(Real x, Operand y);
  static RealPair constant(Real like, llvm::ArrayRef<double> parts);

  RealPair operator+(const RealPair &y) const;
  RealPair operator*(const RealPair &y) const;
  RealPair operator*(Real y) const;
  Real round() const { return high + low; }
};

} // namespace tilec

#endif // TILEC_LIB_CONVERSION_COMMON_REAL_H
