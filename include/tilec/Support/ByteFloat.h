#ifndef TILEC_SUPPORT_BYTEFLOAT_H
#define TILEC_SUPPORT_BYTEFLOAT_H

#include "tilec/Support/DType.h"

namespace tilec {

/// The format of a float of at most 8 bits. A *code* is the bits of one value:
/// an optional sign above a magnitude, which is an exponent above a fraction.
struct ByteFloat {
  unsigned exponentBits;
  /// A format with none has no zero and no denormals either.
  unsigned fractionBits;
  bool hasSign;
  /// The magnitude of the largest finite value. Those above it are NaN, but for
  /// the first, which is infinity if the format `hasInfinity`.
  uint8_t largest;
  bool hasInfinity = false;
  /// AMD's `fnuz` formats: the code of -0 is the only NaN, every other code is
  /// finite, and the bias is one more than usual.
  bool hasUnsignedZero = false;

  /// Null for any other dtype.
  static const ByteFloat *get(DType dtype);

  int getBias() const { return (1 << (exponentBits - 1)) - !hasUnsignedZero; }
  unsigned getMagnitudeBits() const { return exponentBits + fractionBits; }
  uint8_t getMagnitudeMask() const { return (1U << getMagnitudeBits()) - 1; }
  bool hasNaN() const {
    return hasUnsignedZero || largest < getMagnitudeMask();
  }
  /// The code that `encode` gives a NaN.
  uint8_t getNaN() const { return getMagnitudeMask() + hasUnsignedZero; }

  double decode(uint8_t code) const;

  /// The nearest value, and of two the even one. What the format lacks is lost:
  /// a sign is dropped, and a NaN or an infinity becomes the largest value.
  uint8_t encode(double value) const;
};

} // namespace tilec

#endif // TILEC_SUPPORT_BYTEFLOAT_H
