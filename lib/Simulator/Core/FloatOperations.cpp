// Arithmetic is done on doubles and rounded to the result's type. For +, -, *,
// / and the square root that equals rounding once, since a double has more than
// twice the digits of any narrower type.

#include "Core/Lanewise.h"
#include "Core/Operations.h"

#include "llvm/ADT/FloatingPointMode.h"
#include "llvm/Support/ErrorHandling.h"

#include <cfenv>
#include <cmath>

namespace tilec::sim {

static uint64_t flush(uint64_t word, Type type) {
  bool isSubnormal = (word & (signBit(type) - 1)) >> type.fractionBits == 0;
  return isSubnormal ? word & signBit(type) : word;
}

static double input(uint64_t word, Mode m) {
  return decodeFloat(m.flushSubnormals ? flush(word, m.source) : word,
                     m.source);
}

static uint64_t output(double value, Mode m) {
  uint64_t word = encodeFloat(value, m.result, m.rounding);
  return m.flushSubnormals ? flush(word, m.result) : word;
}

static int hostRounding(Rounding rounding) {
  switch (rounding) {
  case Rounding::Zero:
    return FE_TOWARDZERO;
  case Rounding::Down:
    return FE_DOWNWARD;
  case Rounding::Up:
    return FE_UPWARD;
  default:
    return FE_TONEAREST;
  }
}

/// Runs `Function` with the host rounding as the instruction asks.
template <LaneFunction Function>
static void rounded(Warp &warp, const Instruction &inst) {
  int rounding = hostRounding(inst.mode.rounding);
  if (rounding != FE_TONEAREST)
    std::fesetround(rounding);
  lanewise<Function>(warp, inst);
  if (rounding != FE_TONEAREST)
    std::fesetround(FE_TONEAREST);
}

template <double (*Function)(double)>
constexpr Handler unary = rounded<[](Inputs x, Mode m) {
  return output(Function(input(x.a, m)), m);
}>;

template <double (*Function)(double, double)>
constexpr Handler binary = rounded<[](Inputs x, Mode m) {
  return output(Function(input(x.a, m), input(x.b, m)), m);
}>;

static double minOrNaN(double a, double b) {
  if (std::isunordered(a, b))
    return a + b;
  return a < b || (a == b && std::signbit(a)) ? a : b;
}

static double minNumber(double a, double b) {
  return std::isunordered(a, b) ? std::fmin(a, b) : minOrNaN(a, b);
}

static uint64_t multiplyAdd(Inputs x, Mode m) {
  double a = input(x.a, m);
  double b = input(x.b, m);
  double c = input(x.c, m);
  if (m.result == f64)
    return output(std::fma(a, b, c), m);

  // The product is exact. If the sum is not, make its last bit odd, so that it
  // cannot pass for a tie when it is rounded again.
  double product = a * b;
  double sum = product + c;
  if (m.rounding == Rounding::NearestEven && std::isfinite(sum)) {
    double fromC = sum - product;
    double error = (product - (sum - fromC)) + (c - fromC);
    if (error != 0 && std::bit_cast<uint64_t>(sum) % 2 == 0)
      sum = std::nextafter(sum, error * INFINITY);
  }
  return output(sum, m);
}

static uint64_t fromInteger(Inputs x, Mode m) {
  uint64_t word = extend(x.a, m.source);
  bool negative = m.source.isSigned() && static_cast<int64_t>(word) < 0;
  uint64_t size = negative ? -word : word;
  // Fold the bits that a double would round away into one that it keeps.
  constexpr uint64_t lost = 0x7ff;
  if (m.result != f64 && size >> 53 && (size & lost))
    size = (size & ~lost) | (lost + 1);
  return output(negative ? static_cast<double>(static_cast<int64_t>(-size))
                         : static_cast<double>(size),
                m);
}

static double roundToIntegral(double value, Mode m) {
  return m.rounding == Rounding::NearestAway ? std::round(value)
                                             : std::nearbyint(value);
}

static uint64_t toInteger(Inputs x, Mode m) {
  double value = roundToIntegral(input(x.a, m), m);
  if (std::isnan(value))
    return 0;
  unsigned digits = m.result.bits - m.result.isSigned();
  double limit = std::ldexp(1.0, static_cast<int>(digits));
  if (value >= limit)
    return lowMask(digits);
  if (value >= 0)
    return static_cast<uint64_t>(value);
  return m.result.isSigned() ? static_cast<int64_t>(std::max(value, -limit))
                             : 0;
}

static uint64_t compare(Inputs x, Mode m) {
  double a = input(x.a, m);
  double b = input(x.b, m);
  if (std::isunordered(a, b))
    return (x.c & relation::unordered) != 0;
  if (a == b)
    return (x.c & relation::equal) != 0;
  return (x.c & (a < b ? relation::less : relation::greater)) != 0;
}

static llvm::FPClassTest classOf(uint64_t word, Type type) {
  double value = decodeFloat(word, type);
  if (std::isnan(value))
    return word >> (type.fractionBits - 1) & 1 ? llvm::fcQNan : llvm::fcSNan;
  llvm::FPClassTest side =
      std::signbit(value) ? llvm::fcNegative : llvm::fcPositive;
  if (std::isinf(value))
    return side & llvm::fcInf;
  if (value == 0)
    return side & llvm::fcZero;
  return side & (std::fabs(value) < smallestNormal(type) ? llvm::fcSubnormal
                                                         : llvm::fcNormal);
}

static uint64_t flushedInput(uint64_t word, Mode m) {
  return m.flushSubnormals ? flush(word, m.source) : word;
}

Handler handlerFor(FloatOp op) {
  switch (op) {
  case FloatOp::Convert:
    return unary<[](double a) { return a; }>;
  case FloatOp::ConvertFinite:
    return rounded<[](Inputs x, Mode m) {
      double limit = largestFinite(m.result);
      return output(std::clamp(input(x.a, m), -limit, limit), m);
    }>;
  case FloatOp::FromInteger:
    return rounded<fromInteger>;
  case FloatOp::ToInteger:
    return rounded<toInteger>;
  case FloatOp::Round:
    return rounded<[](Inputs x, Mode m) {
      return output(roundToIntegral(input(x.a, m), m), m);
    }>;
  case FloatOp::Add:
    return binary<[](double a, double b) { return a + b; }>;
  case FloatOp::Subtract:
    return binary<[](double a, double b) { return a - b; }>;
  case FloatOp::Multiply:
    return binary<[](double a, double b) { return a * b; }>;
  case FloatOp::MultiplyAdd:
    return rounded<multiplyAdd>;
  case FloatOp::Divide:
    return binary<[](double a, double b) { return a / b; }>;
  case FloatOp::Remainder:
    return binary<[](double a, double b) { return std::fmod(a, b); }>;
  case FloatOp::Scale:
    return lanewise<[](Inputs x, Mode m) {
      return output(std::ldexp(input(x.a, m), static_cast<int32_t>(x.b)), m);
    }>;
  case FloatOp::Min:
    return binary<minNumber>;
  case FloatOp::Max:
    return binary<[](double a, double b) { return -minNumber(-a, -b); }>;
  case FloatOp::MinOrNaN:
    return binary<minOrNaN>;
  case FloatOp::MaxOrNaN:
    return binary<[](double a, double b) { return -minOrNaN(-a, -b); }>;
  case FloatOp::Negate:
    return lanewise<[](Inputs x, Mode m) {
      return flushedInput(x.a, m) ^ signBit(m.source);
    }>;
  case FloatOp::Abs:
    return lanewise<[](Inputs x, Mode m) {
      return flushedInput(x.a, m) & ~signBit(m.source);
    }>;
  case FloatOp::CopySign:
    return lanewise<[](Inputs x, Mode m) {
      return (x.a & ~signBit(m.source)) | (x.b & signBit(m.source));
    }>;
  case FloatOp::Compare:
    return lanewise<compare>;
  case FloatOp::Classify:
    return lanewise<[](Inputs x, Mode m) -> uint64_t {
      return (x.b & static_cast<unsigned>(classOf(x.a, m.source))) != 0;
    }>;
  case FloatOp::Fraction:
    return unary<[](double a) {
      int exponent = 0;
      return std::frexp(a, &exponent);
    }>;
  case FloatOp::Exponent:
    return lanewise<[](Inputs x, Mode m) -> uint64_t {
      double a = input(x.a, m);
      return std::isfinite(a) && a != 0 ? std::ilogb(a) + 1 : 0;
    }>;
  case FloatOp::Reciprocal:
    return unary<[](double a) { return 1 / a; }>;
  case FloatOp::Sqrt:
    return unary<[](double a) { return std::sqrt(a); }>;
  case FloatOp::ReciprocalSqrt:
    return unary<[](double a) { return 1 / std::sqrt(a); }>;
  case FloatOp::Exp:
    return unary<[](double a) { return std::exp(a); }>;
  case FloatOp::Log:
    return unary<[](double a) { return std::log(a); }>;
  case FloatOp::Exp2:
    return unary<[](double a) { return std::exp2(a); }>;
  case FloatOp::Log2:
    return unary<[](double a) { return std::log2(a); }>;
  case FloatOp::Sin:
    return unary<[](double a) { return std::sin(a); }>;
  case FloatOp::Cos:
    return unary<[](double a) { return std::cos(a); }>;
  case FloatOp::Tanh:
    return unary<[](double a) { return std::tanh(a); }>;
  }
  llvm_unreachable("every operation is handled");
}

} // namespace tilec::sim
