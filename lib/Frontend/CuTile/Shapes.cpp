// Making tiles, and changing their shapes.

#include "CuTile/CuTile.h"

#include "Values/Arithmetic.h"
#include "tilec/Dialect/Tile/Ops.h"

namespace tilec::frontend {

/// The first argument, which is `x` in a function and `self` in a method.
static FailureOr<Tile> getSubject(Call &call) {
  return call.getTile(call.nameOf(0));
}

static FailureOr<Value> fill(Call &call, const Tile &value) {
  Shape shape = TRY(call.getShape("shape"));
  DType dtype = TRY(call.getDType("dtype"));
  TRY(call.b.checkUnsaturated(value, dtype));
  Tile element = TRY(call.b.convert(value, dtype));
  return Value(call.b.broadcast(element, shape));
}

static FailureOr<Value> callFull(Call &call) {
  return fill(call, TRY(call.getScalar("fill_value")));
}

template <bool IsOne>
static FailureOr<Value> callFilled(Call &call) {
  return fill(call, Tile::getLoose(IsOne));
}

static FailureOr<Value> callArange(Call &call) {
  Builder &b = call.b;
  TRY(call.getInteger("size"));
  Shape shape = TRY(call.getShape("size"));
  DType dtype = TRY(call.getDType("dtype"));
  Tile start = TRY(call.getScalar("start")), step = TRY(call.getScalar("step"));

  mlir::Value iota = b.create<tile::IotaOp>(b.getType(DType::Int32, shape));
  Tile result = TRY(b.convert(Tile::get(iota, DType::Int32), dtype));
  if (!step.is(1))
    result =
        TRY(buildBinary(b, Operator::Mul, result, TRY(b.convert(step, dtype))));
  if (!start.is(0))
    result = TRY(
        buildBinary(b, Operator::Add, result, TRY(b.convert(start, dtype))));
  return Value(result);
}

static FailureOr<Value> callReshape(Call &call) {
  Tile tile = TRY(getSubject(call));
  Shape written = TRY(call.getIntegers("shape")), shape = written;
  // The elements that no extent so far accounts for, or 0 after a misfit.
  int64_t left = mlir::ShapedType::getNumElements(tile.getShape());
  int64_t *inferred = nullptr;
  for (int64_t &extent : shape) {
    if (extent == -1 && !inferred)
      inferred = &extent;
    else
      left = extent > 0 && left % extent == 0 ? left / extent : 0;
  }
  auto place = call.at("shape");
  if (inferred ? left == 0 : left != 1)
    return call.b.fail(ErrorKind::Type,
                       "a tile of shape {0} cannot be reshaped to {1}",
                       tile.getShape(), written);
  if (inferred)
    *inferred = left;
  TRY(call.b.checkSize(shape));
  return Value(call.b.reshape(tile, shape));
}

static FailureOr<Value> callItem(Call &call) {
  Tile tile = TRY(getSubject(call));
  if (mlir::ShapedType::getNumElements(tile.getShape()) != 1)
    return call.b.fail(ErrorKind::Type,
                       "item() needs a tile of one element, not {0}", tile);
  return Value(call.b.reshape(tile, {}));
}

static FailureOr<Value> callExpandDims(Call &call) {
  Tile tile = TRY(getSubject(call));
  Shape shape(tile.getShape());
  shape.insert(shape.begin() + TRY(call.getAxis("axis", tile.getRank() + 1)),
               1);
  TRY(call.b.checkSize(shape));
  return Value(call.b.reshape(tile, shape));
}

static FailureOr<Value> callBroadcastTo(Call &call) {
  Tile tile = TRY(getSubject(call));
  Shape shape = TRY(call.getShape("shape"));
  TRY(call.b.checkBroadcast(tile, shape, "the tile"));
  return Value(call.b.broadcast(tile, shape));
}

static FailureOr<Value> callPermute(Call &call) {
  Tile tile = TRY(getSubject(call));
  Shape axes = TRY(call.getAxes("axes", tile.getRank()));
  if (axes.size() != tile.getRank())
    return call.reject("axes", llvm::formatv("{0} axes", tile.getRank()).str());
  return Value(call.b.permute(tile, axes));
}

static FailureOr<Value> callTranspose(Call &call) {
  Tile tile = TRY(getSubject(call));
  size_t rank = tile.getRank();
  if (rank < 2)
    return call.reject(call.nameOf(0), "a tile of rank 2 or more");
  int64_t first = 0, second = 1;
  if (rank > 2 || !call.isNone("axis0") || !call.isNone("axis1")) {
    first = TRY(call.getAxis("axis0", rank));
    second = TRY(call.getAxis("axis1", rank));
  }
  Shape axes = llvm::to_vector<4>(llvm::seq<int64_t>(rank));
  std::swap(axes[first], axes[second]);
  return Value(call.b.permute(tile, axes));
}

llvm::ArrayRef<Builtin> getShapeBuiltins() {
  static constexpr Builtin rows[] = {
      {"tilec.arange", "size, /, *, dtype, start=0, step=1", callArange},
      {"tilec.full", "shape, fill_value, dtype", callFull},
      {"tilec.zeros", "shape, dtype", callFilled<false>},
      {"tilec.ones", "shape, dtype", callFilled<true>},
      {"tilec.reshape", "x, /, shape", callReshape},
      {"tilec.expand_dims", "x, /, axis", callExpandDims},
      {"tilec.broadcast_to", "x, /, shape", callBroadcastTo},
      {"tilec.permute", "x, /, axes", callPermute},
      {"tilec.transpose", "x, /, axis0=None, axis1=None", callTranspose},
      {"tilec.Tile.item", "self", callItem},
      {"tilec.Tile.reshape", "self, shape", callReshape},
      {"tilec.Tile.permute", "self, axes", callPermute},
      {"tilec.Tile.transpose", "self, axis0=None, axis1=None", callTranspose}};
  return rows;
}

} // namespace tilec::frontend
