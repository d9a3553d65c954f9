// Putting tiles together and taking them apart. Each function splits an axis
// in two by a reshape: which part, and where within it.

#include "CuTile/Access.h"

#include "Values/Arithmetic.h"
#include "Values/Fold.h"

using llvm::ArrayRef;
using llvm::StringRef;

namespace tilec::frontend {

/// Each element that `astile` is given costs about this many operations.
constexpr size_t stepsPerElement = 16;

/// Whether each position along `axis`, of `extent`, is `index`; the other axes
/// of the `rank` have an extent of 1.
static FailureOr<Tile> buildIsAt(Builder &b, const Tile &index, size_t axis,
                                 int64_t extent, size_t rank) {
  mlir::Value iota = b.create<tile::IotaOp>(b.getType(DType::Int32, extent));
  Shape shape(rank, 1);
  shape[axis] = extent;
  return b.reshape(
      TRY(buildBinary(b, Operator::Eq, Tile::get(iota, DType::Int32), index)),
      shape);
}

/// Two tiles of one type, side by side along `axis`.
static FailureOr<Tile> concatenate(Builder &b, const Tile &first,
                                   const Tile &second, size_t axis) {
  Shape shape(first.getShape());
  Shape half = {
      mlir::ShapedType::getNumElements(ShapeRef(shape).take_front(axis)), 1,
      mlir::ShapedType::getNumElements(ShapeRef(shape).drop_front(axis))};
  shape[axis] *= 2;
  TRY(b.checkSize(shape));
  Tile isFirst = TRY(buildIsAt(b, Tile::getLoose(Integer(0)), 1, 2, 3));
  Tile low = b.reshape(first, half), high = b.reshape(second, half);
  return b.reshape(TRY(buildSelect(b, isFirst, low, high)), shape);
}

static FailureOr<Value> callCat(Call &call) {
  const Compound *tiles = call.get("tiles").as(Compound::Tuple);
  if (!tiles || tiles->items.empty() || tiles->items.size() > 2 ||
      !llvm::all_of(tiles->items, std::mem_fn(&Value::is<Tile>)))
    return call.reject("tiles", "a pair of tiles");
  const Tile &first = *tiles->items.front().as<Tile>();
  int64_t axis = TRY(call.getAxis("axis", first.getRank()));
  if (tiles->items.size() == 1)
    return Value(first);
  if (!haveSameType(first, tiles->items.back()))
    return call.reject(
        "tiles", "a second item like the first, " + describe(first) + ",", 1);
  return concatenate(call.b, first, *tiles->items.back().as<Tile>(), axis);
}

/// Appends the scalars in `value`, whose tuples must nest as `shape` says.
static LogicalResult flatten(Builder &b, const Value &value, ShapeRef shape,
                             Tiles &scalars) {
  const auto *scalar = value.as<Tile>();
  if (shape.empty() && scalar && scalar->getRank() == 0) {
    scalars.push_back(*scalar);
    return llvm::success();
  }
  const Compound *tuple = value.as(Compound::Tuple);
  if (shape.empty() || !tuple || std::ssize(tuple->items) != shape.front())
    return b.fail(ErrorKind::Type, "astile() needs {0} here, not {1}",
                  shape.empty() ? "a scalar"
                                : "a tuple of " +
                                      std::to_string(shape.front()) + " items",
                  value);
  for (const Value &item : tuple->items)
    TRY(flatten(b, item, shape.drop_front(), scalars));
  return llvm::success();
}

static FailureOr<Value> callAsTile(Call &call) {
  Builder &b = call.b;
  DType dtype = TRY(call.getDType("dtype"));
  auto place = call.at("value");
  Shape shape;
  for (const Compound *tuple = call.get("value").as(Compound::Tuple); tuple;
       tuple = tuple->items.front().as(Compound::Tuple)) {
    shape.push_back(std::ssize(tuple->items));
    if (!llvm::isPowerOf2_64(shape.back()))
      return b.fail(ErrorKind::Type, "tile extent {0} is not a power of two",
                    shape.back());
  }
  TRY(b.checkSize(shape));
  Tiles parts;
  TRY(flatten(b, call.get("value"), shape, parts));
  if (shape.empty())
    return b.convert(parts.front(), dtype);

  TRY(b.spend(stepsPerElement * parts.size()));
  for (Tile &part : parts)
    part = b.broadcast(TRY(b.convert(part, dtype)), {1});
  for (size_t next = 0; next + 1 < parts.size(); next += 2)
    parts.push_back(TRY(concatenate(b, parts[next], parts[next + 1], 0)));
  return Value(b.reshape(parts.back(), shape));
}

namespace {
/// One of the equal parts of a tile. Axes that are not cut are left whole.
struct Part {
  /// The tile's shape, with each axis that is cut as two.
  Shape split;
  /// The axes of `split` that count parts, and the index along each.
  llvm::SmallVector<std::pair<size_t, Tile>, 2> cuts;
};
} // namespace

/// The part of `whole` at the argument `index`. `shape` is that of `name`.
static FailureOr<Part> getPart(Call &call, const Tile &whole, StringRef name,
                               ShapeRef shape) {
  Builder &b = call.b;
  Shape extents = TRY(getFullShape(call, name, shape, whole.getRank()));
  Tiles indices = TRY(getScalarIndices(call, "index", whole.getRank()));
  Part part;
  for (auto [axis, extent, index] : llvm::enumerate(extents, indices)) {
    int64_t count = whole.getShape()[axis] / extent;
    auto place = count == 0 ? call.at(name) : call.at("index", axis);
    if (count == 0)
      return b.fail(ErrorKind::Type,
                    "a tile of shape {0} has no part of shape {1}",
                    whole.getShape(), shape);
    if (Integer at = index.isConstant() ? toInteger(index.number) : 0;
        at < 0 || at >= count)
      return b.fail(ErrorKind::Type,
                    "index {0} is out of bounds: axis {1} has {2} parts", at,
                    axis, count);
    if (count > 1) {
      part.cuts.emplace_back(part.split.size(),
                             TRY(b.convert(index, DType::Int32)));
      part.split.push_back(count);
    }
    if (extent > 1)
      part.split.push_back(extent);
  }
  return part;
}

static FailureOr<Value> callExtract(Call &call) {
  Builder &b = call.b;
  Tile tile = TRY(call.getTile(call.nameOf(0)));
  Shape shape = TRY(call.getShape("shape"));
  auto [left, cuts] = TRY(getPart(call, tile, "shape", shape));
  for (const auto &[axis, index] : cuts) {
    mlir::Value source = b.reshape(tile, left).ir;
    left[axis] = 1;
    tile.ir = b.create<tile::ExtractOp>(b.getType(tile.dtype, left), source,
                                        b.materialize(index), axis);
  }
  return Value(b.reshape(tile, shape));
}

static FailureOr<Value> callInsert(Call &call) {
  Builder &b = call.b;
  Tile whole = TRY(call.getTile(call.nameOf(0)));
  Tile value = TRY(call.getTile("value"));
  if (value.isLoose)
    value = TRY(b.convertImplicitly(value, whole.dtype, "the inserted value"));
  if (value.dtype != whole.dtype)
    return call.reject("value", getName(whole.dtype));
  auto [split, cuts] = TRY(getPart(call, whole, "value", value.getShape()));
  if (cuts.empty())
    return Value(b.reshape(value, whole.getShape()));

  Shape part = split;
  std::optional<Tile> isInside;
  for (const auto &[axis, index] : cuts) {
    Tile isAt = TRY(buildIsAt(b, index, axis, split[axis], split.size()));
    isInside = isInside ? TRY(buildBinary(b, Operator::BitAnd, *isInside, isAt))
                        : isAt;
    part[axis] = 1;
  }
  value = b.reshape(value, part);
  return Value(
      b.reshape(TRY(buildSelect(b, *isInside, value, b.reshape(whole, split))),
                whole.getShape()));
}

ArrayRef<Builtin> getSubtileBuiltins() {
  static constexpr Builtin rows[] = {
      {"tilec.cat", "tiles, /, axis", callCat},
      {"tilec.astile", "value, /, *, dtype", callAsTile},
      {"tilec.extract", "x, /, index, shape", callExtract},
      {"tilec.insert", "x, /, index, value", callInsert},
      {"tilec.Tile.extract", "self, index, shape", callExtract},
      {"tilec.Tile.insert", "self, index, value", callInsert}};
  return rows;
}

} // namespace tilec::frontend
