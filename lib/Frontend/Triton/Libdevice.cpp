// `triton.language.extra.libdevice`, for every target.

#include "Builtins/Library.h"
#include "Triton/Arithmetic.h"
#include "Triton/Math.h"
#include "Values/Arithmetic.h"
#include "Values/Conversions.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <cmath>
#include <deque>

using llvm::ArrayRef;
using llvm::StringRef;

namespace tilec::frontend {
extern const char *const libdeviceSource;
} // namespace tilec::frontend

namespace tilec::frontend::triton {

using enum Operator;

static FailureOr<Tile> callWritten(Builder &b, StringRef name,
                                   ArrayRef<Tile> operands) {
  // Python's arithmetic, which folds constants, raises where a GPU's does not.
  Values arguments;
  for (const Tile &operand : operands)
    arguments.push_back(Tile::get(b.materialize(operand), operand.dtype));
  return *TRY(inlineFrom(b, libdeviceSource, name, arguments)).as<Tile>();
}

/// A function of Library/libdevice.py. Floats of 16 bits go by way of float32.
static FailureOr<Value> callOnFloats(Call &call) {
  Builder &b = call.b;
  Tiles operands = TRY(getFloats(call));
  DType dtype = operands[0].dtype;
  if (getBitWidth(dtype) < 32)
    for (Tile &operand : operands)
      operand = convert(b, operand, DType::Float32);
  Tile result = TRY(callWritten(b, call.callee, operands));
  return Value(isFloat(result.dtype) ? convert(b, result, dtype) : result);
}

/// Every argument, in the dtype of the first, which has 32 or 64 bits.
static FailureOr<Tiles> getWords(Call &call) {
  Tiles words;
  for (size_t index : llvm::seq(call.size())) {
    Tile word = TRY(getTensor(call, call.nameOf(index)));
    if (!isInteger(word.dtype) || getBitWidth(word.dtype) < 32)
      return call.reject(call.nameOf(index), "integers of 32 or 64 bits");
    words.push_back(convert(call.b, word, (index ? words[0] : word).dtype));
  }
  return words;
}

static FailureOr<Value> callOnIntegers(Call &call) {
  return callWritten(call.b, call.callee, TRY(getWords(call)));
}

static FailureOr<Value> callMultiplyHigh(Call &call) {
  Builder &b = call.b;
  Tiles words = TRY(getWords(call));
  Tile high = TRY(multiplyHigh(b, words[0], words[1]));
  if (!isSignedInteger(high.dtype))
    return Value(high);
  // A negative factor was taken as 2^n more than it is.
  Tile zero = Tile::getConstant(false, high.dtype);
  for (int side : {0, 1}) {
    Tile isNegative = TRY(buildBinary(b, Lt, words[side], zero));
    high = TRY(buildBinary(
        b, Sub, high, TRY(buildSelect(b, isNegative, words[1 - side], zero))));
  }
  return Value(high);
}

static FailureOr<Value> callScale(Call &call) {
  Builder &b = call.b;
  Tile x = TRY(getTensor(call, "arg0")), n = TRY(getTensor(call, "arg1"));
  if (x.dtype != DType::Float32 && x.dtype != DType::Float64)
    return call.reject("arg0", "float32 or float64");
  if (!isInteger(n.dtype) || getBitWidth(n.dtype) > 32)
    return call.reject("arg1", "int32");
  return callWritten(b, call.callee, {x, convert(b, n, DType::Int32)});
}

/// A function that tilec has, at full precision.
static FailureOr<Value> callOwn(Call &call) {
  StringRef name = call.callee;
  if (name.consume_front("fast_"))
    name.consume_back("f");
  name = llvm::StringSwitch<StringRef>(name)
             .Cases({"rint", "nearbyint"}, "round")
             .Case("divide", "truediv")
             .Case("rsqrt_rn", "rsqrt")
             .Default(name);
  Tiles operands = TRY(getFloats(call));
  if (!findBuiltin(("tilec." + name).str()))
    return callWritten(call.b, name, operands);
  Arguments arguments;
  for (const Tile &operand : operands)
    arguments.push_back({operand});
  if (operands.size() == 2 && operands[0].isConstant())
    arguments[0].value =
        Tile::get(call.b.materialize(operands[0]), operands[0].dtype);
  return callShared(call.b, name, arguments);
}

static FailureOr<Value> callFastExp(Call &call) {
  return approximate(call.b, "exp", TRY(getFloats(call)).front());
}

static FailureOr<Value> callFmod(Call &call) {
  Tiles operands = TRY(getFloats(call));
  return compute(call.b, Mod, operands[0], operands[1]);
}

static FailureOr<Value> callFma(Call &call) {
  return buildFma(call.b, TRY(getFloats(call)));
}

static FailureOr<Value> callAbs(Call &call) {
  return callBuiltin(call.b, TL("abs"), {{call.get("arg0")}});
}

/// `add_rn`, `rcp_rz` and their kin.
static FailureOr<Value> callRounded(Call &call) {
  auto [name, mode] = call.callee.split('_');
  Tiles operands = TRY(getFloats(call));
  if (name == "sqrt")
    return callShared(
        call.b, name,
        {{operands[0]}, {getRoundingMode(mode), "rounding_mode"}});
  if (name == "rcp")
    operands.insert(operands.begin(),
                    Tile::getConstant(1.0, operands[0].dtype));
  Operator op = llvm::StringSwitch<Operator>(name)
                    .Case("add", Add)
                    .Case("sub", Sub)
                    .Case("mul", Mul)
                    .Default(TrueDiv);
  return buildUnfused(call.b, op, operands[0], operands[1], mode);
}

static DType getCDType(StringRef name) {
  return llvm::StringSwitch<DType>(name)
      .Case("float", DType::Float32)
      .Case("double", DType::Float64)
      .Case("int", DType::Int32)
      .Case("uint", DType::UInt32)
      .Case("ull", DType::UInt64)
      .Default(DType::Int64);
}

/// A whole float as the nearest integer of `dtype`, and NaN as 0.
static FailureOr<Tile> saturate(Builder &b, const Tile &whole, DType dtype) {
  Tile lowest = convert(b, Tile::getLoose(-double(INFINITY)), dtype);
  Tile highest = convert(b, Tile::getLoose(double(INFINITY)), dtype);
  Tile result = convert(b, whole, dtype);
  for (auto [op, limit] : {std::pair(Le, lowest), {Ge, highest}})
    result = TRY(buildSelect(
        b, TRY(buildBinary(b, op, whole, convert(b, limit, whole.dtype))),
        limit, result));
  return buildSelect(b, TRY(buildBinary(b, Eq, whole, whole)), result,
                     Tile::getConstant(false, dtype));
}

/// `float2int_rz`, `uint2float_rn` and their kin.
static FailureOr<Value> callConversion(Call &call) {
  Builder &b = call.b;
  auto [types, mode] = call.callee.split('_');
  DType from = getCDType(types.split('2').first);
  DType to = getCDType(types.split('2').second);
  Tile x = convert(b, TRY(getTensor(call, "arg0")), from);
  if (isInteger(to)) {
    StringRef rounding = llvm::StringSwitch<StringRef>(mode)
                             .Case("rz", "trunc")
                             .Case("rd", "floor")
                             .Case("ru", "ceil")
                             .Default("round");
    return saturate(b, TRY(callShared(b, rounding, {{x}})), to);
  }
  if (mode == "rn")
    return Value(convert(b, x, to));
  return callShared(b, "astype",
                    {{convert(b, x, DType::Float64)},
                     {to},
                     {getRoundingMode(mode), "rounding_mode"}});
}

static FailureOr<Value> callRoundToInteger(Call &call) {
  Builder &b = call.b;
  Tile x = TRY(getFloats(call)).front();
  if (x.dtype != DType::Float64)
    x = convert(b, x, DType::Float32);
  return saturate(b,
                  TRY(call.callee == "llrint" ? callShared(b, "round", {{x}})
                                              : callWritten(b, "round", x)),
                  DType::Int64);
}

/// `float_as_int` and its kin.
static FailureOr<Value> callReinterpretation(Call &call) {
  auto [from, to] = call.callee.split("_as_");
  Tile x = TRY(getTensor(call, "arg0"));
  if (x.dtype == DType::Bool ||
      getBitWidth(x.dtype) != getBitWidth(getCDType(from)))
    return call.reject("arg0", getName(getCDType(from)));
  return Value(buildBitcast(call.b, x, getCDType(to)));
}

static FailureOr<Value> refuse(Call &call) {
  return call.b.fail(ErrorKind::Unsupported, "libdevice.{0}() is not supported",
                     call.callee);
}

namespace {
/// Rows whose names are made as the table is.
struct Table {
  Table();

