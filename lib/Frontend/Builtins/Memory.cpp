// The grid, and moving tiles to and from arrays.

#include "Builtins/Builtins.h"

#include "Values/Arithmetic.h"
#include "tilec/Dialect/Tile/Ops.h"

#include <cmath>

using llvm::StringRef;

namespace tilec::frontend {

using IRValues = llvm::SmallVector<mlir::Value, 4>;

static size_t getRank(const Array &array) {
  return cast<tile::ArrayType>(array.ir.getType()).getRank();
}

template <typename Op>
static FailureOr<Value> callGridQuery(Call &call) {
  int64_t axis = TRY(call.getInteger("axis"));
  if (axis < 0 || axis > 2)
    return call.reject("axis", "0, 1 or 2");
  return Value(
      Tile::get(call.b.create<Op>(static_cast<unsigned>(axis)), DType::Int32));
}

/// Checks the keywords that cannot change a result, and those that would.
static LogicalResult checkOptions(Call &call) {
  TRY(call.getBool("check_bounds"));
  if (!call.isNone("latency")) {
    int64_t latency = TRY(call.getInteger("latency"));
    auto place = call.at("latency");
    if (latency < 1 || latency > 10)
      return call.b.fail(ErrorKind::Value,
                         "the latency must be from 1 to 10, not {0}", latency);
  }
  if (!call.has("allow_tma"))
    return llvm::success();
  if (!call.isNone("allow_tma"))
    TRY(call.getBool("allow_tma"));
  if (TRY(call.getMember("memory_order", "MemoryOrder")) != "WEAK")
    return call.failUnsupported("memory_order");
  if (TRY(call.getMember("memory_scope", "MemoryScope")) != "NONE")
    return call.failUnsupported("memory_scope");
  return llvm::success();
}

static mlir::IntegerAttr getLatency(Call &call) {
  std::optional<Integer> latency = call.get("latency").asInteger();
  return latency ? call.b.ops.getI32IntegerAttr(*latency) : nullptr;
}

static bool forbidsBulk(Call &call) {
  return !call.isNone("allow_tma") && call.get("allow_tma").as<Tile>()->is(0);
}

static LogicalResult checkRank(Call &call, StringRef name, size_t length,
                               const Array &array) {
  if (length == getRank(array))
    return llvm::success();
  auto place = call.at(name);
  return call.b.fail(ErrorKind::Type,
                     "'{0}' is for rank {1}, but the array has rank {2}", name,
                     length, getRank(array));
}

/// One integer tile for each axis, as int32 or, if that is too narrow, int64.
static FailureOr<llvm::SmallVector<Tile, 4>>
getIndices(Call &call, StringRef name, const Array &array) {
  TRY(checkRank(call, name, call.getItems(name).size(), array));
  llvm::SmallVector<Tile, 4> indices;
  for (auto [position, item] : llvm::enumerate(call.getItems(name))) {
    const auto *index = item.as<Tile>();
    if (!index || !isInteger(index->dtype))
      return call.reject(name, "integers", position);
    bool isNarrow =
        getBitWidth(index->dtype) < 32 || index->dtype == DType::Int32;
    indices.push_back(
        TRY(call.b.convert(*index, isNarrow ? DType::Int32 : DType::Int64)));
  }
  return indices;
}

//===----------------------------------------------------------------------===//
// Whole tiles
//===----------------------------------------------------------------------===//

/// The axis of the array that each axis of the tile runs along.
static FailureOr<Shape> getOrder(Call &call, const Array &array) {
  const auto *letter = call.get("order").as<String>();
  if (!letter) {
    TRY(checkRank(call, "order", call.getItems("order").size(), array));
    return call.getAxes("order", getRank(array));
  }
  if (letter->text != "C" && letter->text != "F")
    return call.reject("order", "'C', 'F' or a tuple of axes");
  Shape order = llvm::to_vector<4>(llvm::seq<int64_t>(getRank(array)));
  if (letter->text == "F")
    std::ranges::reverse(order);
  return order;
}

/// Moves each item from its axis of the tile to its axis of the array.
template <typename Items>
static Items toArrayOrder(const Items &items, ShapeRef order) {
  Items result = items;
  for (auto [item, axis] : llvm::zip(items, order))
    result[axis] = item;
  return result;
}

/// `shape` at the array's rank: a scalar is a tile of unit extents.
static FailureOr<Shape> getFullShape(Call &call, StringRef name, ShapeRef shape,
                                     const Array &array) {
  if (shape.empty())
    return Shape(getRank(array), 1);
  TRY(checkRank(call, name, shape.size(), array));
  return Shape(shape);
}

static FailureOr<IRValues> getTileIndex(Call &call, const Array &array,
                                        ShapeRef order) {
  IRValues result;
  for (const Tile &index : TRY(getIndices(call, "index", array))) {
    if (index.getRank() != 0)
      return call.reject("index", "scalars", result.size());
    result.push_back(call.b.materialize(index));
  }
  return toArrayOrder(result, order);
}

/// Null where the padding is undetermined.
static FailureOr<mlir::TypedAttr> getPadding(Call &call, DType dtype) {
  StringRef mode = TRY(call.getMember("padding_mode", "PaddingMode"));
  if (mode == "UNDETERMINED")
    return mlir::TypedAttr();
  auto place = call.at("padding_mode");
  if (mode != "ZERO" && !isFloat(dtype))
    return call.b.fail(
        ErrorKind::Type,
        "{0} cannot be padded with {1}; ct.gather takes any padding_value",
        call.get("array"), mode);
  double value = mode == "ZERO"       ? 0.0
                 : mode == "NEG_ZERO" ? -0.0
                 : mode == "POS_INF"  ? INFINITY
                 : mode == "NEG_INF"  ? -INFINITY
                                      : NAN;
  return call.b.getAttr(Tile::getConstant(value, dtype));
}

static FailureOr<Value> callLoad(Call &call) {
  Builder &b = call.b;
  Array array = TRY(call.getArray("array"));
  Shape order = TRY(getOrder(call, array));
  IRValues index = TRY(getTileIndex(call, array, order));
  Shape shape = TRY(call.getShape("shape"));
  Shape full = TRY(getFullShape(call, "shape", shape, array));
  mlir::TypedAttr padding = TRY(getPadding(call, array.dtype));
  TRY(checkOptions(call));

  mlir::Value loaded;
  if (full.empty()) // No tile has rank 0 in the IR, but any may be gathered.
    loaded = b.create<tile::GatherOp>(
        b.getType(array.dtype, {1}), array.ir, index,
        b.materialize(Tile::getConstant(false, array.dtype)), mlir::Value(),
        false, nullptr);
  else
    loaded = b.create<tile::LoadOp>(
        b.getType(array.dtype, toArrayOrder(full, order)), array.ir, index,
        padding, getLatency(call), forbidsBulk(call));
  return Value(
      b.reshape(b.permute(Tile::get(loaded, array.dtype), order), shape));
}

static FailureOr<Tile> getStoredTile(Call &call, StringRef name,
                                     const Array &array) {
  Tile tile = TRY(call.getTile(name));
  auto place = call.at(name);
  return call.b.convertImplicitly(tile, array.dtype,
                                  name == "padding_value" ? "the padding"
                                                          : "the stored value");
}

static FailureOr<Value> callStore(Call &call) {
  Builder &b = call.b;
  Array array = TRY(call.getArray("array"));
  Shape order = TRY(getOrder(call, array));
  IRValues index = TRY(getTileIndex(call, array, order));
  Tile tile = TRY(getStoredTile(call, "tile", array));
  Shape full = TRY(getFullShape(call, "tile", tile.getShape(), array));
  TRY(checkOptions(call));

  if (full.empty()) {
    b.create<tile::ScatterOp>(b.materialize(tile, {1}), array.ir, index,
                              mlir::Value());
  } else {
    Shape axes = llvm::to_vector<4>(llvm::seq<int64_t>(full.size()));
    tile = b.permute(b.reshape(tile, full), toArrayOrder(axes, order));
    b.create<tile::StoreOp>(tile.ir, array.ir, index, forbidsBulk(call));
  }
  return Value(None());
}

static FailureOr<Value> callNumTiles(Call &call) {
  Builder &b = call.b;
  Array array = TRY(call.getArray("array"));
  int64_t axis = TRY(call.getAxis("axis", getRank(array)));
  Shape shape =
      TRY(getFullShape(call, "shape", TRY(call.getShape("shape")), array));
  Shape order = TRY(getOrder(call, array));

  auto type = cast<tile::ArrayType>(array.ir.getType());
  Tile extent = Tile::get(
      b.create<tile::ExtentOp>(type.getIndexType(), array.ir, order[axis]),
      type.getIndex() == 64 ? DType::Int64 : DType::Int32);
  Tile count = TRY(buildBinary(b, Operator::CeilDiv, extent,
                               Tile::getLoose(Integer(shape[axis]))));
  return b.convert(count, DType::Int32);
}

//===----------------------------------------------------------------------===//
// Single elements
//===----------------------------------------------------------------------===//

namespace {
/// The elements that a gather or scatter names.
struct Elements {
  Array array;
  Shape shape;
  IRValues indices;
  mlir::Value mask;
  bool isUnchecked = false;

