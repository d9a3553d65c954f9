// Scalar types, and their values as bit patterns in 64-bit words.

#ifndef TILEC_SIMULATOR_CORE_NUMBERS_H
#define TILEC_SIMULATOR_CORE_NUMBERS_H

#include <bit>
#include <cstdint>

namespace tilec::sim {

struct Type {
  enum Kind : uint8_t { Unsigned, Signed, Float };

  Kind kind = Unsigned;
  uint8_t bits = 64;
  /// The stored bits of a float's significand.
  uint8_t fractionBits = 0;
  /// A float with no infinities, whose NaN has the bits of -0, and whose bias
  /// is one more than usual.
  bool isFNUZ = false;

  static constexpr Type integer(unsigned bits, bool isSigned = false) {
    return {isSigned ? Signed : Unsigned, static_cast<uint8_t>(bits)};
  }
  bool isFloat() const { return kind == Float; }
  bool isSigned() const { return kind == Signed; }
  unsigned bytes() const { return (bits + 7) / 8; }
  bool operator==(const Type &) const = default;
};

inline constexpr Type u1 = Type::integer(1);
inline constexpr Type u32 = Type::integer(32);
inline constexpr Type u64 = Type::integer(64);
inline constexpr Type s32 = Type::integer(32, true);
inline constexpr Type s64 = Type::integer(64, true);
inline constexpr Type e2m1{Type::Float, 4, 1}; ///< Has only finite values.
inline constexpr Type e4m3{Type::Float, 8, 3}; ///< Has no infinities.
inline constexpr Type e5m2{Type::Float, 8, 2};
inline constexpr Type e4m3fnuz{Type::Float, 8, 3, true};
inline constexpr Type e5m2fnuz{Type::Float, 8, 2, true};
inline constexpr Type f16{Type::Float, 16, 10};
inline constexpr Type bf16{Type::Float, 16, 7};
inline constexpr Type tf32{Type::Float, 19, 10}; ///< The top bits of an f32.
inline constexpr Type f32{Type::Float, 32, 23};
inline constexpr Type f64{Type::Float, 64, 52};

enum class Rounding : uint8_t { NearestEven, NearestAway, Zero, Down, Up };

/// The lowest `bits` bits, for 0 to 64 of them.
inline uint64_t lowMask(unsigned bits) {
  return bits >= 64 ? ~uint64_t{0} : (uint64_t{1} << bits) - 1;
}

inline uint64_t signBit(Type type) { return uint64_t{1} << (type.bits - 1); }

/// Extends the low bits of `word` as the signedness of `type` says.
inline uint64_t extend(uint64_t word, Type type) {
  unsigned unused = 64 - type.bits;
  word <<= unused;
  return type.isSigned() ? static_cast<int64_t>(word) >> unused
                         : word >> unused;
}

double decodeNarrowFloat(uint64_t word, Type type);
uint64_t encodeNarrowFloat(double value, Type type, Rounding rounding);

/// The exact value of the float in the low bits of `word`.
inline double decodeFloat(uint64_t word, Type type) {
  if (type.bits == 32)
    return std::bit_cast<float>(static_cast<uint32_t>(word));
  return type.bits == 64 ? std::bit_cast<double>(word)
                         : decodeNarrowFloat(word, type);
}

/// Rounds `value` to `type`. For f32 the host's rounding mode decides, so the
/// caller must have set it to `rounding`.
inline uint64_t encodeFloat(double value, Type type,
                            Rounding rounding = Rounding::NearestEven) {
  if (type.bits == 32)
    return std::bit_cast<uint32_t>(static_cast<float>(value));
  return type.bits == 64 ? std::bit_cast<uint64_t>(value)
                         : encodeNarrowFloat(value, type, rounding);
}

/// A scale of a block of elements: a power of two, or else an e4m3 with no
/// sign.
double decodeScale(uint8_t byte, bool isPowerOfTwo);

double largestFinite(Type type);
double smallestNormal(Type type);

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_CORE_NUMBERS_H
