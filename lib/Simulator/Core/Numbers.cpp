#include "Core/Numbers.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace tilec::sim {

static unsigned exponentBits(Type type) {
  return type.bits - 1 - type.fractionBits;
}

static int exponentBias(Type type) {
  return (1 << (exponentBits(type) - 1)) - (type.isFNUZ ? 0 : 1);
}

static double powerOfTwo(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

/// The magnitude just above the largest finite one: infinity, or else NaN.
static uint64_t firstNonFinite(Type type) {
  if (type.isFNUZ || type == e2m1)
    return signBit(type);
  return type == e4m3 ? 0x7f : lowMask(exponentBits(type)) << type.fractionBits;
}

static double decodeFields(uint64_t word, Type type) {
  uint64_t magnitude = word & (signBit(type) - 1);
  double value = std::numeric_limits<double>::quiet_NaN();
  if (type.isFNUZ && magnitude == 0 && (word & signBit(type)))
    return value;
  if (magnitude < firstNonFinite(type)) {
    int exponent =
        std::max(static_cast<int>(magnitude >> type.fractionBits), 1);
    int64_t significand = static_cast<int64_t>(magnitude) -
                          (int64_t{exponent - 1} << type.fractionBits);
    value = static_cast<double>(significand) *
            powerOfTwo(exponent - exponentBias(type) - type.fractionBits);
  } else if (magnitude == firstNonFinite(type) && type != e4m3) {
    value = std::numeric_limits<double>::infinity();
  }
  uint64_t sign = (word >> (type.bits - 1)) << 63;
  return std::bit_cast<double>(std::bit_cast<uint64_t>(value) | sign);
}

double decodeNarrowFloat(uint64_t word, Type type) {
  // Matrix products spend most of their time on these two types.
  static const auto halves = [] {
    std::vector<float> values(1 << 16);
    for (size_t bits = 0; bits < values.size(); ++bits)
      values[bits] = static_cast<float>(decodeFields(bits, f16));
    return values;
  }();
  if (type == f16)
    return halves[word & 0xffff];
  return type == bf16 ? decodeFloat(word << 16, f32) : decodeFields(word, type);
}

uint64_t encodeNarrowFloat(double value, Type type, Rounding rounding) {
  if (std::isnan(value))
    return signBit(type) - (type.isFNUZ ? 0 : 1);
  bool negative = std::signbit(value);
  uint64_t sign = negative ? signBit(type) : 0;
  if (std::isinf(value))
    return sign | firstNonFinite(type);

  // Count in units of the last place. Every step here is exact, and a carry out
  // of the fraction steps the exponent by itself.
  double size = std::fabs(value);
  int lowest = 1 - exponentBias(type);
  int exponent = std::max(
      static_cast<int>(std::bit_cast<uint64_t>(size) >> 52) - 1023, lowest);
  double scaled = size * powerOfTwo(type.fractionBits - exponent);
  auto units = static_cast<uint64_t>(scaled);
  double rest = scaled - static_cast<double>(units);

  bool outward = rounding == (negative ? Rounding::Down : Rounding::Up);
  bool nearest =
      rounding == Rounding::NearestEven || rounding == Rounding::NearestAway;
  bool tieGoesUp = rounding == Rounding::NearestAway || units % 2 == 1;
  if (nearest ? rest > 0.5 || (rest == 0.5 && tieGoesUp) : outward && rest > 0)
    ++units;

  uint64_t magnitude =
      (static_cast<uint64_t>(exponent - lowest) << type.fractionBits) + units;
  if (type.isFNUZ && magnitude == 0)
    return 0;
  uint64_t limit = firstNonFinite(type) - (nearest || outward ? 0 : 1);
  return sign | std::min(magnitude, limit);
}

double decodeScale(uint8_t byte, bool isPowerOfTwo) {
  if (!isPowerOfTwo)
    return decodeFields(byte & 0x7f, e4m3);
  return byte == 0xff ? std::numeric_limits<double>::quiet_NaN()
                      : powerOfTwo(byte - 127);
}

double largestFinite(Type type) {
  return decodeFloat(firstNonFinite(type) - 1, type);
}

double smallestNormal(Type type) { return powerOfTwo(1 - exponentBias(type)); }

} // namespace tilec::sim
