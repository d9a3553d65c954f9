// Reductions and matrix products.

#include "Builtins/Builtins.h"

#include "Builtins/Rounding.h"
#include "Values/Arithmetic.h"
#include "tilec/Dialect/Tile/Ops.h"

using llvm::ArrayRef;

namespace tilec::frontend {

using Tiles = llvm::SmallVector<Tile, 2>;
using Combiner =
    llvm::function_ref<FailureOr<Tiles>(ArrayRef<Tile>, ArrayRef<Tile>)>;

/// Reduces tiles of one shape together, and leaves `axes` with an extent of 1.
static FailureOr<Tiles> reduce(Builder &b, ArrayRef<Tile> sources, Shape axes,
                               Combiner combine) {
  Shape shape(sources.front().getShape());
  llvm::erase_if(axes, [&](int64_t axis) { return shape[axis] == 1; });
  if (axes.empty())
    return Tiles(sources);
  llvm::sort(axes);
  for (int64_t axis : axes)
    shape[axis] = 1;

  llvm::SmallVector<mlir::Value> operands, yielded;
  llvm::SmallVector<mlir::Type> types;
  for (const Tile &source : sources) {
    operands.push_back(source.ir);
    types.push_back(b.getType(source.dtype, shape));
  }
  auto op = b.create<tile::ReduceOp>(types, operands, axes);

  mlir::OpBuilder::InsertionGuard guard(b.ops);
  mlir::Block *body = b.ops.createBlock(&op.getCombiner());
  Tiles left, right, results;
  for (Tiles *side : {&left, &right})
    for (const Tile &source : sources)
      side->push_back(
          Tile::get(body->addArgument(b.getType(source.dtype), b.getLoc()),
                    source.dtype));
  for (const Tile &combined : TRY(combine(left, right))) {
    results.push_back(Tile::get(op.getResult(results.size()), combined.dtype));
    yielded.push_back(b.materialize(combined));
  }
  b.create<tile::YieldOp>(yielded);
  return results;
}

static FailureOr<Tile> getSource(Call &call) {
  Tile x = TRY(call.getTile("x"));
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
  return dropAxes(call, TRY(reduce(b, x, axes, combine)).front(), axes);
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
  return dropAxes(call, TRY(reduce(b, {x, positions}, axes, combine)).back(),
                  axes);
}

ArrayRef<Builtin> getReductionBuiltins() {
  static constexpr llvm::StringLiteral
      rounded = "x, /, axis=None, *, keepdims=False, rounding_mode=None, "
                "flush_to_zero=False",
      extreme = "x, /, axis=None, *, keepdims=False, flush_to_zero=False, "
                "propagate_nan=False",
      position = "x, /, axis=None, *, keepdims=False, propagate_nan=False";
  static constexpr Builtin rows[] = {
      {"tilec.sum", rounded, callReduction<Operator::Add>},
      {"tilec.prod", rounded, callReduction<Operator::Mul>},
      {"tilec.max", extreme, callReduction<Operator::Max>},
      {"tilec.min", extreme, callReduction<Operator::Min>},
      {"tilec.argmax", position, callArgExtreme<Operator::Gt>},
      {"tilec.argmin", position, callArgExtreme<Operator::Lt>}};
  return rows;
}

} // namespace tilec::frontend
