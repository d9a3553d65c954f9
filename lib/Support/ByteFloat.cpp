#include "tilec/Support/ByteFloat.h"

#include <cmath>

using namespace tilec;

const ByteFloat *ByteFloat::get(DType dtype) {
  static constexpr ByteFloat e4m3{4, 3, true, 0x7e},
      e5m2{5, 2, true, 0x7b, true}, e5m3{5, 3, false, 0xfe},
      e8m0{8, 0, false, 0xfe}, e2m1{2, 1, true, 0x7},
      e4m3uz{4, 3, true, 0x7f, false, true},
      e5m2uz{5, 2, true, 0x7f, false, true};
  switch (dtype) {
  case DType::Float8E4M3FN:
    return &e4m3;
  case DType::Float8E5M2:
    return &e5m2;
  case DType::Float8E5M3FNU:
    return &e5m3;
  case DType::Float8E8M0FNU:
    return &e8m0;
  case DType::Float4E2M1FN:
    return &e2m1;
  case DType::Float8E4M3FNUZ:
    return &e4m3uz;
  case DType::Float8E5M2FNUZ:
    return &e5m2uz;
  default:
    return nullptr;
  }
}

double ByteFloat::decode(uint8_t code) const {
  if (hasUnsignedZero && code == getNaN())
    return NAN;
  int magnitude = code & getMagnitudeMask();
  double sign = code == magnitude ? 1 : -1;
  if (magnitude > largest)
    return hasInfinity && magnitude == largest + 1 ? sign * INFINITY : NAN;
  int exponent = magnitude >> fractionBits;
  if (exponent == 0 && fractionBits != 0)
    exponent = 1;
  int significand = magnitude - (exponent - 1) * (1 << fractionBits);
  return std::ldexp(sign * significand,
                    exponent - getBias() - int(fractionBits));
}

uint8_t ByteFloat::encode(double value) const {
  if (std::isnan(value))
    return getNaN();
  uint8_t magnitude = 0;
  for (; magnitude < largest; ++magnitude) {
    double tie = (decode(magnitude) + decode(magnitude + 1)) / 2;
    bool isEven = fractionBits != 0 && magnitude % 2 == 0;
    if (std::abs(value) < tie || (std::abs(value) == tie && isEven))
      break;
  }
  magnitude += hasInfinity && std::isinf(value);
  if (hasUnsignedZero && magnitude == 0)
    return 0;
  return magnitude | (hasSign && std::signbit(value)) << getMagnitudeBits();
}
