// Making tiles, changing their shapes, and putting them together.

#include "Triton/Arithmetic.h"
#include "Triton/Pointers.h"
#include "Triton/Types.h"
#include "Values/Arithmetic.h"
#include "Values/Fold.h"

using llvm::StringRef;

namespace tilec::frontend::triton {

static int64_t countElements(ShapeRef shape) {
  return mlir::ShapedType::getNumElements(shape);
}

static LogicalResult checkShape(Call &call, ShapeRef shape) {
  Parameter parameter{Parameter::Ordinary, {}, "shape"};
  return Call(call.b, call.callee, parameter, {{TRY(call.b.makeShape(shape))}})
      .getShape("shape");
}

static FailureOr<Value> callArange(Call &call) {
  int64_t start = TRY(call.getInteger("start"));
  int64_t end = TRY(call.getInteger("end"));
  if (!fits(start, DType::Int32) || !fits(Integer(end) - 1, DType::Int32))
    return call.b.fail(ErrorKind::Value, "arange() counts in int32");
  auto place = call.at("end");
  TRY(checkShape(call, end - start));
  Tile numbers = Tile::get(
      call.b.create<tile::IotaOp>(call.b.getType(DType::Int32, end - start)),
      DType::Int32);
  return start == 0 ? numbers
                    : buildBinary(call.b, Operator::Add, numbers,
                                  Tile::getLoose(Integer(start)));
}

static FailureOr<Value> fill(Builder &b, const Tile &scalar, const Value &type,
                             ShapeRef shape) {
  if (const auto *dtype = type.as<DType>())
    return Value(b.broadcast(convert(b, scalar, *dtype), shape));
  return castValue(b, b.broadcast(toTensor(scalar), shape), type);
}

static FailureOr<Value> callFull(Call &call) {
  Tile value = Tile::getLoose(Integer(0));
  if (call.has("value"))
    value = TRY(call.getTile("value"));
  if (countElements(value.getShape()) != 1)
    return call.reject("value", "a scalar");
  Shape shape = TRY(call.getShape("shape"));
  auto place = call.at("dtype");
  return fill(call.b, call.b.reshape(value, {}), call.get("dtype"), shape);
}

static FailureOr<Value> callZerosLike(Call &call) {
  Tile like = TRY(getTensor(call, "input"));
  return fill(call.b, Tile::getLoose(false), like.dtype, like.getShape());
}

static FailureOr<Value> broadcastTo(Call &call, StringRef name,
                                    ShapeRef shape) {
  return rearrange(call, name, [&](const Tile &tile) -> FailureOr<Tile> {
    TRY(call.b.checkBroadcast(tile, shape, "the tile"));
    return call.b.broadcast(tile, shape);
  });
}

static FailureOr<Value> callBroadcastTo(Call &call) {
  Shape shape = TRY(getSpreadIntegers(call, "shape"));
  TRY(checkShape(call, shape));
  return broadcastTo(call, "input", shape);
}

static FailureOr<Value> callBroadcast(Call &call) {
  Shape shape = TRY(
      call.b.getCommonShape(findShape(call.get("input")).value_or(ShapeRef()),
                            findShape(call.get("other")).value_or(ShapeRef())));
  return call.b.makeTuple({TRY(broadcastTo(call, "input", shape)),
                           TRY(broadcastTo(call, "other", shape))});
}

static FailureOr<Value> callReshape(Call &call) {
  Shape shape;
  if (call.has("shape"))
    shape = TRY(getSpreadIntegers(call, "shape"));
  TRY(checkShape(call, shape));
  return rearrange(call, "input", [&](const Tile &tile) -> FailureOr<Tile> {
    if (countElements(shape) != countElements(tile.getShape()))
      return call.b.fail(ErrorKind::Type,
                         "a tile of shape {0} cannot be reshaped to {1}",
                         tile.getShape(), shape);
    return call.b.reshape(tile, shape);
  });
}

static FailureOr<Value> callRavel(Call &call) {
  return rearrange(call, "x", [&](const Tile &tile) {
    return call.b.reshape(tile, countElements(tile.getShape()));
  });
}

static FailureOr<Value> callExpandDims(Call &call) {
  return rearrange(call, "input", [&](const Tile &tile) -> FailureOr<Tile> {
    Shape shape(tile.getShape());
    Shape axes =
        TRY(call.getAxes("axis", shape.size() + call.getItems("axis").size()));
    llvm::sort(axes);
    for (int64_t axis : axes)
      shape.insert(shape.begin() + axis, 1);
    TRY(call.b.checkSize(shape));
    return call.b.reshape(tile, shape);
  });
}

static FailureOr<Value> callPermute(Call &call) {
  Shape axes = TRY(getSpreadIntegers(call, "dims"));
  return rearrange(call, "input", [&](const Tile &tile) -> FailureOr<Tile> {
    Shape all = llvm::to_vector<4>(llvm::seq<int64_t>(tile.getRank()));
    if (axes.empty() && call.callee == "trans") {
      if (all.size() < 2)
        return call.reject("input", "a tile of rank 2 or more");
      axes = all;
      std::swap(axes.back(), axes.end()[-2]);
    }
    if (!std::ranges::is_permutation(axes, all))
      return call.b.fail(ErrorKind::Type,
                         "{0} is not an order of the axes of {1}", axes, tile);
    return call.b.permute(tile, axes);
  });
}

static FailureOr<Tile> concatenate(Builder &b, const Tile &first,
                                   const Tile &second, int64_t axis) {
  return callShared(b, "cat",
                    {{TRY(b.makeTuple({first, second}))}, {makeInteger(axis)}});
}

static FailureOr<Value> callCat(Call &call) {
  Tile first = TRY(getTensor(call, "input"));
  return concatenate(call.b, first, TRY(getTensor(call, "other")),
                     TRY(call.getAxis("dim", first.getRank())));
}

/// The arguments `a` and `b`, side by side along a new last axis.
static FailureOr<Tile> join(Call &call) {
  Builder &b = call.b;
  Tile first = TRY(getTensor(call, "a")), second = TRY(getTensor(call, "b"));
  if (first.dtype != second.dtype)
    return call.reject("b", getName(first.dtype));
  Shape shape = TRY(b.getCommonShape(first.getShape(), second.getShape()));
  Shape column = shape;
  column.push_back(1);
  TRY(b.checkSize(column));
  first = b.reshape(b.broadcast(first, shape), column);
  second = b.reshape(b.broadcast(second, shape), column);
  return concatenate(b, first, second, -1);
}

static FailureOr<Value> callInterleave(Call &call) {
  Tile pairs = TRY(join(call));
  Shape shape(pairs.getShape());
  if (shape.size() > 1) {
    shape.pop_back();
    shape.back() *= 2;
  }
  return Value(call.b.reshape(pairs, shape));
}

static FailureOr<Value> callSplit(Call &call) {
  Builder &b = call.b;
  Values halves;
  for (Integer side : {0, 1})
    halves.push_back(
        TRY(rearrange(call, "a", [&](const Tile &pairs) -> FailureOr<Tile> {
          Shape shape(pairs.getShape());
          if (shape.empty() || std::exchange(shape.back(), 1) != 2)
            return call.reject("a", "a tile whose last extent is 2");
          mlir::Value half = b.create<tile::ExtractOp>(
              b.getType(pairs.dtype, shape), pairs.ir,
              b.materialize(Tile::getLoose(side)), shape.size() - 1);
          return b.reshape(Tile::get(half, pairs.dtype),
                           ShapeRef(shape).drop_back());
        })));
  return b.makeTuple(halves);
}

static FailureOr<Value> callFlip(Call &call) {
  return rearrange(call, "x", [&](const Tile &tile) -> FailureOr<Tile> {
    if (tile.getRank() == 0)
      return tile;
    int64_t axis = int64_t(tile.getRank()) - 1;
    if (!call.isNone("dim"))
      axis = TRY(call.getAxis("dim", tile.getRank()));
    return callLibrary(call.b, "flip", {tile, makeInteger(axis)});
  });
}

static FailureOr<Value> callGather(Call &call) {
  Tile index = TRY(getTensor(call, "index"));
  int64_t axis = TRY(call.getAxis("axis", index.getRank()));
  return rearrange(call, "src", [&](const Tile &source) -> FailureOr<Tile> {
    Shape expected(source.getShape());
    if (expected.size() == index.getRank())
      expected[axis] = index.getShape()[axis];
    if (!isInteger(index.dtype) || index.getShape() != ShapeRef(expected))
      return call.reject("index", "integers in the shape of 'src', but for "
                                  "the axis,");
    return callLibrary(
        call.b, "take",
        {source, convert(call.b, index, DType::Int32), makeInteger(axis)});
  });
}

llvm::ArrayRef<Builtin> getShapeBuiltins() {
  static constexpr Builtin rows[] = {
      {TL("arange"), "start, end", callArange},
      {TL("full"), "shape, value, dtype", callFull},
      {TL("zeros"), "shape, dtype", callFull},
      {TL("zeros_like"), "input", callZerosLike},
      {TL("broadcast"), "input, other", callBroadcast},
      {TL("broadcast_to"), "input, *shape", callBroadcastTo},
      {TL("reshape"), "input, *shape, can_reorder=False", callReshape},
      {TL("view"), "input, *shape", callReshape},
      {TL("item"), "input", callReshape},
      {TL("ravel"), "x, can_reorder=False", callRavel},
      {TL("expand_dims"), "input, axis", callExpandDims},
      {TL("permute"), "input, *dims", callPermute},
      {TL("trans"), "input, *dims", callPermute},
      {TL("cat"), "input, other, can_reorder=False, dim=0", callCat},
      {TL("join"), "a, b",
       [](Call &call) -> FailureOr<Value> { return join(call); }},
      {TL("interleave"), "a, b", callInterleave},
      {TL("split"), "a", callSplit},
      {TL("flip"), "x, dim=None", callFlip},
      {TL("gather"), "src, index, axis", callGather}};
  return rows;
}

} // namespace tilec::frontend::triton
