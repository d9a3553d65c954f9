// Other ways to see an array: slices, tiled views and raw memory.

#include "CuTile/Access.h"

#include "CuTile/Pointers.h"
#include "Values/Arithmetic.h"
#include "Values/Fold.h"

#include "llvm/ADT/StringExtras.h"

using llvm::ArrayRef;
using llvm::StringRef;

namespace tilec::frontend {

FailureOr<ArrayRef<Value>> getSelf(Call &call, StringRef className) {
  ArrayRef<Value> fields = getFields(call.get("self"), className);
  if (fields.empty())
    return call.reject("self", ("a " + className).str());
  return fields;
}

//===----------------------------------------------------------------------===//
// Slices and raw memory
//===----------------------------------------------------------------------===//

/// The alignment that an offset keeps is left for a pass to find.
static Array buildSubarray(Builder &b, const Array &source, const Tile &offset,
                           ArrayRef<Tile> extents, ArrayRef<Tile> strides,
                           ArrayRef<tile::Quantity> knownExtents,
                           ArrayRef<tile::Quantity> knownStrides) {
  tile::ArrayType whole = getArrayType(source);
  unsigned align = whole.getAlign();
  if (!offset.is(0))
    align = std::min(align, tile::getElementBytes(whole.getElementType()));
  auto type = tile::ArrayType::get(
      whole.getContext(), whole.getElementType(), knownExtents, knownStrides,
      align, whole.getIndex(), whole.getAliases(), whole.getSelfOverlap());
  auto materialize = [&](const Tile &scalar) { return b.materialize(scalar); };
  mlir::Value distance = materialize(offset);
  auto lengths = llvm::map_to_vector<4>(extents, materialize);
  auto steps = llvm::map_to_vector<4>(strides, materialize);
  return {source.dtype, b.create<tile::SubarrayOp>(type, source.ir, distance,
                                                   lengths, steps)};
}

static FailureOr<Tiles> getAxes(Builder &b, const Array &array,
                                bool wantsStrides) {
  Value axes = TRY(getArrayAxes(b, array, wantsStrides));
  return llvm::map_to_vector<4>(
      axes.as(Compound::Tuple)->items,
      [](const Value &item) { return *item.as<Tile>(); });
}

static FailureOr<Tile> getBound(Call &call, StringRef name) {
  const auto *bound = call.get(name).as<Tile>();
  if (!bound || bound->getRank() != 0 || !isSignedInteger(bound->dtype))
    return call.reject(name, "a signed integer scalar");
  if (bound->isConstant() && toInteger(bound->number) < 0)
    return call.reject(name, "a position in the array, counted from 0,");
  return call.b.convert(*bound, bound->dtype);
}

/// As Python does: a negative bound counts from the end, and the result is from
/// 0 to `extent`, in its dtype.
static FailureOr<Tile> clampBound(Builder &b, Tile bound, const Tile &extent) {
  Tile zero = Tile::getLoose(Integer(0));
  if (bound.is(0))
    return b.convert(zero, extent.dtype);
  if (!bound.isConstant()) {
    Tile isNegative = TRY(buildBinary(b, Operator::Lt, bound, zero));
    Tile fromEnd = TRY(buildBinary(b, Operator::Add, bound, extent));
    bound = TRY(buildSelect(b, isNegative, fromEnd, bound));
    bound = TRY(buildBinary(b, Operator::Max, bound, zero));
  }
  return b.convert(TRY(buildBinary(b, Operator::Min, bound, extent)),
                   extent.dtype);
}

static FailureOr<Value> callSlice(Call &call) {
  Builder &b = call.b;
  Array array = TRY(call.getArray("self"));
  tile::ArrayType type = getArrayType(array);
  int64_t axis = TRY(call.getAxis("axis", type.getRank()));
  Tiles extents = TRY(getAxes(b, array, /*wantsStrides=*/false));
  Tiles strides = TRY(getAxes(b, array, /*wantsStrides=*/true));
  Tile start = TRY(getBound(call, "start")), stop = TRY(getBound(call, "stop"));
  Tile &extent = extents[axis];

  bool areConstants = start.isConstant() && stop.isConstant();
  if (areConstants && toInteger(stop.number) < toInteger(start.number))
    return call.reject("stop", "at least 'start'");
  Tile limit = extent;
  if (areConstants && !extent.isConstant() && b.lessons.fixesSlices &&
      fits(toInteger(stop.number), extent.dtype)) {
    b.failLaunchIf(TRY(buildBinary(b, Operator::Lt, extent, stop)),
                   "a slice whose extent is a constant ends at " +
                       describe(stop.number) + ", past the end of its array");
    limit = TRY(b.convert(stop, extent.dtype));
  }
  b.learnt.fixesSlices |= areConstants && !limit.isConstant();
  start = TRY(clampBound(b, start, limit));
  stop = TRY(clampBound(b, stop, limit));
  // Bounds are compared without a sign, so a negative extent would be huge.
  extent = TRY(buildBinary(b, Operator::Max,
                           TRY(buildBinary(b, Operator::Sub, stop, start)),
                           Tile::getLoose(Integer(0))));
  llvm::SmallVector<tile::Quantity> known(type.getExtents());
  known[axis] = extent.isConstant()
                    ? tile::Quantity::exactly(int64_t(toInteger(extent.number)))
                    : tile::Quantity();

  Tile offset = TRY(b.convert(start, DType::Int64));
  if (!offset.is(0))
    offset = TRY(buildBinary(b, Operator::Mul, offset, strides[axis]));
  return Value(buildSubarray(b, array, offset, extents, strides, known,
                             type.getStrides()));
}

/// An array of rank 1 whose extent is never looked at.
static FailureOr<Value> callRawMemory(Call &call) {
  Builder &b = call.b;
  Array array = TRY(call.getArray("self"));
  Tile one = Tile::getConstant(Integer(1), getArrayType(array).getIndex() == 64
                                               ? DType::Int64
                                               : DType::Int32);
  Array flat =
      buildSubarray(b, array, Tile::getConstant(false, DType::Int64), one, one,
                    tile::Quantity(), tile::Quantity::exactly(1));
  return b.makeCompound(Compound::View, {Named{"tilec.RawArrayMemory"}, flat});
}

static FailureOr<Value> callIndexSlice(Call &call) {
  for (StringRef name : {"start", "length"})
    if (!isInteger(TRY(call.getScalar(name)).dtype))
      return call.reject(name, "an integer");
  return call.b.makeCompound(
      Compound::View,
      {Named{"tilec.Slice"}, call.get("start"), call.get("length")});
}

//===----------------------------------------------------------------------===//
// Tiled views
//===----------------------------------------------------------------------===//

/// `fields` are those that `callTiledView` makes.
static Tiling toTiling(ArrayRef<Value> fields) {
  Tiling tiling{*fields[0].as<Array>(), Shape(fields[1].as<Extents>()->shape)};
  tiling.steps = Shape(fields[2].as<Extents>()->shape);
  tiling.paddingMode = fields[3].as<String>()->text;
  tiling.order = llvm::to_vector<4>(llvm::seq<int64_t>(tiling.steps.size()));
  tiling.extents = tiling.shape;
  tiling.extents.resize(tiling.steps.size(), 1);
  return tiling;
}

FailureOr<Tiling> getViewTiling(Call &call) {
  return toTiling(TRY(getSelf(call, "tilec.TiledView")));
}

static FailureOr<Value> callTiledView(Call &call) {
  Builder &b = call.b;
  Array array = TRY(call.getArray("self"));
  size_t rank = getArrayType(array).getRank();
  Shape shape = TRY(call.getShape("tile_shape"));
  Shape steps = TRY(getFullShape(call, "tile_shape", shape, rank));
  StringRef mode = TRY(call.getMember("padding_mode", "PaddingMode"));
  if (!call.isNone("traversal_steps")) {
    steps = TRY(call.getIntegers("traversal_steps"));
    TRY(checkRank(call, "traversal_steps", steps.size(), rank));
    for (auto [axis, step] : llvm::enumerate(steps))
      if (step <= 0 || step > INT32_MAX)
        return call.reject("traversal_steps", "positive int32 values", axis);
  }
  return b.makeCompound(Compound::View,
                        {Named{"tilec.TiledView"}, array, b.save(shape),
                         b.save(steps), String{mode}});
}

FailureOr<Value> getViewProperty(Builder &b, const Value &view,
                                 StringRef name) {
  if (const Array *pointer = asForeignPointer(view))
    return getPointerProperty(b, *pointer, name);
  ArrayRef<Value> fields = view.as(Compound::View)->items.drop_front();
  if (const auto *array = fields.front().as<Array>(); array && name == "dtype")
    return Value(array->dtype);
  if (!getFields(view, "tilec.Slice").empty() &&
      (name == "start" || name == "length"))
    return fields[name == "length"];
  if (getFields(view, "tilec.TiledView").empty() ||
      (name != "tile_shape" && name != "traversal_steps"))
    return Value(Undefined());
  Tiling tiling = toTiling(fields);
  Values items;
  for (int64_t extent : name == "tile_shape" ? tiling.shape : tiling.steps)
    items.push_back(Tile::getLoose(Integer(extent)));
  return b.makeTuple(items);
}

/// Clearing the bits that are promised to be zero shows them to every analysis.
static FailureOr<Value> callAssumeDivisible(Call &call) {
  Tile x = TRY(call.getScalar("x"));
  int64_t divisor = TRY(call.getInteger("divisor"));
  if (!isInteger(x.dtype))
    return call.reject("x", "an integer");
  if (divisor < 1)
    return call.reject("divisor", "a positive number");
  if (x.isConstant() && toInteger(x.number) % divisor != 0)
    return call.reject("x", "a multiple of " + std::to_string(divisor));
  if (x.isConstant() || divisor % 2 != 0)
    return Value(x);
  return buildBinary(call.b, Operator::BitAnd, x,
                     Tile::getConstant(-Integer(divisor & -divisor), x.dtype));
}

ArrayRef<Builtin> getViewBuiltins() {
  static constexpr Builtin rows[] = {
      {"tilec.Array.slice", "self, axis, start, stop", callSlice},
      {"tilec.Array.get_raw_memory", "self", callRawMemory},
      {"tilec.Array.tiled_view",
       "self, tile_shape, *, padding_mode=PaddingMode.UNDETERMINED, "
       "traversal_steps=None",
       callTiledView},
      {"tilec.Slice", "start, length, /", callIndexSlice},
      {"tilec.assume_divisible_by", "x, divisor", callAssumeDivisible}};
  return rows;
}

} // namespace tilec::frontend
