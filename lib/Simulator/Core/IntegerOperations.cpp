#include "Core/Lanewise.h"
#include "Core/Operations.h"

#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/MathExtras.h"

namespace tilec::sim {

/// Holds every signed and unsigned value, and their sums.
using Wide = __int128;

static Wide valueOf(uint64_t word, Type type) {
  uint64_t extended = extend(word, type);
  return type.isSigned() ? Wide{static_cast<int64_t>(extended)}
                         : Wide{extended};
}

static uint64_t saturate(Wide value, Type type) {
  Wide highest = lowMask(type.bits - type.isSigned());
  return std::clamp(value, type.isSigned() ? -highest - 1 : 0, highest);
}

/// The handler for a function of the values of a and b, and the mode.
template <auto Function>
constexpr Handler onValues = lanewise<[](Inputs x, Mode m) -> uint64_t {
  return Function(valueOf(x.a, m.source), valueOf(x.b, m.source), m);
}>;

template <LaneFunction Function>
constexpr Handler onBits = lanewise<Function, Spread::Dependent>;

template <LaneFunction Function>
constexpr Handler withCarries = lanewise<Function, Spread::Upward>;

static uint64_t compare(Inputs x, Mode m) {
  Wide a = valueOf(x.a, m.source);
  Wide b = valueOf(x.b, m.source);
  if (a == b)
    return (x.c & relation::equal) != 0;
  return (x.c & (a < b ? relation::less : relation::greater)) != 0;
}

static uint64_t shiftLeft(Inputs x, Mode) {
  auto amount = static_cast<uint32_t>(x.b);
  return amount < 64 ? x.a << amount : 0;
}

static uint64_t shiftRight(Inputs x, Mode m) {
  return valueOf(x.a, m.source) >> std::min(static_cast<uint32_t>(x.b), 64U);
}

static uint64_t insert(Inputs x, Mode) {
  if (x.c >= 64)
    return x.b;
  uint64_t field = lowMask(x.d) << x.c;
  return (x.b & ~field) | (x.a << x.c & field);
}

Handler handlerFor(IntOp op) {
  switch (op) {
  case IntOp::Convert:
    return onBits<[](Inputs x, Mode m) { return extend(x.a, m.source); }>;
  case IntOp::Clamp:
    return onValues<[](Wide a, Wide, Mode m) { return saturate(a, m.result); }>;
  case IntOp::Add:
    return withCarries<[](Inputs x, Mode) { return x.a + x.b; }>;
  case IntOp::Subtract:
    return withCarries<[](Inputs x, Mode) { return x.a - x.b; }>;
  case IntOp::SaturatingAdd:
    return onValues<[](Wide a, Wide b, Mode m) {
      return saturate(a + b, m.result);
    }>;
  case IntOp::SaturatingSubtract:
    return onValues<[](Wide a, Wide b, Mode m) {
      return saturate(a - b, m.result);
    }>;
  case IntOp::MultiplyAdd:
    return withCarries<[](Inputs x, Mode m) {
      return (extend(x.a, m.source) * extend(x.b, m.source)) + x.c;
    }>;
  case IntOp::MultiplyHigh:
    return onValues<[](Wide a, Wide b, Mode m) {
      return static_cast<unsigned __int128>(a) * b >> m.source.bits;
    }>;
  case IntOp::Divide:
    return onValues<[](Wide a, Wide b, Mode) { return b ? a / b : -1; }>;
  case IntOp::Remainder:
    return onValues<[](Wide a, Wide b, Mode) { return b ? a % b : a; }>;
  case IntOp::Min:
    return onValues<[](Wide a, Wide b, Mode) { return std::min(a, b); }>;
  case IntOp::Max:
    return onValues<[](Wide a, Wide b, Mode) { return std::max(a, b); }>;
  case IntOp::Abs:
    return onValues<[](Wide a, Wide, Mode) { return a < 0 ? -a : a; }>;
  case IntOp::Compare:
    return lanewise<compare>;
  case IntOp::And:
    return onBits<[](Inputs x, Mode) { return x.a & x.b; }>;
  case IntOp::Or:
    return onBits<[](Inputs x, Mode) { return x.a | x.b; }>;
  case IntOp::Xor:
    return onBits<[](Inputs x, Mode) { return x.a ^ x.b; }>;
  case IntOp::ShiftLeft:
    return onBits<shiftLeft>;
  case IntOp::ShiftRight:
    return onBits<shiftRight>;
  case IntOp::Insert:
    return onBits<insert>;
  case IntOp::Select:
    return onBits<[](Inputs x, Mode) { return x.a & 1 ? x.b : x.c; }>;
  case IntOp::CountOnes:
    return lanewise<[](Inputs x, Mode m) -> uint64_t {
      return std::popcount(x.a & lowMask(m.source.bits));
    }>;
  case IntOp::CountLeadingZeros:
    return lanewise<[](Inputs x, Mode m) -> uint64_t {
      return m.source.bits - std::bit_width(x.a & lowMask(m.source.bits));
    }>;
  case IntOp::CountTrailingZeros:
    return lanewise<[](Inputs x, Mode m) -> uint64_t {
      return std::countr_zero(x.a | ~lowMask(m.source.bits));
    }>;
  case IntOp::ReverseBits:
    return onBits<[](Inputs x, Mode m) {
      return llvm::reverseBits(x.a) >> (64 - m.source.bits);
    }>;
  }
  llvm_unreachable("every operation is handled");
}

} // namespace tilec::sim
