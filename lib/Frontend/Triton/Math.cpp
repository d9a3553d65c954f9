// `tl.math`. On a GPU it takes the approximations that Triton does.

#include "Triton/Math.h"

#include "Triton/Arithmetic.h"
#include "Values/Arithmetic.h"
#include "Values/Conversions.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/StringSwitch.h"

using llvm::ArrayRef;
using llvm::StringRef;

namespace tilec::frontend::triton {

using enum Operator;

FailureOr<Tiles> getFloats(Call &call) {
  Builder &b = call.b;
  Tiles operands;
  std::optional<Tile> widest;
  for (size_t index : llvm::seq(call.size())) {
    Tile x = operands.emplace_back(TRY(call.getTile(call.nameOf(index))));
    // Stands for the dtype, so that promoting it costs no IR.
    Tile sample = x.isLoose ? x : Tile::getConstant(false, x.dtype);
    if (!isFloat(x.dtype) || isRestricted(x.dtype))
      sample = x.isLoose ? Tile::getLoose(0.0)
                         : Tile::getConstant(false, DType::Float32);
    widest = widest && !(widest->isLoose && sample.isLoose)
                 ? TRY(promote(b, Add, *widest, sample)).first
                 : sample;
  }
  DType dtype = toTensor(*widest).dtype;
  for (Tile &operand : operands)
    operand = convert(b, operand, dtype);
  return operands;
}

Value getRoundingMode(StringRef mode) {
  return Named{llvm::StringSwitch<StringRef>(mode)
                   .Case("rz", "tilec.RoundingMode.RZ")
                   .Cases({"rd", "rm"}, "tilec.RoundingMode.RM")
                   .Cases({"ru", "rp"}, "tilec.RoundingMode.RP")
                   .Default("tilec.RoundingMode.RN")};
}

FailureOr<Tile> approximate(Builder &b, StringRef name, const Tile &x) {
  Arguments arguments = {{x}};
  bool isExponential = name == "exp" || name == "exp2";
  if (x.dtype == DType::Float32 && !x.isConstant() &&
      (isNVIDIA(b) || (isAMD(b) && isExponential))) {
    if (name == "exp" || name == "sqrt")
      arguments.push_back(
          {Named{"tilec.RoundingMode.APPROX"}, "rounding_mode"});
    if (name == "exp2" || name == "sqrt" || name == "rsqrt")
      arguments.push_back({Tile::getLoose(true), "flush_to_zero"});
  }
  return callShared(b, name, arguments);
}

FailureOr<Tile> buildFma(Builder &b, ArrayRef<Tile> operands) {
  Shape shape;
  for (const Tile &operand : operands)
    shape = TRY(b.getCommonShape(shape, operand.getShape()));
  auto inputs = llvm::map_to_vector<3>(
      operands, [&](const Tile &each) { return b.materialize(each, shape); });
  return Tile::get(b.create<mlir::math::FmaOp>(inputs[0], inputs[1], inputs[2]),
                   operands[0].dtype);
}

FailureOr<Tile> buildUnfused(Builder &b, Operator op, const Tile &x,
                             const Tile &y, StringRef mode) {
  if (mode != "rn" || op == TrueDiv)
    return callShared(b,
                      op == Add   ? "add"
                      : op == Sub ? "sub"
                      : op == Mul ? "mul"
                                  : "truediv",
                      {{x}, {y}, {getRoundingMode(mode), "rounding_mode"}});
  // As a multiply-add with a neutral operand, which nothing else can join.
  if (op == Mul)
    return buildFma(b, {x, y, Tile::getConstant(-0.0, x.dtype)});
  return buildFma(b,
                  {y, Tile::getConstant(op == Add ? 1.0 : -1.0, x.dtype), x});
}

static FailureOr<Value> callFunction(Call &call) {
  return approximate(call.b, call.callee, TRY(getFloats(call)).front());
}

static FailureOr<Value> callSqrtRounded(Call &call) {
  return callShared(call.b, "sqrt", {{TRY(getFloats(call)).front()}});
}

static FailureOr<Value> callDivRounded(Call &call) {
  Tiles operands = TRY(getFloats(call));
  return buildUnfused(call.b, TrueDiv, operands[0], operands[1], "rn");
}

static FailureOr<Value> callDivide(Call &call) {
  Tile x = TRY(getTensor(call, "x")), y = TRY(getTensor(call, "y"));
  if (!isFloat(x.dtype) || !isFloat(y.dtype))
    return call.reject(isFloat(x.dtype) ? "y" : "x", "floats");
  if (!TRY(getFlag(call, "ieee_rounding")))
    return compute(call.b, TrueDiv, x, y);
  auto [top, bottom] = TRY(promote(call.b, TrueDiv, x, y));
  return buildUnfused(call.b, TrueDiv, top, bottom, "rn");
}

static FailureOr<Value> callAbs(Call &call) {
  Builder &b = call.b;
  Tile x = TRY(getTensor(call, "x"));
  if (!isRestricted(x.dtype))
    return x.dtype == DType::Bool ? x : callShared(b, "abs", {{x}});
  // With no negative zero, the sign bit alone is NaN.
  Tile bits = buildBitcast(b, x, DType::UInt8);
  Tile size = TRY(buildBinary(b, BitAnd, bits, Tile::getLoose(Integer(0x7f))));
  if (x.dtype == DType::Float8E4M3FNUZ || x.dtype == DType::Float8E5M2FNUZ)
    size = TRY(buildSelect(b, size, size, bits));
  return Value(buildBitcast(b, size, x.dtype));
}

static FailureOr<Value> callMultiplyHigh(Call &call) {
  Tile first = TRY(getTensor(call, "x")), second = TRY(getTensor(call, "y"));
  auto [x, y] = TRY(promote(call.b, Mul, first, second));
  if (!isInteger(x.dtype) || getBitWidth(x.dtype) < 32)
    return call.reject("x", "integers of 32 or 64 bits");
  return multiplyHigh(call.b, x, y);
}

ArrayRef<Builtin> getMathBuiltins() {
  static constexpr Builtin rows[] = {
      {TL("exp"), "x", callFunction},
      {TL("exp2"), "x", callFunction},
      {TL("log"), "x", callFunction},
      {TL("log2"), "x", callFunction},
      {TL("sin"), "x", callFunction},
      {TL("cos"), "x", callFunction},
      {TL("sqrt"), "x", callFunction},
      {TL("rsqrt"), "x", callFunction},
      {TL("erf"), "x", callFunction},
      {TL("floor"), "x", callFunction},
      {TL("ceil"), "x", callFunction},
      {TL("sqrt_rn"), "x", callSqrtRounded},
      {TL("div_rn"), "x, y", callDivRounded},
      {TL("fdiv"), "x, y, ieee_rounding=False", callDivide},
      {TL("fma"), "x, y, z",
       [](Call &call) -> FailureOr<Value> {
         return buildFma(call.b, TRY(getFloats(call)));
       }},
      {TL("abs"), "x", callAbs},
      {TL("umulhi"), "x, y", callMultiplyHigh}};
  return rows;
}

} // namespace tilec::frontend::triton
