// The operators by name, and mathematical functions.

#include "CuTile/CuTile.h"

#include "CuTile/Pointers.h"
#include "CuTile/Rounding.h"
#include "Values/Arithmetic.h"
#include "Values/Fold.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

namespace math = mlir::math;

namespace tilec::frontend {

template <Operator Op>
static FailureOr<Value> callBinary(Call &call) {
  Tile x = TRY(call.getTile("x")), y = TRY(call.getTile("y"));
  return buildArithmetic(call.b, Op, x, y, TRY(getFloatMode(call)));
}

/// The operators wrap too, but they promote, and refuse a number that does not
/// fit.
template <Operator Op>
static FailureOr<Value> callWrapping(Call &call) {
  Tile x = TRY(call.getTile("x")), y = TRY(call.getTile("y"));
  if (x.isLoose && y.isLoose)
    return call.b.fail(ErrorKind::Type,
                       "{0}() needs an operand with a dtype, such as "
                       "ct.uint8(1), to know where to wrap",
                       call.callee);
  DType dtype = x.isLoose ? y.dtype : x.dtype;
  for (auto [name, operand] : {std::pair("x", &x), {"y", &y}}) {
    if (!isInteger(operand->dtype))
      return call.reject(name, "integers");
    if (operand->isLoose && isInteger(dtype))
      *operand = Tile::getConstant(operand->number, dtype);
  }
  if (x.dtype != y.dtype)
    return call.reject("y", std::string(getName(dtype)) + ", as 'x' is,");
  return buildBinary(call.b, Op, x, y);
}

static FailureOr<Value> callDivMod(Call &call) {
  return call.b.makeTuple({TRY(callBinary<Operator::FloorDiv>(call)),
                           TRY(callBinary<Operator::Mod>(call))});
}

static FailureOr<Value> callNegative(Call &call) {
  return buildUnary(call.b, Operator::Neg, TRY(call.getTile("x")));
}

static FailureOr<Value> callBitwiseNot(Call &call) {
  Tile x = TRY(call.getTile("x"));
  return buildUnary(
      call.b, x.dtype == DType::Bool ? Operator::Not : Operator::Invert, x);
}

static FailureOr<Value> callAbs(Call &call) {
  Builder &b = call.b;
  Tile x = TRY(call.getTile("x"));
  TRY(checkArithmetic(b, x.dtype));
  if (x.isConstant())
    return std::signbit(toDouble(x.number)) ? buildUnary(b, Operator::Neg, x)
                                            : x;
  if (isFloat(x.dtype))
    return buildOnFloat<math::AbsFOp>(b, x);
  if (isSignedInteger(x.dtype))
    x.ir = b.create<math::AbsIOp>(x.ir);
  return Value(x);
}

static FailureOr<Value> callIsNaN(Call &call) {
  Tile x = TRY(call.getTile("x"));
  if (!isFloat(x.dtype) && !x.isLoose)
    return call.reject("x", "floats");
  return buildBinary(call.b, Operator::Ne, x, x);
}

static FailureOr<Value> callWhere(Call &call) {
  if (asForeignPointer(call.get("x")))
    return selectPointer(call);
  Tile condition = TRY(call.getTile("cond"));
  Tile x = TRY(call.getTile("x")), y = TRY(call.getTile("y"));
  return buildSelect(call.b, condition, x, y);
}

/// As in NumPy, a NaN stays, and the upper bound wins if the two cross.
static FailureOr<Value> callClip(Call &call) {
  Tile x = TRY(call.getTile("x"));
  TRY(checkArithmetic(call.b, x.dtype));
  for (auto [bound, op] :
       {std::pair("min", Operator::Max), {"max", Operator::Min}})
    if (!call.isNone(bound)) {
      Tile limit = TRY(call.getTile(bound));
      // A mode would give two loose numbers a dtype.
      bool isPlain =
          x.isLoose && limit.isLoose &&
          !std::isunordered(toDouble(x.number), toDouble(limit.number));
      x = TRY(
          buildArithmetic(call.b, op, x, limit, {.propagatesNaN = !isPlain}));
    }
  return Value(x);
}

/// Integers and bools are taken as float32.
static FailureOr<Tile> getFloat(Builder &b, const Tile &x) {
  TRY(checkArithmetic(b, x.dtype));
  if (x.wide)
    return x;
  return b.convert(x, isFloat(x.dtype) ? x.dtype : DType::Float32);
}

template <typename Op, double (*Fold)(double)>
static FailureOr<Value> callFloatFunction(Call &call) {
  Tile x = TRY(call.getTile("x"));
  if (x.isLoose)
    return Value(Tile::getLoose(Fold(toDouble(x.number))));
  x = TRY(getFloat(call.b, x));
  if (x.isConstant())
    return Value(Tile::getConstant(Fold(toDouble(x.number)), x.dtype));
  return buildOnFloat<Op>(call.b, x);
}

/// The same, for a function that has a mode.
template <typename Op, double (*Fold)(double), tile::FloatFunction Function>
static FailureOr<Value> callRoundedFunction(Call &call) {
  Tile x = TRY(getFloat(call.b, TRY(call.getTile("x"))));
  if (std::optional<Tile> rounded =
          TRY(buildRounded(call.b, Function, x, TRY(getFloatMode(call)))))
    return Value(*rounded);
  return callFloatFunction<Op, Fold>(call);
}

static FailureOr<Value> callAtan2(Call &call) {
  Builder &b = call.b;
  Tile y = TRY(call.getTile("x1")), x = TRY(call.getTile("x2"));
  if (y.isLoose && x.isLoose)
    return Value(
        Tile::getLoose(std::atan2(toDouble(y.number), toDouble(x.number))));
  DType dtype = TRY(getOperandDType(b, Operator::TrueDiv, y, x));
  return buildOnBoth<math::Atan2Op>(b, TRY(b.convert(y, dtype)),
                                    TRY(b.convert(x, dtype)));
}

template <typename Op, double (*Fold)(double)>
static FailureOr<Value> callRounding(Call &call) {
  Tile x = TRY(call.getTile("x"));
  if (!isFloat(x.dtype) && !x.isLoose)
    return call.reject("x", "floats");
  return callFloatFunction<Op, Fold>(call);
}

static double foldRsqrt(double x) { return 1 / std::sqrt(x); }

llvm::ArrayRef<Builtin> getElementwiseBuiltins() {
  using enum Operator;
  using tile::FloatFunction;
  static constexpr llvm::StringLiteral
      unary = "x, /",
      binary = "x, y, /",
      rounded = "x, y, /, *, rounding_mode=None, flush_to_zero=False",
      extreme = "x, y, /, *, flush_to_zero=False, propagate_nan=False";
  static constexpr Builtin rows[] = {
      {"tilec.add", rounded, callBinary<Add>},
      {"tilec.sub", rounded, callBinary<Sub>},
      {"tilec.mul", rounded, callBinary<Mul>},
      {"tilec.wrapping_add", binary, callWrapping<Add>},
      {"tilec.wrapping_sub", binary, callWrapping<Sub>},
      {"tilec.wrapping_mul", binary, callWrapping<Mul>},
      {"tilec.truediv", rounded, callBinary<TrueDiv>},
      {"tilec.floordiv", binary, callBinary<FloorDiv>},
      {"tilec.cdiv", binary, callBinary<CeilDiv>, true},
      {"tilec.mod", binary, callBinary<Mod>},
      {"tilec.divmod", binary, callDivMod},
      {"builtins.divmod", binary, callDivMod, true},
      {"tilec.pow", binary, callBinary<Pow>},
      {"builtins.pow", binary, callBinary<Pow>, true},
      {"tilec.minimum", extreme, callBinary<Min>},
      {"tilec.maximum", extreme, callBinary<Max>},
      {"tilec.bitwise_and", binary, callBinary<BitAnd>},
      {"tilec.bitwise_or", binary, callBinary<BitOr>},
      {"tilec.bitwise_xor", binary, callBinary<BitXor>},
      {"tilec.bitwise_lshift", binary, callBinary<LShift>},
      {"tilec.bitwise_rshift", binary, callBinary<RShift>},
      {"tilec.bitwise_not", unary, callBitwiseNot},
      {"tilec.equal", binary, callBinary<Eq>},
      {"tilec.not_equal", binary, callBinary<Ne>},
      {"tilec.less", binary, callBinary<Lt>},
      {"tilec.less_equal", binary, callBinary<Le>},
      {"tilec.greater", binary, callBinary<Gt>},
      {"tilec.greater_equal", binary, callBinary<Ge>},
      {"tilec.clip", "x, /, min=None, max=None", callClip},
      {"tilec.where", "cond, x, y, /", callWhere},
      {"tilec.negative", unary, callNegative},
      {"tilec.abs", unary, callAbs},
      {"builtins.abs", unary, callAbs, true},
      {"tilec.isnan", unary, callIsNaN},
      {"tilec.floor", unary, callRounding<math::FloorOp, std::floor>},
      {"tilec.ceil", unary, callRounding<math::CeilOp, std::ceil>},
      {"tilec.round", unary, callRounding<math::RoundEvenOp, std::nearbyint>},
      {"tilec.trunc", unary, callRounding<math::TruncOp, std::trunc>},
      {"tilec.expm1", unary, callFloatFunction<math::ExpM1Op, std::expm1>},
      {"tilec.log1p", unary, callFloatFunction<math::Log1pOp, std::log1p>},
      {"tilec.exp", "x, /, *, rounding_mode=None",
       callRoundedFunction<math::ExpOp, std::exp, FloatFunction::Exp>},
      {"tilec.exp2", "x, /, *, flush_to_zero=False",
       callRoundedFunction<math::Exp2Op, std::exp2, FloatFunction::Exp2>},
      {"tilec.log", unary, callFloatFunction<math::LogOp, std::log>},
      {"tilec.log2", unary, callFloatFunction<math::Log2Op, std::log2>},
      {"tilec.sin", unary, callFloatFunction<math::SinOp, std::sin>},
      {"tilec.cos", unary, callFloatFunction<math::CosOp, std::cos>},
      {"tilec.tan", unary, callFloatFunction<math::TanOp, std::tan>},
      {"tilec.sinh", unary, callFloatFunction<math::SinhOp, std::sinh>},
      {"tilec.cosh", unary, callFloatFunction<math::CoshOp, std::cosh>},
      {"tilec.atan2", "x1, x2, /", callAtan2},
      {"tilec.tanh", "x, /, *, rounding_mode=None",
       callRoundedFunction<math::TanhOp, std::tanh, FloatFunction::Tanh>},
      {"tilec.sqrt", "x, /, *, rounding_mode=None, flush_to_zero=False",
       callRoundedFunction<math::SqrtOp, std::sqrt, FloatFunction::Sqrt>},
      {"tilec.rsqrt", "x, /, *, flush_to_zero=False",
       callRoundedFunction<math::RsqrtOp, foldRsqrt, FloatFunction::Rsqrt>}};
  return rows;
}

} // namespace tilec::frontend
