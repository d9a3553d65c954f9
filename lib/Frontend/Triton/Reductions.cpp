// Reductions, scans and sorting, with Triton's dtypes.

#include "Triton/Reductions.h"
#include "Builtins/Combiners.h"
#include "Triton/Arithmetic.h"
#include "Triton/Math.h"

using llvm::ArrayRef;
using llvm::StringRef;

namespace tilec::frontend::triton {

using enum Operator;

FailureOr<Shape> getReducedAxes(Call &call, StringRef name, size_t rank) {
  if (call.isNone(name))
    return llvm::to_vector<4>(llvm::seq<int64_t>(rank));
  return Shape{TRY(call.getAxis(name, rank))};
}

FailureOr<Tile> dropAxes(Call &call, const Tile &reduced, ShapeRef axes) {
  if (TRY(getFlag(call, "keep_dims")))
    return reduced;
  Shape shape;
  for (auto [axis, extent] : llvm::enumerate(reduced.getShape()))
    if (!llvm::is_contained(axes, int64_t(axis)))
      shape.push_back(extent);
  return call.b.reshape(reduced, shape);
}

/// Floats of under 32 bits are combined in float32, and rounded once.
static Tile widenFloat(Builder &b, const Tile &x) {
  return isFloat(x.dtype) && getBitWidth(x.dtype) < 32
             ? convert(b, x, DType::Float32)
             : x;
}

static auto combineBy(Builder &b, Operator op) {
  return
      [&b, op](ArrayRef<Tile> left, ArrayRef<Tile> right) -> FailureOr<Tiles> {
        return Tiles{TRY(compute(b, op, left[0], right[0]))};
      };
}

static FailureOr<Tile> reduce(Call &call, Operator op, const Tile &x,
                              ShapeRef axes) {
  Builder &b = call.b;
  Tile reduced =
      TRY(buildReduction(b, widenFloat(b, x), Shape(axes), combineBy(b, op)))
          .front();
  return dropAxes(call, convert(b, reduced, x.dtype), axes);
}

/// `x` in the argument `dtype`, or else with narrow integers widened.
static FailureOr<Tile> getSummand(Call &call, const Tile &x) {
  if (!call.isNone("dtype"))
    return convert(call.b, x, TRY(call.getDType("dtype")));
  if (isFloat(x.dtype) || getBitWidth(x.dtype) >= 32)
    return x;
  return convert(call.b, x, getIntegerDType(32, isSignedInteger(x.dtype)));
}

template <Operator Op>
static FailureOr<Value> callReduction(Call &call) {
  Tile x = TRY(getTensor(call, "input"));
  if (Op == Add)
    x = TRY(getSummand(call, x));
  else if (isFloat(x.dtype))
    return call.reject("input", "integers");
  return reduce(call, Op, x, TRY(getReducedAxes(call, "axis", x.getRank())));
}

/// In 32 bits or more.
static Tile widenForOrder(Builder &b, const Tile &x) {
  if (getBitWidth(x.dtype) >= 32)
    return x;
  return convert(b, x, isFloat(x.dtype) ? DType::Float32 : DType::Int32);
}

template <Operator Op>
static FailureOr<Value> callPosition(Call &call) {
  Tile x = widenForOrder(call.b, TRY(getTensor(call, "input")));
  Shape axes = TRY(getReducedAxes(call, "axis", x.getRank()));
  Tile positions = TRY(callShared(
      call.b, Op == Min ? "argmin" : "argmax",
      {{x}, {call.get("axis")}, {Tile::getLoose(true), "keepdims"}}));
  return dropAxes(call, positions, axes);
}

template <Operator Op>
static FailureOr<Value> callExtreme(Call &call) {
  Builder &b = call.b;
  Tile x = widenBFloat(b, TRY(getTensor(call, "input")));
  Shape axes = TRY(getReducedAxes(call, "axis", x.getRank()));
  Tile extreme = TRY(reduce(call, Op, widenForOrder(b, x), axes));
  if (!TRY(getFlag(call, "return_indices")))
    return Value(extreme);
  return b.makeTuple(
      {convert(b, extreme, x.dtype), TRY(callPosition<Op>(call))});
}

template <Operator Op>
static FailureOr<Value> callCumulative(Call &call) {
  Builder &b = call.b;
  Tile x = widenBFloat(b, TRY(getTensor(call, "input")));
  if (Op == Add)
    x = TRY(getSummand(call, x));
  int64_t axis = TRY(call.getAxis("axis", x.getRank()));
  Tile wide = widenFloat(b, x);
  Tile identity = Tile::getConstant(Op == Add ? -0.0 : 1.0, wide.dtype);
  Tiles results =
      TRY(buildScan(b, wide, axis, identity, TRY(getFlag(call, "reverse")),
                    combineBy(b, Op)));
  return Value(convert(b, results.front(), x.dtype));
}

static FailureOr<Value> callSigmoid(Call &call) {
  Builder &b = call.b;
  Tile x = widenFloat(b, TRY(getFloats(call)).front());
  Tile one = Tile::getLoose(Integer(1));
  Tile decay = TRY(approximate(b, "exp", TRY(computeUnary(b, Neg, x))));
  return compute(b, TrueDiv, one, TRY(compute(b, Add, one, decay)));
}

static FailureOr<Value> callSoftmax(Call &call) {
  Builder &b = call.b;
  Tile x = widenForOrder(b, TRY(getTensor(call, "x")));
  if (!isFloat(x.dtype) || x.getRank() == 0)
    return call.reject("x", "a tile of floats");
  int64_t axis = call.isNone("dim") ? 0 : TRY(call.getAxis("dim", x.getRank()));
  Tile shifted = TRY(compute(b, Sub, x, TRY(reduce(call, Max, x, axis))));
  Tile weights = TRY(approximate(b, "exp", shifted));
  return callBuiltin(b, TL("fdiv"),
                     {{weights},
                      {TRY(reduce(call, Add, weights, axis))},
                      {call.get("ieee_rounding")}});
}

static FailureOr<Value> callSort(Call &call) {
  Builder &b = call.b;
  Tile x = TRY(getTensor(call, "x"));
  Value axis = call.isNone("dim") ? makeInteger(-1) : call.get("dim");
  Tile keys = isRestricted(x.dtype) ? convert(b, x, DType::Float16) : x;
  Value descends = Tile::getLoose(TRY(getFlag(call, "descending")));
  Tile sorted = TRY(
      call.has("k")
          ? callShared(b, "topk",
                       {{keys}, {call.get("k")}, {axis}, {descends, "largest"}})
          : callShared(b, "sort", {{keys}, {axis}, {descends, "descending"}}));
  return Value(convert(b, sorted, x.dtype));
}

static FailureOr<Value> callHistogram(Call &call) {
  Builder &b = call.b;
  Tile x = TRY(getTensor(call, "input"));
  if (x.getRank() != 1 || !isInteger(x.dtype))
    return call.reject("input", "an integer tile of rank 1");
  TRY(call.getInteger("num_bins"));
  int64_t bins = TRY(call.getShape("num_bins")).front();
  std::optional<Tile> mask = TRY(getMask(call, x.getShape()));
  return callLibrary(
      b, "histogram",
      {x, makeInteger(bins), mask.value_or(Tile::getLoose(true))});
}

ArrayRef<Builtin> getReductionBuiltins() {
  static constexpr StringRef plain = "input, axis=None, keep_dims=False";
  static constexpr StringRef extreme =
      "input, axis=None, return_indices=False, "
      "return_indices_tie_break_left=True, keep_dims=False";
  static constexpr StringRef position =
      "input, axis, tie_break_left=True, keep_dims=False";
  static constexpr StringRef sorted = "x, dim=None, descending=False";
  static constexpr Builtin rows[] = {
      {TL("sum"), "input, axis=None, keep_dims=False, dtype=None",
       callReduction<Add>},
      {TL("xor_sum"), plain, callReduction<BitXor>},
      {TL("reduce_or"), plain, callReduction<BitOr>},
      {TL("min"), extreme, callExtreme<Min>},
      {TL("max"), extreme, callExtreme<Max>},
      {TL("argmin"), position, callPosition<Min>},
      {TL("argmax"), position, callPosition<Max>},
      {TL("cumsum"), "input, axis=0, reverse=False, dtype=None",
       callCumulative<Add>},
      {TL("cumprod"), "input, axis=0, reverse=False", callCumulative<Mul>},
      {TL("sigmoid"), "x", callSigmoid},
      {TL("softmax"), "x, dim=None, keep_dims=False, ieee_rounding=False",
       callSoftmax},
      {TL("sort"), sorted, callSort},
      {TL("bitonic_merge"), sorted, callSort},
      {TL("topk"), "x, k, dim=None, descending=True", callSort},
      {TL("histogram"), "input, num_bins, mask=None", callHistogram}};
  return rows;
}

} // namespace tilec::frontend::triton
