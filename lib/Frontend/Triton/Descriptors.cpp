// Tensor descriptors and block pointers.

#include "Triton/Descriptors.h"

#include "Triton/Arithmetic.h"
#include "Triton/Types.h"
#include "Values/Arithmetic.h"
#include "Values/Fold.h"
#include "tilec/Artifact/Signature.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <cmath>

using llvm::ArrayRef;
using llvm::StringRef;

namespace tilec::frontend::triton {

using enum Operator;

static Tiles toTiles(const Value &tuple) {
  return llvm::map_to_vector<4>(
      tuple.as<Compound>()->items,
      [](const Value &item) { return *item.as<Tile>(); });
}

static FailureOr<Value> toTuple(Builder &b, ArrayRef<Tile> tiles) {
  return b.makeTuple(Values(tiles.begin(), tiles.end()));
}

std::optional<Descriptor> Descriptor::get(const Value &value) {
  ArrayRef<Value> fields = getFields(value, TL("tensor_descriptor"));
  if (fields.empty())
    return std::nullopt;
  return Descriptor{fields[0], fields[1], fields[2],
                    Shape(fields[3].as<Extents>()->shape),
                    fields[4].as<String>()->text == "nan"};
}

FailureOr<Value> Descriptor::pack(Builder &b) const {
  return b.makeCompound(Compound::View,
                        {Named{TL("tensor_descriptor")}, memory, shape, strides,
                         b.save(ShapeRef(block)),
                         String{padsWithNaN ? "nan" : "zero"}});
}

DType Descriptor::getDType() const {
  const auto *array = memory.as<Array>();
  return array ? array->dtype : Pointer::get(memory)->pointee;
}

FailureOr<Value> Descriptor::findAttribute(Builder &b, const Value &self,
                                           StringRef name) const {
  if (name == "dtype")
    return Value(getDType());
  if (name == "block_shape")
    return b.makeShape(block);
  if (name == "block_type")
    return getBlockType(b, getDType(), block);
  if (name == "shape" || name == "strides") {
    bool isShape = name == "shape";
    const auto *array = memory.as<Array>();
    Tiles axes = toTiles(array     ? TRY(getArrayAxes(b, *array, !isShape))
                         : isShape ? shape
                                   : strides);
    for (Tile &axis : axes)
      axis = convert(b, axis, isShape ? DType::Int32 : DType::Int64);
    return toTuple(b, axes);
  }
  const Builtin *method = findBuiltin((TL("tensor_descriptor.") + name).str());
  if (!method)
    return Value(Undefined());
  return b.makeCompound(Compound::Method, {Named{method->name}, self});
}

FailureOr<Value> takeDescriptor(Builder &b, ArrayRef<Value> parts) {
  const Array *array = parts.size() == 3 ? parts[0].as<Array>() : nullptr;
  if (!array)
    return b.fail(ErrorKind::Argument,
                  "a TensorDescriptor has an array, the shape of its blocks "
                  "and its padding");
  Parameter parameters[] = {{Parameter::Ordinary, {}, "block_shape"},
                            {Parameter::Ordinary, {}, "padding"}};
  Call call(b, TupleConstraint::descriptorClass, parameters,
            {{parts[1]}, {parts[2]}});
  Shape block = TRY(call.getShape("block_shape"));
  if (block.empty() || block.size() != getArrayType(*array).getRank())
    return call.reject("block_shape", "an extent for each axis");
  return Descriptor{*array, None(), None(), block,
                    TRY(getChoice(call, "padding", "zero nan")) == "nan"}
      .pack(b);
}

/// An integer scalar for each of `rank` axes, as `dtype`.
static FailureOr<Tiles> getScalars(Call &call, StringRef name, size_t rank,
                                   DType dtype) {
  ArrayRef<Value> items = call.getItems(name);
  if (items.size() != rank)
    return call.reject(name, llvm::formatv("{0} integers", rank).str());
  Tiles scalars;
  for (auto [index, item] : llvm::enumerate(items)) {
    const auto *tile = item.as<Tile>();
    if (!tile || isFloat(tile->dtype) ||
        mlir::ShapedType::getNumElements(tile->getShape()) != 1)
      return call.reject(name, "integer scalars", index);
    bool fitsWidth = tile->isConstant()
                         ? fits(toInteger(tile->number), dtype)
                         : getBitWidth(tile->dtype) <= getBitWidth(dtype);
    if (!fitsWidth)
      return call.reject(name, "integers of at most 32 bits", index);
    scalars.push_back(convert(call.b, call.b.reshape(*tile, {}), dtype));
  }
  return scalars;
}

/// From the arguments `base`, `shape`, `strides` and `block_shape`.
static FailureOr<Descriptor> readDescriptor(Call &call) {
  if (!TRY(Pointer::get(call, "base")).getShape().empty())
    return call.reject("base", "a single pointer");
  Shape block = TRY(call.getShape("block_shape"));
  if (block.empty())
    return call.reject("block_shape", "one extent or more");
  auto getAxes = [&](StringRef name) -> FailureOr<Value> {
    return toTuple(call.b,
                   TRY(getScalars(call, name, block.size(), DType::Int64)));
  };
  return Descriptor{call.get("base"), TRY(getAxes("shape")),
                    TRY(getAxes("strides")), block};
}

/// The int32 that an int64 was widened from, if it was.
static std::optional<Tile> findNarrow(const Tile &wide) {
  if (wide.isConstant())
    return fits(toInteger(wide.number), DType::Int32)
               ? std::optional(Tile::getConstant(wide.number, DType::Int32))
               : std::nullopt;
  auto widened = wide.ir.getDefiningOp<mlir::arith::ExtSIOp>();
  if (widened && widened.getIn().getType().isInteger(32))
    return Tile::get(widened.getIn(), DType::Int32);
  return std::nullopt;
}

namespace {
/// One block of an array. What lies outside the array is padding.
struct Block {
  Array array;
  Shape shape;
  Tiles origin;

