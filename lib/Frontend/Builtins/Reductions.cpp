// Reductions and scans.

#include "Builtins/Combiners.h"

#include "Builtins/Rounding.h"
#include "Values/Arithmetic.h"

using llvm::ArrayRef;

namespace tilec::frontend {

static FailureOr<Tile> getSource(Call &call) {
  Tile x = TRY(call.getTile("x"));
  TRY(checkArithmetic(call.b, x.dtype));
  return call.b.convert(x, x.dtype == DType::Bool ? DType::Int32 : x.dtype);
}

static FailureOr<Shape> getReducedAxes(Call &call, size_t rank) {
  if (call.isNone("axis"))
    return llvm::to_vector<4>(llvm::seq<int64_t>(rank));
  return call.getAxes("axis", rank);
}

static FailureOr<Value> dropAxes(Call &call, const Tile &reduced,
                                 ShapeRef axes) {
  if (TRY(call.getBool("keepdims")))
    return Value(reduced);
  Shape shape;
  for (auto [axis, extent] : llvm::enumerate(reduced.getShape()))
    if (!llvm::is_contained(axes, static_cast<int64_t>(axis)))
      shape.push_back(extent);
  return Value(call.b.reshape(reduced, shape));
}

template <Operator Op>
static FailureOr<Value> callReduction(Call &call) {
  Builder &b = call.b;
  Tile x = TRY(getSource(call));
  Shape axes = TRY(getReducedAxes(call, x.getRank()));
  FloatMode mode = TRY(getFloatMode(call));
  auto combine = [&](ArrayRef<Tile> left,
                     ArrayRef<Tile> right) -> FailureOr<Tiles> {
    return Tiles{TRY(buildArithmetic(b, Op, left[0], right[0], mode))};
  };
  return dropAxes(call, TRY(buildReduction(b, x, axes, combine)).front(), axes);
}

template <Operator Op>
static FailureOr<Value> callCumulative(Call &call) {
  Builder &b = call.b;
  Tile x = TRY(getSource(call));
  int64_t axis = TRY(call.getAxis("axis", x.getRank()));
  bool isReversed = TRY(call.getBool("reverse"));
  FloatMode mode = TRY(getFloatMode(call));
  auto combine = [&](ArrayRef<Tile> left,
                     ArrayRef<Tile> right) -> FailureOr<Tiles> {
    return Tiles{TRY(buildArithmetic(b, Op, left[0], right[0], mode))};
  };
  Tile identity = Tile::getConstant(Op == Operator::Add ? -0.0 : 1.0, x.dtype);
  return Value(
      TRY(buildScan(b, x, axis, identity, isReversed, combine)).front());
}

/// Whether `x` is strictly better than `y`, with NaN as the best or the worst.
static FailureOr<Tile> buildBeats(Builder &b, Operator order, bool nanWins,
                                  const Tile &x, const Tile &y) {
  Tile beats = TRY(buildBinary(b, order, x, y));
  if (!isFloat(x.dtype))
    return beats;
  const Tile &mustBeNaN = nanWins ? x : y, &mustBeNumber = nanWins ? y : x;
  Tile isNaN = TRY(buildBinary(b, Operator::Ne, mustBeNaN, mustBeNaN));
  Tile isNumber = TRY(buildBinary(b, Operator::Eq, mustBeNumber, mustBeNumber));
  return buildBinary(b, Operator::BitOr, beats,
                     TRY(buildBinary(b, Operator::BitAnd, isNaN, isNumber)));
}

/// Each element's position along `axes`, counted in row-major order.
static Tile buildPositions(Builder &b, ShapeRef shape, ShapeRef axes) {
  Shape along(shape.size(), 1);
  for (int64_t axis : axes)
    along[axis] = shape[axis];
  mlir::Value iota = b.create<tile::IotaOp>(
      b.getType(DType::Int32, mlir::ShapedType::getNumElements(along)));
  return b.broadcast(b.reshape(Tile::get(iota, DType::Int32), along), shape);
}

template <Operator Order>
static FailureOr<Value> callArgExtreme(Call &call) {
  Builder &b = call.b;
  Tile x = TRY(getSource(call));
  if (!call.isNone("axis"))
    TRY(call.getInteger("axis"));
  Shape axes = TRY(getReducedAxes(call, x.getRank()));
  bool nanWins = TRY(call.getBool("propagate_nan"));

  // The earlier element wins, unless the later one beats it.
  auto combine = [&](ArrayRef<Tile> left,
                     ArrayRef<Tile> right) -> FailureOr<Tiles> {
    Tile isEarlier = TRY(buildBinary(b, Operator::Lt, left[1], right[1]));
    Tile wins = TRY(buildBeats(b, Order, nanWins, left[0], right[0]));
    Tile loses = TRY(buildBeats(b, Order, nanWins, right[0], left[0]));
    Tile holds = TRY(buildUnary(b, Operator::Not, loses));
    Tile takesLeft = TRY(buildSelect(b, isEarlier, holds, wins));
    return Tiles{TRY(buildSelect(b, takesLeft, left[0], right[0])),
                 TRY(buildSelect(b, takesLeft, left[1], right[1]))};
  };
  Tile positions = buildPositions(b, x.getShape(), axes);
  return dropAxes(
      call, TRY(buildReduction(b, {x, positions}, axes, combine)).back(), axes);
}

ArrayRef<Builtin> getReductionBuiltins() {
  static constexpr llvm::StringLiteral
      rounded = "x, /, axis=None, *, keepdims=False, rounding_mode=None, "
                "flush_to_zero=False",
      extreme = "x, /, axis=None, *, keepdims=False, flush_to_zero=False, "
                "propagate_nan=False",
      cumulative = "x, /, axis=0, *, reverse=False, rounding_mode=None, "
                   "flush_to_zero=False",
      position = "x, /, axis=None, *, keepdims=False, propagate_nan=False";
  static constexpr Builtin rows[] = {
      {"tilec.sum", rounded, callReduction<Operator::Add>},
      {"tilec.prod", rounded, callReduction<Operator::Mul>},
      {"tilec.max", extreme, callReduction<Operator::Max>},
      {"tilec.min", extreme, callReduction<Operator::Min>},
      {"tilec.cumsum", cumulative, callCumulative<Operator::Add>},
      {"tilec.cumprod", cumulative, callCumulative<Operator::Mul>},
      {"tilec.argmax", position, callArgExtreme<Operator::Gt>},
      {"tilec.argmin", position, callArgExtreme<Operator::Lt>}};
  return rows;
}

} // namespace tilec::frontend
