#include "Values/Fold.h"

#include "tilec/Support/ByteFloat.h"

#include "llvm/ADT/APFloat.h"

#include <cmath>

namespace tilec::frontend {

double toDouble(const Number &number) {
  return std::visit([](auto value) { return static_cast<double>(value); },
                    number);
}

Integer toInteger(const Number &number) {
  if (const double *value = std::get_if<double>(&number))
    return static_cast<Integer>(std::clamp(*value, -0x1p100, 0x1p100));
  return std::visit([](auto value) { return static_cast<Integer>(value); },
                    number);
}

static Integer wrap(Integer value, DType dtype) {
  Integer modulus = Integer(1) << getBitWidth(dtype);
  value &= modulus - 1;
  return isSignedInteger(dtype) && value >= modulus / 2 ? value - modulus
                                                        : value;
}

bool fits(Integer value, DType dtype) { return wrap(value, dtype) == value; }

Number castNumber(const Number &number, DType dtype) {
  if (dtype == DType::Bool)
    return isTrue(number);
  if (isInteger(dtype))
    return wrap(toInteger(number), dtype);
  if (dtype == DType::Float64)
    return toDouble(number);
  if (const ByteFloat *format = ByteFloat::get(dtype))
    return format->decode(format->encode(toDouble(number)));
  llvm::APFloat value(toDouble(number));
  bool isInexact = false;
  value.convert(dtype == DType::Float16    ? llvm::APFloat::IEEEhalf()
                : dtype == DType::BFloat16 ? llvm::APFloat::BFloat()
                : dtype == DType::TFloat32 ? llvm::APFloat::FloatTF32()
                                           : llvm::APFloat::IEEEsingle(),
                llvm::APFloat::rmNearestTiesToEven, &isInexact);
  return value.convertToDouble();
}

static Error makeValueError(std::string message) {
  return {ErrorKind::Value, std::move(message)};
}

static Result<Number> foldFloats(Operator op, double x, double y) {
  switch (op) {
  case Operator::Add:
    return x + y;
  case Operator::Sub:
    return x - y;
  case Operator::Mul:
    return x * y;
  case Operator::TrueDiv:
    return x / y;
  case Operator::Mod:
  case Operator::FloorDiv: {
    double rest = std::fmod(x, y);
    bool overshoots = rest != 0 && (rest < 0) != (y < 0);
    if (op == Operator::Mod)
      return std::copysign(overshoots ? rest + y : rest, y);
    // The quotient is whole but for its rounding error.
    return std::round((x - rest) / y) - overshoots;
  }
  case Operator::Pow: {
    double power = std::pow(x, y);
    if (!std::isfinite(power) && std::isfinite(x) && std::isfinite(y))
      return makeValueError("this power is not a finite real number");
    return power;
  }
  default:
    return Error{ErrorKind::Type,
                 ("'" + getSpelling(op) + "' needs integers").str()};
  }
}

/// Returns whether the power overflowed.
static bool raise(Integer base, Integer exponent, Integer &power) {
  bool overflowed = false;
  for (power = 1; exponent > 0; exponent >>= 1) {
    if (exponent & 1)
      overflowed |= __builtin_mul_overflow(power, base, &power);
    if (exponent > 1)
      overflowed |= __builtin_mul_overflow(base, base, &base);
  }
  return overflowed;
}

static Integer divideDown(Integer x, Integer y) {
  return x / y - (x % y != 0 && (x < 0) != (y < 0));
}

static Result<Number> foldIntegers(Operator op, Integer x, Integer y,
                                   Overflow overflow) {
  if ((op == Operator::LShift || op == Operator::RShift) && y < 0)
    return makeValueError("negative shift count");
  Integer result = 0;
  bool overflowed = false;
  switch (op) {
  case Operator::Add:
    return x + y;
  case Operator::Sub:
    return x - y;
  case Operator::FloorDiv:
    return divideDown(x, y);
  case Operator::CeilDiv:
    return -divideDown(-x, y);
  case Operator::Mod:
    return x - divideDown(x, y) * y;
  case Operator::BitAnd:
    return x & y;
  case Operator::BitOr:
    return x | y;
  case Operator::BitXor:
    return x ^ y;
  case Operator::RShift:
    return x >> std::min<Integer>(y, 127);
  case Operator::LShift:
    overflowed = __builtin_mul_overflow(
                     x, Integer(1) << std::min<Integer>(y, 126), &result) ||
                 (y > 126 && x != 0);
    break;
  case Operator::Mul:
    overflowed = __builtin_mul_overflow(x, y, &result);
    break;
  case Operator::Pow:
    if (y >= 0) {
      overflowed = raise(x, y, result);
      break;
    }
    [[fallthrough]];
  default:
    return foldFloats(op, static_cast<double>(x), static_cast<double>(y));
  }
  if (overflowed && overflow == Overflow::Refuse)
    return makeValueError("this integer does not fit in 64 bits");
  return result;
}

static std::optional<Number> foldOrdering(Operator op, const Number &left,
                                          const Number &right) {
  // A long double holds every double and every 64-bit integer.
  auto widen = [](auto value) { return static_cast<long double>(value); };
  long double x = std::visit(widen, left), y = std::visit(widen, right);
  switch (op) {
  case Operator::Eq:
    return x == y;
  case Operator::Ne:
    return x != y;
  case Operator::Lt:
    return x < y;
  case Operator::Le:
    return x <= y;
  case Operator::Gt:
    return x > y;
  case Operator::Ge:
    return x >= y;
  case Operator::Min:
    return y < x || std::isnan(x) ? right : left;
  case Operator::Max:
    return y > x || std::isnan(x) ? right : left;
  default:
    return std::nullopt;
  }
}

Result<Number> foldBinary(Operator op, const Number &left, const Number &right,
                          Overflow overflow) {
  if (std::optional<Number> result = foldOrdering(op, left, right))
    return *result;
  if (!isTrue(right) && (op == Operator::TrueDiv || op == Operator::FloorDiv ||
                         op == Operator::CeilDiv || op == Operator::Mod))
    return makeValueError("division by zero");
  if (std::holds_alternative<double>(left) ||
      std::holds_alternative<double>(right))
    return foldFloats(op, toDouble(left), toDouble(right));

  Result<Number> result =
      foldIntegers(op, toInteger(left), toInteger(right), overflow);
  bool staysBool = std::holds_alternative<bool>(left) &&
                   std::holds_alternative<bool>(right) &&
                   (op == Operator::BitAnd || op == Operator::BitOr ||
                    op == Operator::BitXor);
  return staysBool ? Result<Number>(isTrue(*result)) : result;
}

} // namespace tilec::frontend
