// The grid, and moving tiles to and from arrays.

#include "CuTile/Access.h"

#include "Values/Arithmetic.h"
#include "Values/Fold.h"

#include <cmath>

namespace tilec::frontend {

template <typename Op>
static FailureOr<Value> callGridQuery(Call &call) {
  int64_t axis = TRY(call.getInteger("axis"));
  if (axis < 0 || axis > 2)
    return call.reject("axis", "0, 1 or 2");
  return Value(
      Tile::get(call.b.create<Op>(static_cast<unsigned>(axis)), DType::Int32));
}

namespace {
/// The keywords that cannot change a result.
struct Hints {
  mlir::IntegerAttr latency;
  bool forbidsBulk = false;
};
} // namespace

static FailureOr<Hints> getHints(Call &call) {
  Hints hints;
  if (call.has("check_bounds"))
    TRY(call.getBool("check_bounds"));
  if (!call.isNone("latency")) {
    int64_t latency = TRY(call.getInteger("latency"));
    auto place = call.at("latency");
    if (latency < 1 || latency > 10)
      return call.b.fail(ErrorKind::Value,
                         "the latency must be from 1 to 10, not {0}", latency);
    hints.latency = call.b.ops.getI32IntegerAttr(latency);
  }
  if (call.has("allow_tma") && !call.isNone("allow_tma"))
    hints.forbidsBulk = !TRY(call.getBool("allow_tma"));
  return hints;
}

//===----------------------------------------------------------------------===//
// Single elements
//===----------------------------------------------------------------------===//

/// `given` is a tile, or None if any padding will do.
static FailureOr<Value> gather(Call &call, const Elements &from,
                               const Value &given) {
  Builder &b = call.b;
  DType dtype = from.array.dtype;
  Hints hints = TRY(getHints(call));
  Tile padding =
      given.is<None>() ? Tile::getConstant(false, dtype) : *given.as<Tile>();
  if (TRY(isOrdered(call)))
    return buildAtomic(call, tile::AtomicKind::Load, from, padding);
  return Value(from.gather(b, padding, hints.latency));
}

static FailureOr<Value> scatter(Call &call, const Elements &to,
                                llvm::StringRef name) {
  Builder &b = call.b;
  Tile value = TRY(getStored(call, name, to.array, to.shape));
  TRY(getHints(call));
  if (TRY(isOrdered(call)))
    TRY(buildAtomic(call, tile::AtomicKind::Store, to, value));
  else
    to.scatter(b, value);
  return Value(None());
}

static FailureOr<Value> callGather(Call &call) {
  Elements from = TRY(getElements(call));
  if (call.isNone("padding_value"))
    return gather(call, from, None());
  Tile padding = TRY(getStored(call, "padding_value", from.array, from.shape));
  Tile given = TRY(call.getTile("padding_value"));
  if (given.isConstant() && std::isfinite(toDouble(given.number)) &&
      std::isinf(toDouble(padding.number))) {
    auto place = call.at("padding_value");
    return call.b.fail(ErrorKind::Value,
                       "the padding {0} does not fit in {1}; use an infinity, "
                       "or a smaller number",
                       given.number, padding.dtype);
  }
  return gather(call, from, padding);
}

static FailureOr<Value> callScatter(Call &call) {
  return scatter(call, TRY(getElements(call)), "value");
}

static FailureOr<Value> callLoadAdvanced(Call &call) {
  Elements from = TRY(getAdvancedElements(call));
  llvm::StringRef mode = TRY(call.getMember("padding_mode", "PaddingMode"));
  return gather(call, from, TRY(getPadding(call, mode, from.array)));
}

static FailureOr<Value> callStoreAdvanced(Call &call) {
  Elements to = TRY(getAdvancedElements(call));
  if (TRY(call.getTile("tile")).getShape() != ShapeRef(to.shape))
    return call.reject("tile", "a tile of shape " + describe(to.shape));
  return scatter(call, to, "tile");
}

//===----------------------------------------------------------------------===//
// Whole tiles
//===----------------------------------------------------------------------===//

/// Whether `tile.load` and `tile.store` can make the access. They are weak,
/// their tiles abut, and no tile has rank 0 in the IR.
static FailureOr<bool> isPlain(Call &call, const Tiling &tiling) {
  return !TRY(isOrdered(call)) && tiling.steps == tiling.extents &&
         !tiling.order.empty();
}

static FailureOr<llvm::SmallVector<mlir::Value, 4>>
getTileIndex(Call &call, const Tiling &tiling) {
  Tiles indices = TRY(getScalarIndices(call, "index", tiling.order.size()));
  return tiling.toArrayOrder(llvm::map_to_vector<4>(
      indices, [&](const Tile &index) { return call.b.materialize(index); }));
}

static FailureOr<Value> callLoad(Call &call) {
  Builder &b = call.b;
  Tiling tiling = TRY(getTiling(call));
  Value padding = TRY(getPadding(call, tiling.paddingMode, tiling.array));
  if (!TRY(isPlain(call, tiling)))
    return gather(call, TRY(getElements(call, tiling)), padding);

  auto index = TRY(getTileIndex(call, tiling));
  Hints hints = TRY(getHints(call));
  DType dtype = tiling.array.dtype;
  mlir::Value loaded = b.create<tile::LoadOp>(
      b.getType(dtype, tiling.toArrayOrder(tiling.extents)), tiling.array.ir,
      index, padding.is<None>() ? nullptr : b.getAttr(*padding.as<Tile>()),
      hints.latency, hints.forbidsBulk);
  return Value(b.reshape(b.permute(Tile::get(loaded, dtype), tiling.order),
                         tiling.shape));
}

static FailureOr<Value> callStore(Call &call) {
  Builder &b = call.b;
  Tiling tiling = TRY(getTiling(call));
  if (!TRY(isPlain(call, tiling)))
    return scatter(call, TRY(getElements(call, tiling)), "tile");

  auto index = TRY(getTileIndex(call, tiling));
  Tile tile = TRY(getStored(call, "tile", tiling.array, tiling.shape));
  Hints hints = TRY(getHints(call));
  Shape axes = llvm::to_vector<4>(llvm::seq<int64_t>(tiling.order.size()));
  tile =
      b.permute(b.broadcast(tile, tiling.extents), tiling.toArrayOrder(axes));
  b.create<tile::StoreOp>(tile.ir, tiling.array.ir, index, hints.forbidsBulk);
  return Value(None());
}

static FailureOr<Value> callNumTiles(Call &call) {
  Builder &b = call.b;
  Tiling tiling = TRY(getTiling(call));
  int64_t axis = TRY(call.getAxis("axis", tiling.order.size()));
  tile::ArrayType type = getArrayType(tiling.array);
  Tile extent =
      Tile::get(b.create<tile::ExtentOp>(type.getIndexType(), tiling.array.ir,
                                         tiling.order[axis]),
                type.getIndex() == 64 ? DType::Int64 : DType::Int32);
  return buildBinary(b, Operator::CeilDiv, extent,
                     Tile::getLoose(Integer(tiling.steps[axis])));
}

llvm::ArrayRef<Builtin> getMemoryBuiltins() {
  static constexpr Builtin rows[] = {
      {"tilec.bid", "axis", callGridQuery<tile::BlockIdOp>},
      {"tilec.num_blocks", "axis", callGridQuery<tile::NumBlocksOp>},
      {"tilec.num_tiles", "array, /, axis, shape, order='C'", callNumTiles},
      {"tilec.load",
       "array, /, index, shape, *, order='C', "
       "padding_mode=PaddingMode.UNDETERMINED, check_bounds=True, "
       "latency=None, "
       "allow_tma=None, memory_order=MemoryOrder.WEAK, "
       "memory_scope=MemoryScope.NONE",
       callLoad},
      {"tilec.store",
       "array, /, index, tile, *, order='C', check_bounds=True, latency=None, "
       "allow_tma=None, memory_order=MemoryOrder.WEAK, "
       "memory_scope=MemoryScope.NONE",
       callStore},
      {"tilec.gather",
       "array, indices, /, *, mask=None, padding_value=0, check_bounds=True, "
       "latency=None",
       callGather},
      {"tilec.scatter",
       "array, indices, value, /, *, mask=None, check_bounds=True, "
       "latency=None",
       callScatter},
      {"tilec.load_advanced_indexing",
       "array, indices, /, *, padding_mode=PaddingMode.UNDETERMINED, "
       "latency=None, allow_tma=None",
       callLoadAdvanced},
      {"tilec.store_advanced_indexing",
       "array, indices, tile, /, *, latency=None, allow_tma=None",
       callStoreAdvanced},
      {"tilec.TiledView.num_tiles", "self, axis", callNumTiles},
      {"tilec.TiledView.load",
       "self, index, *, check_bounds=True, latency=None, allow_tma=None",
       callLoad},
      {"tilec.TiledView.store",
       "self, index, tile, *, check_bounds=True, latency=None, allow_tma=None",
       callStore},
      {"tilec.RawArrayMemory.load_offset",
       "self, offset, /, *, mask=None, padding_value=0, latency=None",
       callGather},
      {"tilec.RawArrayMemory.store_offset",
       "self, offset, value, /, *, mask=None, latency=None", callScatter},
      {"tilec.grid_dependency_control_wait", "",
       callPlain<tile::WaitForGridOp>},
      {"tilec.grid_dependency_control_launch_dependents", "",
       callPlain<tile::LaunchDependentsOp>}};
  return rows;
}

} // namespace tilec::frontend