  FailureOr<Value> load(Builder &b, bool padsWithNaN) const;
  FailureOr<Value> store(Call &call) const;
};
} // namespace

/// An axis that is not among `checked` has no bounds.
static FailureOr<Block> findBlock(Builder &b, const Descriptor &descriptor,
                                  Tiles origin, ShapeRef checked) {
  if (const auto *array = descriptor.memory.as<Array>())
    return Block{*array, descriptor.block, origin};
  Pointer start = *Pointer::get(descriptor.memory);
  Tiles axes = toTiles(descriptor.shape), strides = toTiles(descriptor.strides);
  size_t rank = axes.size();
  for (size_t axis : llvm::seq(rank)) {
    if (llvm::is_contained(checked, int64_t(axis)))
      continue;
    start = TRY(
        start.add(b, TRY(buildBinary(b, Mul, origin[axis], strides[axis]))));
    origin[axis] = Tile::getConstant(false, DType::Int32);
    axes[axis] =
        Tile::getConstant(Integer(descriptor.block[axis]), DType::Int64);
  }
  llvm::append_range(axes, strides);
  if (llvm::all_of(axes, findNarrow))
    for (Tile &axis : axes)
      axis = *findNarrow(axis);
  for (Tile &extent : llvm::MutableArrayRef(axes).take_front(rank))
    extent = TRY(buildBinary(b, Max, extent, Tile::getLoose(Integer(0))));
  return Block{buildSubarray(b, start.base, start.offset, start.pointee,
                             ArrayRef(axes).take_front(rank),
                             ArrayRef(axes).take_back(rank)),
               descriptor.block, origin};
}

static llvm::SmallVector<mlir::Value, 4> materialize(Builder &b,
                                                     ArrayRef<Tile> scalars) {
  return llvm::map_to_vector<4>(
      scalars, [&](const Tile &scalar) { return b.materialize(scalar); });
}

static FailureOr<Tile> getPadding(Builder &b, DType dtype, bool isNaN) {
  if (isNaN && !isFloat(dtype))
    return b.fail(ErrorKind::Type, "{0} cannot be padded with NaN", dtype);
  return Tile::getConstant(isNaN ? double(NAN) : 0.0, dtype);
}

FailureOr<Value> Block::load(Builder &b, bool padsWithNaN) const {
  mlir::TypedAttr padding =
      b.getAttr(TRY(getPadding(b, array.dtype, padsWithNaN)));
  auto op = b.create<tile::LoadOp>(b.getType(array.dtype, shape), array.ir,
                                   materialize(b, origin), padding,
                                   /*latency=*/nullptr);
  op.setInElements(true);
  return Value(Tile::get(op, array.dtype));
}

/// The argument `value`, as what is stored in `shape` elements of `dtype`.
static FailureOr<Tile> getStored(Call &call, DType dtype, ShapeRef shape) {
  Tile value = TRY(getTensor(call, "value"));
  auto place = call.at("value");
  TRY(call.b.checkBroadcast(value, shape, "the stored value"));
  return convert(call.b, value, dtype);
}

FailureOr<Value> Block::store(Call &call) const {
  Builder &b = call.b;
  mlir::Value value =
      b.materialize(TRY(getStored(call, array.dtype, shape)), shape);
  b.create<tile::StoreOp>(value, array.ir, materialize(b, origin))
      .setInElements(true);
  return Value(None());
}

//===----------------------------------------------------------------------===//
// Block pointers
//===----------------------------------------------------------------------===//

static FailureOr<Value> callMakeBlockPointer(Call &call) {
  Descriptor descriptor = TRY(readDescriptor(call));
  size_t rank = descriptor.block.size();
  if (TRY(call.getAxes("order", rank)).size() != rank)
    return call.reject("order", "each axis once");
  Tiles offsets = TRY(getScalars(call, "offsets", rank, DType::Int32));
  return call.b.makeCompound(Compound::Window, {TRY(descriptor.pack(call.b)),
                                                TRY(toTuple(call.b, offsets))});
}

static FailureOr<Value> callAdvance(Call &call) {
  const Compound *window = call.get("base").as(Compound::Window);
  if (!window)
    return call.reject("base", "a block pointer");
  Tiles offsets = toTiles(window->items[1]);
  Tiles steps = TRY(getScalars(call, "offsets", offsets.size(), DType::Int32));
  for (auto [offset, step] : llvm::zip(offsets, steps))
    if (!step.is(0))
      offset = TRY(buildBinary(call.b, Add, offset, step));
  return call.b.makeCompound(Compound::Window,
                             {window->items[0], TRY(toTuple(call.b, offsets))});
}

static FailureOr<Block> getPointedBlock(Call &call) {
  for (StringRef name : {"mask", "other"})
    if (call.has(name) && !call.isNone(name))
      return call.reject(name, "None, with a block pointer,");
  ArrayRef<Value> parts = call.get("pointer").as<Compound>()->items;
  Descriptor descriptor = *Descriptor::get(parts[0]);
  Shape checked;
  if (!call.isNone("boundary_check"))
    checked = TRY(call.getAxes("boundary_check", descriptor.block.size()));
  return findBlock(call.b, descriptor, toTiles(parts[1]), checked);
}

FailureOr<Value> loadBlock(Call &call) {
  return TRY(getPointedBlock(call))
      .load(call.b,
            TRY(getChoice(call, "padding_option", "zero nan")) == "nan");
}

FailureOr<Value> storeBlock(Call &call) {
  return TRY(getPointedBlock(call)).store(call);
}

//===----------------------------------------------------------------------===//
// Tensor descriptors
//===----------------------------------------------------------------------===//

static FailureOr<Value> callMakeDescriptor(Call &call) {
  Descriptor descriptor = TRY(readDescriptor(call));
  descriptor.padsWithNaN =
      TRY(getChoice(call, "padding_option", "zero nan")) == "nan";
  TRY(getPadding(call.b, descriptor.getDType(), descriptor.padsWithNaN));
  return descriptor.pack(call.b);
}

static FailureOr<Descriptor> getDescriptor(Call &call) {
  StringRef name = call.nameOf(0);
  if (std::optional<Descriptor> descriptor = Descriptor::get(call.get(name)))
    return *descriptor;
  return call.reject(name, "a tensor descriptor");
}

static FailureOr<Block> findCheckedBlock(Builder &b,
                                         const Descriptor &descriptor,
                                         const Tiles &origin) {
  return findBlock(b, descriptor, origin,
                   llvm::to_vector<4>(llvm::seq<int64_t>(origin.size())));
}

static FailureOr<Block> getDescribedBlock(Call &call,
                                          const Descriptor &descriptor) {
  return findCheckedBlock(
      call.b, descriptor,
      TRY(getScalars(call, "offsets", descriptor.block.size(), DType::Int32)));
}

FailureOr<Elements> Descriptor::locate(Call &call) const {
  Block found = TRY(getDescribedBlock(call, *this));
  Elements elements{found.array, block};
  for (auto [axis, start] : llvm::enumerate(found.origin))
    elements.indices.push_back(elements.materialize(
        call.b, TRY(countFrom(call.b, start, axis, block))));
  return elements;
}

static FailureOr<Value> callLoad(Call &call) {
  Descriptor descriptor = TRY(getDescriptor(call));
  return TRY(getDescribedBlock(call, descriptor))
      .load(call.b, descriptor.padsWithNaN);
}

static FailureOr<Value> callStore(Call &call) {
  return TRY(getDescribedBlock(call, TRY(getDescriptor(call)))).store(call);
}

/// The rows `x_offsets`, from the column `y_offset` on.
static FailureOr<Elements> locateRows(Call &call,
                                      const Descriptor &descriptor) {
  Builder &b = call.b;
  if (descriptor.block.size() != 2 || descriptor.block[0] != 1)
    return call.reject("self", "a descriptor whose block is one row");
  Tile rows = TRY(getTensor(call, "x_offsets"));
  if (rows.getRank() != 1 || !isInteger(rows.dtype))
    return call.reject("x_offsets", "an integer tile of rank 1");
  Tile column = TRY(getScalars(call, "y_offset", 1, DType::Int32)).front();
  Elements elements{
      TRY(findCheckedBlock(b, descriptor, {column, column})).array,
      {rows.getShape()[0], descriptor.block[1]}};
  TRY(b.checkSize(elements.shape));
  if (rows.dtype != DType::Int32)
    rows = convert(b, rows, DType::Int64);
  elements.indices = {
      elements.materialize(b, layAlong(b, rows, 0, 2)),
      elements.materialize(b, TRY(countFrom(b, column, 1, elements.shape)))};
  return elements;
}

static FailureOr<Value> callGather(Call &call) {
  Descriptor descriptor = TRY(getDescriptor(call));
  Tile padding =
      TRY(getPadding(call.b, descriptor.getDType(), descriptor.padsWithNaN));
  return Value(TRY(locateRows(call, descriptor)).gather(call.b, padding));
}

static FailureOr<Value> callScatter(Call &call) {
  Elements to = TRY(locateRows(call, TRY(getDescriptor(call))));
  to.scatter(call.b, TRY(getStored(call, to.array.dtype, to.shape)));
  return Value(None());
}

ArrayRef<Builtin> getDescriptorBuiltins() {
  static constexpr Builtin rows[] = {
      {TL("make_block_ptr"),
       "base, shape, strides, offsets, block_shape, order",
       callMakeBlockPointer},
      {TL("advance"), "base, offsets", callAdvance},
      {TL("make_tensor_descriptor"),
       "base, shape, strides, block_shape, padding_option='zero'",
       callMakeDescriptor},
      {TL("load_tensor_descriptor"), "desc, offsets", callLoad},
      {TL("store_tensor_descriptor"), "desc, offsets, value", callStore},
      {TL("tensor_descriptor.load"), "self, offsets", callLoad},
      {TL("tensor_descriptor.store"), "self, offsets, value", callStore},
      {TL("tensor_descriptor.gather"), "self, x_offsets, y_offset", callGather},
      {TL("tensor_descriptor.scatter"), "self, value, x_offsets, y_offset",
       callScatter}};
  return rows;
}

} // namespace tilec::frontend::triton
