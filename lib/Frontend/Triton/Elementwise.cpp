// Conversions, selection, and the operators by name.

#include "Triton/Arithmetic.h"
#include "Triton/Pointers.h"
#include "Triton/Types.h"
#include "Values/Arithmetic.h"
#include "Values/Conversions.h"

using llvm::StringRef;

namespace tilec::frontend::triton {

using enum Operator;

static FailureOr<Value> callCast(Call &call) {
  Builder &b = call.b;
  const Value &input = call.get(call.nameOf(0));
  Value type = getElementType(call.get("dtype"));
  StringRef rounding = TRY(getChoice(call, "fp_downcast_rounding", "rtne rtz"));
  const auto *dtype = type.as<DType>();
  if (!input.is<Tile>() || !dtype)
    return castValue(b, input, type);

  Tile x = toTensor(*input.as<Tile>());
  if (x.dtype == *dtype)
    return Value(x);
  if (TRY(getFlag(call, "bitcast"))) {
    if (x.dtype == DType::Bool || *dtype == DType::Bool ||
        getBitWidth(x.dtype) != getBitWidth(*dtype))
      return b.fail(ErrorKind::Type,
                    "a bitcast needs dtypes of one width, not {0} and {1}",
                    x.dtype, *dtype);
    return Value(buildBitcast(b, x, *dtype));
  }
  bool narrows = isFloat(x.dtype) && isFloat(*dtype) &&
                 getBitWidth(*dtype) < getBitWidth(x.dtype);
  if (!rounding.empty() && !narrows)
    return call.reject("fp_downcast_rounding",
                       "None, except from a float to a narrower one,");
  if (rounding != "rtz")
    return Value(convert(b, x, *dtype));
  if (!isRestricted(*dtype))
    return buildFloatConversion(b, x, *dtype, tile::Rounding::Zero);
  return callLibrary(b, "truncate_to_byte", {x, *dtype});
}

static FailureOr<Value> callToTensor(Call &call) {
  return rearrange(call, "x", [](const Tile &tile) { return tile; });
}

static FailureOr<Value> callWhere(Call &call) {
  Builder &b = call.b;
  Tile condition = convert(b, TRY(getTensor(call, "condition")), DType::Bool);
  if (std::optional<Pointer> first = Pointer::get(call.get("x")))
    return TRY(selectPointers(b, condition, *first,
                              TRY(Pointer::get(call, "y"))))
        .pack(b);
  Tile first = TRY(call.getTile("x")), second = TRY(call.getTile("y"));
  auto [x, y] = TRY(promote(b, Add, first, second));
  return buildSelect(b, condition, x, y);
}

template <Operator Op>
static FailureOr<Value> callOperator(Call &call) {
  const Value &x = call.get(call.nameOf(0)), &y = call.get(call.nameOf(1));
  if (x.is<Tile>() && y.is<Tile>() && x.as<Tile>()->isLoose &&
      y.as<Tile>()->isLoose)
    return compute(call.b, Op, toTensor(*x.as<Tile>()),
                   toTensor(*y.as<Tile>()));
  return applyOperator(call.b, Op, x, y);
}

static FailureOr<bool> propagatesNaN(Call &call) {
  return TRY(call.getMember("propagate_nan", "PropagateNan")) == "ALL";
}

template <Operator Op>
static FailureOr<Value> callExtreme(Call &call) {
  Tile x = TRY(call.getTile("x")), y = TRY(call.getTile("y"));
  return computeExtreme(call.b, Op, x, y, TRY(propagatesNaN(call)));
}

static FailureOr<Value> callClamp(Call &call) {
  Tile x = TRY(call.getTile("x"));
  bool propagates = TRY(propagatesNaN(call));
  x = TRY(computeExtreme(call.b, Max, x, TRY(call.getTile("min")), propagates));
  return computeExtreme(call.b, Min, x, TRY(call.getTile("max")), propagates);
}

static FailureOr<Value> callCeilDiv(Call &call) {
  Builder &b = call.b;
  Tile x = TRY(call.getTile(call.nameOf(0)));
  Tile divisor = TRY(call.getTile(call.nameOf(1)));
  Tile less = TRY(compute(b, Sub, divisor, Tile::getLoose(Integer(1))));
  Tile quotient =
      TRY(compute(b, FloorDiv, TRY(compute(b, Add, x, less)), divisor));
  // `triton.cdiv` is Python's, and so gives a constant for constants.
  return Value(call.has("div") ? toTensor(quotient) : quotient);
}

static FailureOr<Value> callNextPowerOfTwo(Call &call) {
  int64_t n = TRY(call.getInteger("n"));
  return makeInteger(n <= 0 ? 0 : llvm::PowerOf2Ceil(n));
}

/// Numbers the cells of a grid so that groups of rows are taken by columns.
static FailureOr<Value> callSwizzle(Call &call) {
  Builder &b = call.b;
  Tile row = TRY(call.getTile("i")), column = TRY(call.getTile("j"));
  Tile rows = TRY(call.getTile("size_i")),
       columns = TRY(call.getTile("size_j"));
  Tile height = TRY(call.getTile("size_g"));
  Tile cell = toTensor(
      TRY(compute(b, Add, TRY(compute(b, Mul, row, columns)), column)));
  Tile cells = TRY(compute(b, Mul, height, columns));
  Tile top =
      TRY(compute(b, Mul, TRY(compute(b, FloorDiv, cell, cells)), height));
  height = TRY(computeExtreme(b, Min, TRY(compute(b, Sub, rows, top)), height));
  cell = TRY(compute(b, Mod, cell, cells));
  return b.makeTuple(
      {TRY(compute(b, Add, top, TRY(compute(b, Mod, cell, height)))),
       TRY(compute(b, FloorDiv, cell, height))});
}

llvm::ArrayRef<Builtin> getElementwiseBuiltins() {
  static constexpr StringRef checked = "x, y, sanitize_overflow=True";
  static constexpr StringRef extreme = "x, y, propagate_nan=PropagateNan.NONE";
  static constexpr Builtin rows[] = {
      {TL("cast"), "input, dtype, fp_downcast_rounding=None, bitcast=False",
       callCast},
      {TL("tensor.to"), "self, dtype, fp_downcast_rounding=None, bitcast=False",
       callCast},
      {TL("to_tensor"), "x", callToTensor},
      {TL("where"), "condition, x, y", callWhere},
      {TL("add"), checked, callOperator<Add>},
      {TL("sub"), checked, callOperator<Sub>},
      {TL("mul"), checked, callOperator<Mul>},
      {TL("tensor.logical_and"), "self, other", callOperator<And>},
      {TL("tensor.logical_or"), "self, other", callOperator<Or>},
      {TL("minimum"), extreme, callExtreme<Min>},
      {TL("maximum"), extreme, callExtreme<Max>},
      {TL("clamp"), "x, min, max, propagate_nan=PropagateNan.NONE", callClamp},
      {TL("cdiv"), "x, div", callCeilDiv},
      {"triton.cdiv", "x, y", callCeilDiv, true},
      {"triton.next_power_of_2", "n", callNextPowerOfTwo, true},
      {TL("swizzle2d"), "i, j, size_i, size_j, size_g", callSwizzle}};
  return rows;
}

} // namespace tilec::frontend::triton