  /// Each of `names`, with each of `suffixes` if there are any.
  void add(size_t arity, FailureOr<Value> (*handler)(Call &), StringRef names,
           StringRef suffixes = "");

  std::deque<std::string> symbols;
  std::vector<Builtin> rows;
};
} // namespace

void Table::add(size_t arity, FailureOr<Value> (*handler)(Call &),
                StringRef names, StringRef suffixes) {
  StringRef parameters =
      StringRef("arg0, arg1, arg2, arg3").take_front(6 * arity - 2);
  for (StringRef name : llvm::split(names, ' '))
    for (StringRef suffix :
         llvm::split(suffixes.empty() ? " " : suffixes, ' ')) {
      symbols.push_back((TL("extra.libdevice.") + name + suffix).str());
      rows.push_back({symbols.back(), parameters, handler});
      if (suffixes.empty())
        break;
    }
}

Table::Table() {
  constexpr StringRef modes = "_rn _rz _rd _ru", directed = "_rz _rd _ru";
  add(1, callOwn,
      "ceil cos cosh erf exp exp2 expm1 floor isnan log log1p log2 nearbyint "
      "rint rsqrt rsqrt_rn sin sinh sqrt tan tanh trunc fast_cosf fast_exp10f "
      "fast_log10f fast_log2f fast_logf fast_sinf fast_tanf fast_tanhf");
  add(2, callOwn, "atan2 pow fast_dividef fast_powf");
  add(1, callOnFloats,
      "acos acosh asin asinh atan atanh cbrt cospi erfc erfcinv erfcx erfinv "
      "exp10 finitef ilogb isfinited isinf lgamma log10 logb normcdf "
      "normcdfinv rcbrt round saturatef signbit sinpi tgamma");
  add(2, callOnFloats, "copysign fdim hypot nextafter remainder rhypot");
  add(3, callOnFloats, "norm3d rnorm3d");
  add(4, callOnFloats, "norm4d rnorm4d");
  add(1, callOnIntegers, "brev clz ffs popc");
  add(2, callOnIntegers, "hadd mul24 rhadd");
  add(3, callOnIntegers, "byte_perm sad");
  add(2, callMultiplyHigh, "mulhi");
  add(2, callScale, "ldexp scalbn");
  add(1, callFastExp, "fast_expf");
  add(2, callFmod, "fmod");
  add(3, callFma, "fma fma_rn");
  add(1, callAbs, "abs");
  add(1, callRounded, "rcp sqrt", modes);
  add(2, callRounded, "add div mul sub", modes);
  add(1, callConversion,
      "double2float double2int double2ll double2uint double2ull float2int "
      "float2ll float2uint float2ull int2float uint2float",
      modes);
  add(1, callConversion,
      "int2double ll2double ll2float uint2double ull2double ull2float", "_rn");
  add(1, callRoundToInteger, "llrint llround");
  add(1, callReinterpretation,
      "double_as_longlong float_as_int float_as_uint int_as_float "
      "longlong_as_double uint_as_float");
  add(1, refuse, "ll2double ll2float ull2double ull2float", directed);
  add(3, refuse, "fma", directed);
  add(1, refuse,
      "cyl_bessel_i0 cyl_bessel_i1 double2hiint double2loint j0 j1 rcp64h y0 "
      "y1");
  add(2, refuse, "hiloint2double jn yn");
}

ArrayRef<Builtin> getLibdeviceBuiltins() {
  static const Table table;
  return table.rows;
}

} // namespace tilec::frontend::triton
