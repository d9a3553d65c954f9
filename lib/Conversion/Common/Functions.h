#ifndef TILEC_LIB_CONVERSION_COMMON_FUNCTIONS_H
#define TILEC_LIB_CONVERSION_COMMON_FUNCTIONS_H

// The elementary functions, with C's special values. docs/math.md has their
// error bounds. Each takes float32 or float64 unless it says otherwise.

#include "Real.h"

#include <cmath>

namespace tilec {

// Each constant is the sum of its parts.
inline constexpr double ln2Parts[] = {0x1.62e42fefa39efp-1,
                                      0x1.abc9e3b39803fp-56};
inline constexpr double log2eParts[] = {0x1.71547652b82fep0,
                                        0x1.777d0ffda0d24p-56};

inline double getInverseFactorial(int n) {
  return n <= 1 ? 1 : getInverseFactorial(n - 1) / n;
}

/// x = 2^exponent * significand, with the latter between sqrt(1/2) and sqrt(2).
struct LogArgument {
  explicit LogArgument(Real x);

  /// `result`, unless x is not positive and finite.
  Real finish(Real result) const;

  Real x;
  Real exponent;
  Real significand;
};

/// For float32 alone, where these are several times as fast as the precise
/// ones.
Real fittedLog(Real x);
Real fittedLog2(Real x);

Real preciseExp(Real x);
Real preciseExp2(Real x);
Real preciseLog(Real x);
Real preciseLog2(Real x);
Real preciseTanh(Real x);
Real expm1(Real x);
Real log1p(Real x);
Real sinh(Real x);
Real cosh(Real x);
Real pow(Real x, Real y);

Real sin(Real x);
Real cos(Real x);
Real tan(Real x);
Real atan2(Real y, Real x);

} // namespace tilec

#endif // TILEC_LIB_CONVERSION_COMMON_FUNCTIONS_H
