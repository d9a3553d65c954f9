// Atomic accesses, through pointers and descriptors.

#include "Triton/Arithmetic.h"
#include "Triton/Descriptors.h"
#include "Triton/Triton.h"
#include "Values/Arithmetic.h"
#include "Values/Conversions.h"

#include "llvm/ADT/StringSwitch.h"

using llvm::StringRef;

namespace tilec::frontend::triton {

using tile::AtomicKind;
using tile::MemoryOrder;
using tile::MemoryScope;

namespace {
struct Ordering {
  MemoryOrder order = MemoryOrder::Relaxed;
  MemoryScope scope = MemoryScope::Device;
};
} // namespace

static FailureOr<Ordering> getOrdering(Call &call) {
  StringRef order =
      TRY(getChoice(call, "sem", "acquire release acq_rel relaxed"));
  StringRef scope = TRY(getChoice(call, "scope", "cta gpu sys"));
  return Ordering{
      tile::symbolizeMemoryOrder(order).value_or(MemoryOrder::AcquireRelease),
      llvm::StringSwitch<MemoryScope>(scope)
          .Case("cta", MemoryScope::Block)
          .Case("sys", MemoryScope::System)
          .Default(MemoryScope::Device)};
}

static bool isExtreme(AtomicKind kind) {
  return kind == AtomicKind::MinSigned || kind == AtomicKind::MaxSigned;
}

/// The kind for `dtype`, given the one for signed integers.
static FailureOr<AtomicKind> getKind(Call &call, AtomicKind kind, DType dtype) {
  using enum AtomicKind;
  if (isRestricted(dtype) ||
      !tile::AtomicOp::supports(kind, call.b.getType(dtype)))
    return call.b.fail(ErrorKind::Type, "{0}() does not take {1}", call.callee,
                       dtype);
  if (!isExtreme(kind) || isSignedInteger(dtype))
    return kind;
  return kind == MinSigned ? MinUnsigned : MaxUnsigned;
}

static FailureOr<Tile> getOperand(Call &call, StringRef name, DType dtype,
                                  ShapeRef shape) {
  Tile operand = TRY(getTensor(call, name));
  auto place = call.at(name);
  TRY(call.b.checkBroadcast(operand, shape, ("'" + name + "'").str()));
  return convert(call.b, operand, dtype);
}

/// The bits of floats with no sign are ordered as signed integers, and those of
/// the others in reverse as unsigned ones. Each element takes one of the two.
static FailureOr<Tile> updateFloatExtreme(Builder &b, AtomicKind kind,
                                          Ordering ordering,
                                          const Pointer &pointer,
                                          const Tile &value,
                                          const std::optional<Tile> &mask) {
  using enum AtomicKind;
  DType integer = getIntegerDType(getBitWidth(value.dtype), /*isSigned=*/true);
  Pointer words = TRY(pointer.retype(b, integer));
  Tile bits = buildBitcast(b, value, integer);
  Tile zero = Tile::getConstant(false, integer);
  Tile sides[2], olds[2];
  for (bool isNegative : {false, true}) {
    Tile &side = sides[isNegative] = TRY(
        buildBinary(b, isNegative ? Operator::Lt : Operator::Ge, bits, zero));
    Tile chosen =
        mask ? TRY(buildBinary(b, Operator::BitAnd, side, *mask)) : side;
    AtomicKind reversed = kind == MinSigned ? MaxUnsigned : MinUnsigned;
    olds[isNegative] = TRY(words.locate(b, pointer.getShape(), chosen))
                           .update(b, isNegative ? reversed : kind,
                                   ordering.order, ordering.scope, bits);
  }
  return buildBitcast(b, TRY(buildSelect(b, sides[0], olds[0], olds[1])),
                      value.dtype);
}

template <AtomicKind Kind>
static FailureOr<Value> callAtomic(Call &call) {
  Builder &b = call.b;
  Pointer pointer = TRY(Pointer::get(call, "pointer"));
  ShapeRef shape = pointer.getShape();
  DType dtype = pointer.pointee;
  Ordering ordering = TRY(getOrdering(call));
  Tile value = TRY(getOperand(call, "val", dtype, shape));
  std::optional<Tile> mask, expected;
  if (Kind == AtomicKind::CompareExchange)
    expected = TRY(getOperand(call, "cmp", dtype, shape));
  else
    mask = TRY(getMask(call, shape));
  if (isExtreme(Kind) && (dtype == DType::Float32 || dtype == DType::Float64))
    return updateFloatExtreme(b, Kind, ordering, pointer, value, mask);
  AtomicKind kind = TRY(getKind(call, Kind, dtype));
  return Value(TRY(pointer.locate(b, shape, mask))
                   .update(b, kind, ordering.order, ordering.scope, value,
                           expected ? &*expected : nullptr));
}

template <AtomicKind Kind>
static FailureOr<Value> callOnDescriptor(Call &call) {
  std::optional<Descriptor> descriptor = Descriptor::get(call.get("self"));
  if (!descriptor)
    return call.reject("self", "a tensor descriptor");
  DType dtype = descriptor->getDType();
  AtomicKind kind = TRY(getKind(call, Kind, dtype));
  Tile value = TRY(getOperand(call, "value", dtype, descriptor->block));
  TRY(descriptor->locate(call))
      .update(call.b, kind, MemoryOrder::Relaxed, MemoryScope::Device, value);
  return Value(None());
}

llvm::ArrayRef<Builtin> getAtomicBuiltins() {
  using enum AtomicKind;
  static constexpr StringRef masked =
      "pointer, val, mask=None, sem=None, scope=None";
  static constexpr StringRef block = "self, offsets, value";
  static constexpr Builtin rows[] = {
      {TL("atomic_add"), masked, callAtomic<Add>},
      {TL("atomic_min"), masked, callAtomic<MinSigned>},
      {TL("atomic_max"), masked, callAtomic<MaxSigned>},
      {TL("atomic_and"), masked, callAtomic<And>},
      {TL("atomic_or"), masked, callAtomic<Or>},
      {TL("atomic_xor"), masked, callAtomic<Xor>},
      {TL("atomic_xchg"), masked, callAtomic<Exchange>},
      {TL("atomic_cas"), "pointer, cmp, val, sem=None, scope=None",
       callAtomic<CompareExchange>},
      {TL("tensor_descriptor.atomic_add"), block, callOnDescriptor<Add>},
      {TL("tensor_descriptor.atomic_min"), block, callOnDescriptor<MinSigned>},
      {TL("tensor_descriptor.atomic_max"), block, callOnDescriptor<MaxSigned>},
      {TL("tensor_descriptor.atomic_and"), block, callOnDescriptor<And>},
      {TL("tensor_descriptor.atomic_or"), block, callOnDescriptor<Or>},
      {TL("tensor_descriptor.atomic_xor"), block, callOnDescriptor<Xor>}};
  return rows;
}

} // namespace tilec::frontend::triton
