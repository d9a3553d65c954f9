#include "Triton/Pointers.h"

#include "Triton/Arithmetic.h"
#include "Triton/Types.h"
#include "Values/Arithmetic.h"
#include "Values/Fold.h"

using llvm::ArrayRef;

namespace tilec::frontend::triton {

using enum Operator;

static Tile getOffset(Integer value) {
  return Tile::getConstant(value, DType::Int64);
}

/// `x op y` on offsets, with no IR where `y` changes nothing.
static FailureOr<Tile> adjust(Builder &b, Operator op, const Tile &x,
                              const Tile &y) {
  if (y.is(op == Mul ? 1 : 0))
    return x;
  return op == Add && x.is(0) ? y : buildBinary(b, op, x, y);
}

Array buildSubarray(Builder &b, const Array &source, const Tile &offset,
                    DType dtype, ArrayRef<Tile> extents,
                    ArrayRef<Tile> strides) {
  tile::ArrayType whole = getArrayType(source);
  auto describeAxes = [](ArrayRef<Tile> axes) {
    return llvm::map_to_vector<4>(axes, [](const Tile &axis) {
      return axis.isConstant()
                 ? tile::Quantity::exactly(int64_t(toInteger(axis.number)))
                 : tile::Quantity();
    });
  };
  auto materialize = [&](ArrayRef<Tile> axes) {
    return llvm::map_to_vector<4>(
        axes, [&](const Tile &axis) { return b.materialize(axis); });
  };
  // The alignment that an offset keeps is left for a pass to find.
  unsigned align =
      std::max(offset.is(0) ? whole.getAlign() : 1, getByteSize(dtype));
  bool overlaps = strides.size() > 1 || (!strides.empty() && !strides[0].is(1));
  auto type = tile::ArrayType::get(
      whole.getContext(), b.getType(dtype), describeAxes(extents),
      describeAxes(strides), align,
      extents.empty() ? whole.getIndex() : getBitWidth(extents[0].dtype),
      whole.getAliases(), overlaps);
  if (type == whole && offset.is(0))
    return {dtype, source.ir};
  mlir::Value distance = b.materialize(offset);
  auto lengths = materialize(extents), steps = materialize(strides);
  return {dtype, b.create<tile::SubarrayOp>(type, source.ir, distance, lengths,
                                            steps)};
}

std::optional<Pointer> Pointer::get(const Value &value) {
  const Compound *parts = value.as(Compound::Pointer);
  if (!parts)
    return std::nullopt;
  ArrayRef<Value> items = parts->items;
  Pointer pointer{*items[0].as<DType>(), *items[1].as<Array>(),
                  *items[2].as<Tile>()};
  if (items.size() > 3)
    pointer.offsets = *items[3].as<Tile>();
  return pointer;
}

FailureOr<Pointer> Pointer::get(Call &call, llvm::StringRef name) {
  if (std::optional<Pointer> pointer = get(call.get(name)))
    return *pointer;
  return call.reject(name, "a pointer");
}

/// The same pointers, counted in elements of `unit`, which is no wider than
/// those of the base.
static FailureOr<Pointer> countIn(Builder &b, Pointer pointer, DType unit) {
  Tile factor = getOffset(getByteSize(pointer.base.dtype) / getByteSize(unit));
  pointer.base = buildSubarray(b, pointer.base, getOffset(0), unit);
  pointer.offset = TRY(adjust(b, Mul, pointer.offset, factor));
  if (pointer.offsets)
    pointer.offsets = TRY(adjust(b, Mul, *pointer.offsets, factor));
  return pointer;
}

FailureOr<Value> Pointer::pack(Builder &b) const {
  Pointer packed = *this;
  // Control flow can join two tiles only if they count alike.
  if (offsets && getByteSize(pointee) > 1 && b.lessons.countsBytes)
    packed = TRY(countIn(b, packed, DType::UInt8));
  b.learnt.countsBytes |= packed.base.dtype != pointee;
  Values items = {pointee, packed.base, packed.offset};
  if (offsets)
    items.push_back(*packed.offsets);
  return b.makeCompound(Compound::Pointer, items);
}

FailureOr<Pointer> Pointer::fromAddresses(Builder &b, const Tile &addresses,
                                          DType pointee) {
  Tile wide = convert(b, addresses, DType::Int64);
  bool isSingle = wide.getRank() == 0;
  DType unit = isSingle || getByteSize(pointee) == 1 ? pointee : DType::UInt8;
  auto type =
      tile::ArrayType::get(b.ops.getContext(), b.getType(unit), {}, {},
                           isSingle ? getByteSize(unit) : 16, 64, 0, false);
  mlir::Value start = b.materialize(isSingle ? wide : getOffset(0));
  Pointer pointer{pointee, {unit, b.create<tile::FromAddressOp>(type, start)}};
  if (!isSingle)
    pointer.offsets = wide;
  return pointer;
}

FailureOr<Pointer> Pointer::add(Builder &b, const Tile &distance) const {
  if (isFloat(distance.dtype))
    return b.fail(ErrorKind::Type,
                  "invalid operands of type pointer and {0}: an offset must "
                  "be an integer",
                  distance.dtype);
  Tile step =
      TRY(adjust(b, Mul, convert(b, distance, DType::Int64),
                 getOffset(getByteSize(pointee) / getByteSize(base.dtype))));
  Pointer moved = *this;
  if (step.getRank() == 0)
    moved.offset = TRY(adjust(b, Add, offset, step));
  else
    moved.offsets = TRY(adjust(b, Add, offsets.value_or(getOffset(0)), step));
  return moved;
}

FailureOr<Pointer> Pointer::retype(Builder &b, DType dtype) const {
  if (dtype == pointee)
    return *this;
  if (!offsets)
    return Pointer{dtype, buildSubarray(b, base, offset, dtype)};
  bool divides = getByteSize(dtype) <= getByteSize(base.dtype);
  Pointer counted = TRY(countIn(b, *this, divides ? dtype : DType::UInt8));
  counted.pointee = dtype;
  return counted;
}

static Tile getAddress(Builder &b, const Array &array) {
  return Tile::get(b.create<tile::AddressOp>(array.ir), DType::Int64);
}

/// From the base, in its elements.
static FailureOr<Tile> getDistances(Builder &b, const Pointer &pointer) {
  return adjust(b, Add, pointer.offsets.value_or(getOffset(0)), pointer.offset);
}

FailureOr<Tile> Pointer::getAddresses(Builder &b) const {
  Tile bytes = TRY(adjust(b, Mul, TRY(getDistances(b, *this)),
                          getOffset(getByteSize(base.dtype))));
  return adjust(b, Add, getAddress(b, base), bytes);
}

FailureOr<Pointer> Pointer::rearrange(
    Builder &b,
    llvm::function_ref<FailureOr<Tile>(const Tile &)> change) const {
  Pointer changed = *this;
  changed.offsets = TRY(change(offsets.value_or(getOffset(0))));
  if (!changed.getShape().empty())
    return changed;
  Tile distance = TRY(getDistances(b, changed));
  if (base.dtype == pointee)
    return Pointer{pointee, base, distance};
  return Pointer{pointee, buildSubarray(b, base, distance, pointee)};
}

/// A tile that counts bytes, counted in elements from an aligned base.
static FailureOr<Pointer> countElements(Builder &b, const Pointer &pointer) {
  unsigned size = getByteSize(pointer.pointee);
  Tile excess = getOffset(0);
  if (getArrayType(pointer.base).getAlign() < size)
    excess = TRY(buildBinary(b, BitAnd, getAddress(b, pointer.base),
                             getOffset(size - 1)));
  Tile bytes = TRY(adjust(b, Add, TRY(getDistances(b, pointer)), excess));
  return Pointer{
      pointer.pointee,
      buildSubarray(b, pointer.base, TRY(buildUnary(b, Neg, excess)),
                    pointer.pointee),
      getOffset(0),
      TRY(buildBinary(b, RShift, bytes, getOffset(llvm::Log2_32(size))))};
}

FailureOr<Elements> Pointer::locate(Builder &b, ShapeRef shape,
                                    const std::optional<Tile> &mask) const {
  if (base.dtype != pointee)
    return TRY(countElements(b, *this)).locate(b, shape, mask);
  Elements elements{
      buildSubarray(b, base, offset, pointee, getOffset(1), getOffset(1)),
      Shape(shape)};
  elements.indices = {elements.materialize(b, offsets.value_or(getOffset(0)))};
  if (mask)
    elements.mask = b.materialize(*mask, elements.getIRShape());
  elements.isUnchecked = true;
  return elements;
}

FailureOr<Pointer> selectPointers(Builder &b, const Tile &condition,
                                  const Pointer &ifTrue,
                                  const Pointer &ifFalse) {
  if (ifTrue.pointee != ifFalse.pointee)
    return b.fail(ErrorKind::Type,
                  "pointers to {0} and to {1} cannot be selected between",
                  ifTrue.pointee, ifFalse.pointee);
  if (ifTrue.base.ir != ifFalse.base.ir) {
    Tile first = TRY(ifTrue.getAddresses(b));
    Tile second = TRY(ifFalse.getAddresses(b));
    return Pointer::fromAddresses(
        b, TRY(buildSelect(b, condition, first, second)), ifTrue.pointee);
  }
  Tile first = TRY(getDistances(b, ifTrue));
  Tile second = TRY(getDistances(b, ifFalse));
  return Pointer{ifTrue.pointee, ifTrue.base}.rearrange(b, [&](const Tile &) {
    return buildSelect(b, condition, first, second);
  });
}

FailureOr<Value>
rearrange(Call &call, llvm::StringRef name,
          llvm::function_ref<FailureOr<Tile>(const Tile &)> change) {
  if (std::optional<Pointer> pointer = Pointer::get(call.get(name)))
    return TRY(pointer->rearrange(call.b, change)).pack(call.b);
  return change(TRY(getTensor(call, name)));
}

std::optional<ShapeRef> findShape(const Value &value) {
  if (const auto *tile = value.as<Tile>())
    return tile->getShape();
  if (std::optional<Pointer> pointer = Pointer::get(value))
    return pointer->getShape();
  return std::nullopt;
}

FailureOr<Value> castValue(Builder &b, const Value &value, const Value &type) {
  Value element = getElementType(type);
  if (isSame(element, Named{TL("float8e4b15")}))
    return b.fail(ErrorKind::Unsupported,
                  "float8e4b15 is not supported; use float8e4nv");
  const auto *dtype = element.as<DType>();
  std::optional<DType> pointee = findPointee(element);
  const auto *tile = value.as<Tile>();
  std::optional<Pointer> pointer = Pointer::get(value);
  if (tile && dtype)
    return Value(convert(b, toTensor(*tile), *dtype));
  if (tile && pointee && isInteger(tile->dtype))
    return TRY(Pointer::fromAddresses(b, *tile, *pointee)).pack(b);
  if (pointer && pointee)
    return TRY(pointer->retype(b, *pointee)).pack(b);
  if (pointer && dtype && !isFloat(*dtype))
    return Value(convert(b, TRY(pointer->getAddresses(b)), *dtype));
  return b.fail(ErrorKind::Type, "{0} cannot be converted to {1}", value, type);
}

} // namespace tilec::frontend::triton
