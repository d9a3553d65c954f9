// The operators by name, and mathematical functions.

#include "Builtins/Builtins.h"

#include "Values/Arithmetic.h"
#include "Values/Fold.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

namespace math = mlir::math;

namespace tilec::frontend {

template <Operator Op>
static FailureOr<Value> callBinary(Call &call) {
  Tile x = TRY(call.getTile("x")), y = TRY(call.getTile("y"));
  TRY(call.checkRounding());
  if (call.has("propagate_nan") && TRY(call.getBool("propagate_nan")))
    return buildPropagatingExtreme(call.b, Op, x, y);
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
  if (x.isConstant())
    return std::signbit(toDouble(x.number)) ? buildUnary(b, Operator::Neg, x)
                                            : x;
  if (isFloat(x.dtype))
    x.ir = b.create<math::AbsFOp>(x.ir);
  else if (isSignedInteger(x.dtype))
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
  Tile condition = TRY(call.getTile("cond"));
  Tile x = TRY(call.getTile("x")), y = TRY(call.getTile("y"));
  return buildSelect(call.b, condition, x, y);
}

/// A function of a float. Integers and bools are taken as float32.
template <typename Op, double (*Fold)(double)>
static FailureOr<Value> callFloatFunction(Call &call) {
  bool isTranscendental = llvm::is_one_of<Op, math::ExpOp, math::TanhOp>::value;
  TRY(call.checkRounding(isTranscendental ? "FULL" : "RN"));
  Tile x = TRY(call.getTile("x"));
  if (x.isLoose)
    return Value(Tile::getLoose(Fold(toDouble(x.number))));
  x = TRY(call.b.convert(x, isFloat(x.dtype) ? x.dtype : DType::Float32));
  if (x.isConstant())
    return Value(Tile::getConstant(Fold(toDouble(x.number)), x.dtype));
  return Value(Tile::get(call.b.create<Op>(x.ir), x.dtype));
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
  static constexpr llvm::StringLiteral
      Unary = "x, /",
      Binary = "x, y, /",
      Rounded = "x, y, /, *, rounding_mode=None, flush_to_zero=False",
      Extreme = "x, y, /, *, flush_to_zero=False, propagate_nan=False";
  static constexpr Builtin Rows[] = {
      {"tilec.add", Rounded, callBinary<Add>},
      {"tilec.sub", Rounded, callBinary<Sub>},
      {"tilec.mul", Rounded, callBinary<Mul>},
      {"tilec.truediv", Rounded, callBinary<TrueDiv>},
      {"tilec.floordiv", Binary, callBinary<FloorDiv>},
      {"tilec.cdiv", Binary, callBinary<CeilDiv>, true},
      {"tilec.mod", Binary, callBinary<Mod>},
      {"tilec.divmod", Binary, callDivMod},
      {"builtins.divmod", Binary, callDivMod, true},
      {"tilec.pow", Binary, callBinary<Pow>},
      {"builtins.pow", Binary, callBinary<Pow>, true},
      {"tilec.minimum", Extreme, callBinary<Min>},
      {"tilec.maximum", Extreme, callBinary<Max>},
      {"tilec.bitwise_and", Binary, callBinary<BitAnd>},
      {"tilec.bitwise_or", Binary, callBinary<BitOr>},
      {"tilec.bitwise_xor", Binary, callBinary<BitXor>},
      {"tilec.bitwise_lshift", Binary, callBinary<LShift>},
      {"tilec.bitwise_rshift", Binary, callBinary<RShift>},
      {"tilec.bitwise_not", Unary, callBitwiseNot},
      {"tilec.equal", Binary, callBinary<Eq>},
      {"tilec.not_equal", Binary, callBinary<Ne>},
      {"tilec.less", Binary, callBinary<Lt>},
      {"tilec.less_equal", Binary, callBinary<Le>},
      {"tilec.greater", Binary, callBinary<Gt>},
      {"tilec.greater_equal", Binary, callBinary<Ge>},
      {"tilec.where", "cond, x, y, /", callWhere},
      {"tilec.negative", Unary, callNegative},
      {"tilec.abs", Unary, callAbs},
      {"builtins.abs", Unary, callAbs, true},
      {"tilec.isnan", Unary, callIsNaN},
      {"tilec.floor", Unary, callRounding<math::FloorOp, std::floor>},
      {"tilec.ceil", Unary, callRounding<math::CeilOp, std::ceil>},
      {"tilec.exp", "x, /, *, rounding_mode=None",
       callFloatFunction<math::ExpOp, std::exp>},
      {"tilec.exp2", "x, /, *, flush_to_zero=False",
       callFloatFunction<math::Exp2Op, std::exp2>},
      {"tilec.log", Unary, callFloatFunction<math::LogOp, std::log>},
      {"tilec.log2", Unary, callFloatFunction<math::Log2Op, std::log2>},
      {"tilec.tanh", "x, /, *, rounding_mode=None",
       callFloatFunction<math::TanhOp, std::tanh>},
      {"tilec.sqrt", "x, /, *, rounding_mode=None, flush_to_zero=False",
       callFloatFunction<math::SqrtOp, std::sqrt>},
      {"tilec.rsqrt", "x, /, *, flush_to_zero=False",
       callFloatFunction<math::RsqrtOp, foldRsqrt>}};
  return Rows;
}

} // namespace tilec::frontend