  /// One element is moved as a tile of one.
  Shape getIRShape() const { return shape.empty() ? Shape{1} : shape; }
};
} // namespace

static LogicalResult checkBroadcast(Call &call, StringRef name,
                                    const Tile &tile, ShapeRef shape) {
  auto place = call.at(name);
  return call.b.checkBroadcast(tile, shape, ("'" + name + "'").str());
}

/// A scalar stays one, which tells the backends that it is uniform.
static mlir::Value materializeOperand(Builder &b, const Tile &tile,
                                      ShapeRef shape) {
  return tile.getRank() == 0 ? b.materialize(tile) : b.materialize(tile, shape);
}

static FailureOr<Elements> getElements(Call &call) {
  Builder &b = call.b;
  Elements elements{TRY(call.getArray("array"))};
  auto indices = TRY(getIndices(call, "indices", elements.array));
  for (const Tile &index : indices) {
    auto place = call.at("indices");
    elements.shape = TRY(b.getCommonShape(elements.shape, index.getShape()));
  }
  for (const Tile &index : indices)
    elements.indices.push_back(materializeOperand(b, index, elements.shape));
  if (!call.isNone("mask")) {
    Tile mask = TRY(call.getTile("mask"));
    if (mask.dtype != DType::Bool)
      return call.reject("mask", "bools");
    TRY(checkBroadcast(call, "mask", mask, elements.shape));
    elements.mask = b.materialize(mask, elements.getIRShape());
  }
  TRY(checkOptions(call));
  elements.isUnchecked = !TRY(call.getBool("check_bounds"));
  return elements;
}

static FailureOr<Value> callGather(Call &call) {
  Builder &b = call.b;
  Elements from = TRY(getElements(call));
  Tile padding = TRY(getStoredTile(call, "padding_value", from.array));
  TRY(checkBroadcast(call, "padding_value", padding, from.shape));
  mlir::Value gathered = b.create<tile::GatherOp>(
      b.getType(padding.dtype, from.getIRShape()), from.array.ir, from.indices,
      materializeOperand(b, padding, from.shape), from.mask, from.isUnchecked,
      getLatency(call));
  return Value(b.reshape(Tile::get(gathered, padding.dtype), from.shape));
}

static FailureOr<Value> callScatter(Call &call) {
  Elements to = TRY(getElements(call));
  Tile value = TRY(getStoredTile(call, "value", to.array));
  TRY(checkBroadcast(call, "value", value, to.shape));
  call.b.create<tile::ScatterOp>(call.b.materialize(value, to.getIRShape()),
                                 to.array.ir, to.indices, to.mask,
                                 to.isUnchecked);
  return Value(None());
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
       callScatter}};
  return rows;
}

} // namespace tilec::frontend
