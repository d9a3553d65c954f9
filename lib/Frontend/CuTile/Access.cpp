#include "CuTile/Access.h"

#include "Values/Arithmetic.h"
#include "Values/Fold.h"

#include <cmath>

using llvm::StringRef;

namespace tilec::frontend {

LogicalResult checkRank(Call &call, StringRef name, size_t length,
                        size_t rank) {
  if (length == rank)
    return llvm::success();
  auto place = call.at(name);
  return call.b.fail(
      ErrorKind::Type, "'{0}' is for rank {1}, but the {2} has rank {3}", name,
      length, call.get(call.nameOf(0)).is<Tile>() ? "tile" : "array", rank);
}

FailureOr<Shape> getFullShape(Call &call, StringRef name, ShapeRef shape,
                              size_t rank) {
  if (shape.empty())
    return Shape(rank, 1);
  TRY(checkRank(call, name, shape.size(), rank));
  return Shape(shape);
}

static FailureOr<Tile> widenIndex(Builder &b, const Tile &index) {
  bool isNarrow = getBitWidth(index.dtype) < 32 || index.dtype == DType::Int32;
  return b.convert(index, isNarrow ? DType::Int32 : DType::Int64);
}

FailureOr<Tiles> getIndices(Call &call, StringRef name, size_t rank) {
  TRY(checkRank(call, name, call.getItems(name).size(), rank));
  Tiles indices;
  for (auto [position, item] : llvm::enumerate(call.getItems(name))) {
    const auto *index = item.as<Tile>();
    if (!index || !isInteger(index->dtype))
      return call.reject(name, "integers", position);
    indices.push_back(TRY(widenIndex(call.b, *index)));
  }
  return indices;
}

FailureOr<Tiles> getScalarIndices(Call &call, StringRef name, size_t rank) {
  Tiles indices = TRY(getIndices(call, name, rank));
  for (auto [position, index] : llvm::enumerate(indices))
    if (index.getRank() != 0)
      return call.reject(name, "scalars", position);
  return indices;
}

static LogicalResult checkBroadcast(Call &call, StringRef name,
                                    const Tile &tile, ShapeRef shape) {
  auto place = call.at(name);
  return call.b.checkBroadcast(tile, shape, ("'" + name + "'").str());
}

FailureOr<Tile> getStored(Call &call, StringRef name, const Array &array,
                          ShapeRef shape) {
  Tile tile = TRY(call.getTile(name));
  TRY(checkBroadcast(call, name, tile, shape));
  auto place = call.at(name);
  return call.b.convertImplicitly(tile, array.dtype,
                                  name == "padding_value" ? "the padding"
                                  : name == "expected"    ? "the expected value"
                                                          : "the stored value");
}

FailureOr<Value> getPadding(Call &call, StringRef mode, const Array &array) {
  if (mode == "UNDETERMINED")
    return Value(None());
  auto place = call.at(call.has("padding_mode") ? "padding_mode" : "self");
  if (mode != "ZERO" && !isFloat(array.dtype))
    return call.b.fail(
        ErrorKind::Type,
        "{0} cannot be padded with {1}; ct.gather takes any padding_value",
        Value(array), mode);
  double value = mode == "ZERO"       ? 0.0
                 : mode == "NEG_ZERO" ? -0.0
                 : mode == "POS_INF"  ? INFINITY
                 : mode == "NEG_INF"  ? -INFINITY
                                      : NAN;
  Tile padding = Tile::getConstant(value, array.dtype);
  // A scale has no zero, and is padded with zero bits: its least value.
  double held = toDouble(padding.number);
  if (mode == "ZERO" || (std::isnan(value) && std::isnan(held)) ||
      (held == value && std::signbit(held) == std::signbit(value)))
    return Value(padding);
  (void)call.b.fail(ErrorKind::Type,
                    "{0} cannot be padded with {1}, which {2} lacks",
                    Value(array), mode, array.dtype);
  return call.b.note(
      "convert the tile with astype, then mask it with ct.where");
}

static FailureOr<Shape> getOrder(Call &call, size_t rank) {
  const auto *letter = call.get("order").as<String>();
  if (!letter) {
    TRY(checkRank(call, "order", call.getItems("order").size(), rank));
    return call.getAxes("order", rank);
  }
  if (letter->text != "C" && letter->text != "F")
    return call.reject("order", "'C', 'F' or a tuple of axes");
  Shape order = llvm::to_vector<4>(llvm::seq<int64_t>(rank));
  if (letter->text == "F")
    std::ranges::reverse(order);
  return order;
}

FailureOr<Tiling> getTiling(Call &call) {
  if (call.has("self"))
    return getViewTiling(call);
  Tiling tiling{TRY(call.getArray("array"))};
  size_t rank = getArrayType(tiling.array).getRank();
  StringRef name = call.has("shape") ? "shape" : "tile";
  tiling.order = TRY(getOrder(call, rank));
  tiling.shape = call.has("shape") ? TRY(call.getShape(name))
                                   : Shape(TRY(call.getTile(name)).getShape());
  tiling.extents = TRY(getFullShape(call, name, tiling.shape, rank));
  tiling.steps = tiling.extents;
  if (call.has("padding_mode"))
    tiling.paddingMode = TRY(call.getMember("padding_mode", "PaddingMode"));
  return tiling;
}

static FailureOr<Array> getMemory(Call &call) {
  if (!call.has("self"))
    return call.getArray("array");
  return *TRY(getSelf(call, "tilec.RawArrayMemory")).front().as<Array>();
}

FailureOr<Elements> getElements(Call &call) {
  Builder &b = call.b;
  Elements elements{TRY(getMemory(call))};
  StringRef name = call.nameOf(1);
  Tiles indices =
      TRY(getIndices(call, name, getArrayType(elements.array).getRank()));
  for (const Tile &index : indices) {
    auto place = call.at(name);
    elements.shape = TRY(b.getCommonShape(elements.shape, index.getShape()));
  }
  for (const Tile &index : indices)
    elements.indices.push_back(elements.materialize(b, index));
  if (call.has("mask") && !call.isNone("mask")) {
    Tile mask = TRY(call.getTile("mask"));
    if (mask.dtype != DType::Bool)
      return call.reject("mask", "bools");
    TRY(checkBroadcast(call, "mask", mask, elements.shape));
    elements.mask = b.materialize(mask, elements.getIRShape());
  }
  elements.isUnchecked =
      !call.has("check_bounds") || !TRY(call.getBool("check_bounds"));
  return elements;
}

/// Brings a 64-bit tile number close enough to zero that `step` times it does
/// not wrap. It is outside any array if it was.
static FailureOr<Tile> limitIndex(Builder &b, const Tile &index, int64_t step) {
  if (index.dtype != DType::Int64 || step == 1)
    return index;
  Integer limit = (Integer(1) << 62) / step;
  return buildBinary(
      b, Operator::Max,
      TRY(buildBinary(b, Operator::Min, index, Tile::getLoose(limit))),
      Tile::getLoose(-limit));
}

FailureOr<Elements> getElements(Call &call, const Tiling &tiling) {
  Builder &b = call.b;
  Elements elements{tiling.array, tiling.shape};
  Tiles indices = TRY(getScalarIndices(call, "index", tiling.order.size()));
  for (auto [axis, index] : llvm::enumerate(indices)) {
    // In 64 bits, so that a tile outside the array cannot wrap into it.
    Tile step = Tile::getConstant(Integer(tiling.steps[axis]), DType::Int64);
    Tile start = TRY(buildBinary(
        b, Operator::Mul, TRY(limitIndex(b, index, tiling.steps[axis])), step));
    elements.indices.push_back(
        elements.materialize(b, TRY(countFrom(b, start, axis, tiling.shape))));
  }
  elements.indices = tiling.toArrayOrder(elements.indices);
  return elements;
}

/// The extent of the tile that an item of an advanced index gives.
static FailureOr<int64_t> getAdvancedExtent(Call &call, size_t axis) {
  const Value &item = call.getItems("indices")[axis];
  if (const auto *tile = item.as<Tile>();
      tile && tile->getRank() == 1 && isInteger(tile->dtype))
    return tile->getShape().front();
  llvm::ArrayRef<Value> slice = getFields(item, "tilec.Slice");
  if (slice.empty())
    return call.reject("indices", "an integer tile of rank 1 or a ct.Slice",
                       axis);
  std::optional<Integer> length = slice[1].asInteger();
  if (length && *length > 0 && *length <= tile::maxTileElements &&
      llvm::isPowerOf2_64(*length))
    return int64_t(*length);
  auto place = call.at("indices", axis);
  return call.b.fail(
      ErrorKind::Type,
      "the length of a ct.Slice must be a constant power of two, not {0}",
      slice[1]);
}

FailureOr<Elements> getAdvancedElements(Call &call) {
  Builder &b = call.b;
  Elements elements{TRY(call.getArray("array"))};
  size_t rank = getArrayType(elements.array).getRank();
  if (rank < 2)
    return call.reject("array", "rank 2 or more");
  llvm::ArrayRef<Value> items = call.getItems("indices");
  TRY(checkRank(call, "indices", items.size(), rank));
  for (size_t axis : llvm::seq(rank))
    elements.shape.push_back(TRY(getAdvancedExtent(call, axis)));
  if (llvm::count_if(items, std::mem_fn(&Value::is<Tile>)) != 1)
    return call.reject("indices",
                       "one tile, and a ct.Slice for each other axis");
  TRY(b.checkSize(elements.shape));

  for (auto [axis, item] : llvm::enumerate(items)) {
    const auto *line = item.as<Tile>();
    Tile index = TRY(widenIndex(
        b, line ? *line : *getFields(item, "tilec.Slice").front().as<Tile>()));
    if (!line && getArrayType(elements.array).getIndex() == 64)
      index = TRY(b.convert(index, DType::Int64));
    index = line ? layAlong(b, index, axis, rank)
                 : TRY(countFrom(b, index, axis, elements.shape));
    elements.indices.push_back(elements.materialize(b, index));
  }
  return elements;
}

} // namespace tilec::frontend
