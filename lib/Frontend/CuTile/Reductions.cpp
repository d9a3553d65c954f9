// Reductions and scans.

#include "CuTile/CuTile.h"

#include "Builtins/Combiners.h"
#include "CuTile/Rounding.h"
#include "Values/Arithmetic.h"

using llvm::ArrayRef;

namespace tilec::frontend {

static FailureOr<Tile> getSource(Call &call) {
  Tile x = TRY(call.getTile("x"));
  TRY(checkArithmetic(call.b, x.dtype));
  return call.b.convert(x, x.dtype == DType::Bool ? DType::Int32 : x.dtype);
}

/// What `op` accumulates `dtype` in. A long sum of 16-bit floats would stop
/// growing once each term is less than half of its last place.
static DType getWorkingDType(Operator op, DType dtype, const FloatMode &mode) {
  bool isHalf = dtype == DType::Float16 || dtype == DType::BFloat16;
  bool rounds = op == Operator::Add || op == Operator::Mul;
  return isHalf && rounds && !mode.rounding && !mode.flushesToZero
             ? DType::Float32
             : dtype;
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
  Tile wide = TRY(b.convert(x, getWorkingDType(Op, x.dtype, mode)));
  Tile reduced = TRY(buildReduction(b, wide, axes, combine)).front();
  return dropAxes(call, TRY(b.convert(reduced, x.dtype)), axes);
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
  Tile wide = TRY(b.convert(x, getWorkingDType(Op, x.dtype, mode)));
  Tile identity =
      Tile::getConstant(Op == Operator::Add ? -0.0 : 1.0, wide.dtype);
  return b.convert(
      TRY(buildScan(b, wide, axis, identity, isReversed, combine)).front(),
      x.dtype);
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

namespace {
/// A call of `ct.reduce` or `ct.scan`, whose function is the kernel's own.
struct CustomCall {
  /// Checks the arguments, and brings the sources to one shape.
  static FailureOr<CustomCall> read(Call &call);

  /// The Combiner.
  FailureOr<Tiles> operator()(ArrayRef<Tile> left, ArrayRef<Tile> right) const;

  /// A tuple if `x` is one.
  FailureOr<Value> pack(ArrayRef<Value> results) const {
    return isTuple() ? call.b.makeTuple(results) : results.front();
  }
  bool isTuple() const { return call.get("x").as(Compound::Tuple); }

  Call &call;
  Tiles sources;
  Tiles identities;
  int64_t axis = 0;
};
} // namespace

FailureOr<CustomCall> CustomCall::read(Call &call) {
  Builder &b = call.b;
  CustomCall custom{call};
  ArrayRef<Value> sources = call.getItems("x");
  ArrayRef<Value> identities = call.getItems("identity");
  if (sources.empty())
    return call.reject("x", "one tile or more");
  if (identities.size() != sources.size())
    return call.reject("identity", "one constant for each tile");
  Shape shape;
  for (auto [index, source, identity] : llvm::enumerate(sources, identities)) {
    const auto *tile = source.as<Tile>();
    if (!tile)
      return call.reject("x", "a tile", index);
    if (!identity.is<Tile>() || !isConstant(identity))
      return call.reject("identity", "a constant number", index);
    TRY(checkArithmetic(b, tile->dtype));
    shape = TRY(b.getCommonShape(shape, tile->getShape()));
    custom.identities.push_back(
        TRY(b.convert(*identity.as<Tile>(), tile->dtype)));
  }
  custom.axis = TRY(call.getAxis("axis", shape.size()));
  for (const Value &source : sources)
    custom.sources.push_back(b.broadcast(*source.as<Tile>(), shape));
  return custom;
}

FailureOr<Tiles> CustomCall::operator()(ArrayRef<Tile> left,
                                        ArrayRef<Tile> right) const {
  Builder &b = call.b;
  Values operands(left.begin(), left.end());
  llvm::append_range(operands, right);
  auto place = call.at("func");
  Value result = TRY(b.invoke(call.get("func"), operands));
  const Compound *tuple = isTuple() ? result.as(Compound::Tuple) : nullptr;
  ArrayRef<Value> items = tuple ? tuple->items : ArrayRef(result);
  auto isScalar = [](const Value &item) {
    return item.is<Tile>() && item.as<Tile>()->getRank() == 0;
  };
  if (items.size() != left.size() || !llvm::all_of(items, isScalar))
    return b.fail(ErrorKind::Type,
                  "the function must return a scalar for each tile that {0}() "
                  "is given, not {1}",
                  call.callee, result);
  Tiles combined;
  for (auto [item, operand] : llvm::zip(items, left))
    combined.push_back(TRY(b.convertImplicitly(*item.as<Tile>(), operand.dtype,
                                               "the function's result")));
  return combined;
}

static FailureOr<Value> callReduce(Call &call) {
  CustomCall custom = TRY(CustomCall::read(call));
  Values results;
  for (const Tile &reduced :
       TRY(buildReduction(call.b, custom.sources, {custom.axis}, custom)))
    results.push_back(TRY(dropAxes(call, reduced, custom.axis)));
  return custom.pack(results);
}

static FailureOr<Value> callScan(Call &call) {
  CustomCall custom = TRY(CustomCall::read(call));
  bool isReversed = TRY(call.getBool("reverse"));
  Tiles results = TRY(buildScan(call.b, custom.sources, custom.axis,
                                custom.identities, isReversed, custom));
  return custom.pack(Values(results.begin(), results.end()));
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
      {"tilec.reduce", "x, /, axis, func, identity, *, keepdims=False",
       callReduce},
      {"tilec.scan", "x, /, axis, func, identity, *, reverse=False", callScan},
      {"tilec.argmax", position, callArgExtreme<Operator::Gt>},
      {"tilec.argmin", position, callArgExtreme<Operator::Lt>}};
  return rows;
}

} // namespace tilec::frontend
