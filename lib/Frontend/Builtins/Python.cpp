// Python's conversions of numbers, and its math module, on constants.

#include "Builtins/Builtins.h"

#include "Values/Fold.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>

using llvm::ArrayRef;
using llvm::StringRef;

namespace tilec::frontend {

static FailureOr<Number> getNumber(Call &call, StringRef name) {
  const auto *tile = call.get(name).as<Tile>();
  if (tile && tile->isConstant())
    return tile->number;
  auto place = call.at(name);
  (void)call.b.fail(ErrorKind::Type, "{0}() needs a constant number, not {1}",
                    call.callee, call.get(name));
  if (!tile)
    return llvm::failure();
  if (findBuiltin(("tilec." + call.callee).str()))
    return call.b.note("ct.{0} works at run time", call.callee);
  if (call.callee == "int" || call.callee == "float" || call.callee == "bool")
    return call.b.note("ct.astype converts at run time");
  return llvm::failure();
}

static FailureOr<Value> callBool(Call &call) {
  if (call.get("x").is<Tile>())
    return Value(Tile::getLoose(isTrue(TRY(getNumber(call, "x")))));
  return getTruth(call.b, call.get("x"));
}

static FailureOr<Value> callFloat(Call &call) {
  const auto *string = call.get("x").as<String>();
  if (!string)
    return Value(Tile::getLoose(toDouble(TRY(getNumber(call, "x")))));
  std::string lower = string->text.trim().lower();
  StringRef text = lower;
  double sign = text.starts_with("-") ? -1 : 1, value = 0;
  text = text.drop_front(text.starts_with("-") || text.starts_with("+"));
  if (text == "inf" || text == "infinity" || text == "nan")
    value = text == "nan" ? NAN : INFINITY;
  else if (text.find_first_not_of("0123456789.e+-") != StringRef::npos ||
           text.find_first_of("+-") == 0 || text.getAsDouble(value))
    return call.reject("x", "a number");
  return Value(Tile::getLoose(std::copysign(value, sign)));
}

template <double (*Round)(double)>
static FailureOr<Value> callToInteger(Call &call) {
  Number number = TRY(getNumber(call, "x"));
  if (const double *value = std::get_if<double>(&number)) {
    if (!std::isfinite(*value))
      return call.reject("x", "a finite number");
    number = Round(*value);
  }
  return call.b.makeLoose(toInteger(number));
}

static FailureOr<Value> callBitLength(Call &call) {
  std::optional<Integer> value = call.get("self").asInteger();
  if (!value)
    return call.reject("self", "a constant integer");
  auto magnitude = static_cast<uint64_t>(*value < 0 ? -*value : *value);
  return Value(Tile::getLoose(Integer(llvm::bit_width(magnitude))));
}

/// Python raises where C gives an infinity or NaN for finite arguments.
static FailureOr<Value> checkDomain(Call &call, double result,
                                    ArrayRef<double> arguments) {
  if (!std::isfinite(result) &&
      llvm::all_of(arguments, [](double x) { return std::isfinite(x); }))
    return call.b.fail(ErrorKind::Value,
                       "math.{0}() has no finite result for {1}", call.callee,
                       Number(arguments.front()));
  return Value(Tile::getLoose(result));
}

template <double (*Function)(double)>
static FailureOr<Value> callMath(Call &call) {
  double x = toDouble(TRY(getNumber(call, "x")));
  return checkDomain(call, Function(x), x);
}

template <double (*Function)(double, double)>
static FailureOr<Value> callMathOfTwo(Call &call) {
  double x = toDouble(TRY(getNumber(call, "x")));
  double y = toDouble(TRY(getNumber(call, "y")));
  return checkDomain(call, Function(x, y), {x, y});
}

static FailureOr<Value> callLog(Call &call) {
  if (call.isNone("base"))
    return callMath<std::log>(call);
  double x = toDouble(TRY(getNumber(call, "x")));
  double base = toDouble(TRY(getNumber(call, "base")));
  return checkDomain(call, base > 0 ? std::log(x) / std::log(base) : NAN,
                     {x, base});
}

template <int... Classes>
static FailureOr<Value> callClassify(Call &call) {
  int found = std::fpclassify(toDouble(TRY(getNumber(call, "x"))));
  return Value(Tile::getLoose(((found == Classes) || ...)));
}

ArrayRef<Builtin> getPythonBuiltins() {
  static constexpr llvm::StringLiteral one = "x, /", two = "x, y, /";
  static constexpr Builtin rows[] = {
      {"builtins.bool", one, callBool, true},
      {"builtins.float", one, callFloat, true},
      {"builtins.int", one, callToInteger<std::trunc>, true},
      {"builtins.round", one, callToInteger<std::nearbyint>, true},
      {"builtins.int.bit_length", "self, /", callBitLength, true},
      {"math.trunc", one, callToInteger<std::trunc>, true},
      {"math.floor", one, callToInteger<std::floor>, true},
      {"math.ceil", one, callToInteger<std::ceil>, true},
      {"math.fabs", one, callMath<std::fabs>, true},
      {"math.sqrt", one, callMath<std::sqrt>, true},
      {"math.cbrt", one, callMath<std::cbrt>, true},
      {"math.exp", one, callMath<std::exp>, true},
      {"math.exp2", one, callMath<std::exp2>, true},
      {"math.expm1", one, callMath<std::expm1>, true},
      {"math.log", "x, base=None, /", callLog, true},
      {"math.log2", one, callMath<std::log2>, true},
      {"math.log10", one, callMath<std::log10>, true},
      {"math.log1p", one, callMath<std::log1p>, true},
      {"math.sin", one, callMath<std::sin>, true},
      {"math.cos", one, callMath<std::cos>, true},
      {"math.tan", one, callMath<std::tan>, true},
      {"math.asin", one, callMath<std::asin>, true},
      {"math.acos", one, callMath<std::acos>, true},
      {"math.atan", one, callMath<std::atan>, true},
      {"math.sinh", one, callMath<std::sinh>, true},
      {"math.cosh", one, callMath<std::cosh>, true},
      {"math.tanh", one, callMath<std::tanh>, true},
      {"math.erf", one, callMath<std::erf>, true},
      {"math.pow", two, callMathOfTwo<std::pow>, true},
      {"math.atan2", two, callMathOfTwo<std::atan2>, true},
      {"math.fmod", two, callMathOfTwo<std::fmod>, true},
      {"math.copysign", two, callMathOfTwo<std::copysign>, true},
      {"math.isnan", one, callClassify<FP_NAN>, true},
      {"math.isinf", one, callClassify<FP_INFINITE>, true},
      {"math.isfinite", one, callClassify<FP_ZERO, FP_SUBNORMAL, FP_NORMAL>,
       true}};
  return rows;
}

} // namespace tilec::frontend
