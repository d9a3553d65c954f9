// Atomic accesses, and their orders and scopes.

#include "CuTile/Access.h"

#include "llvm/ADT/StringSwitch.h"

using llvm::StringRef;

namespace tilec::frontend {

using tile::AtomicKind;
using tile::MemoryOrder;
using tile::MemoryScope;

FailureOr<bool> isOrdered(Call &call) {
  if (!call.has("memory_order"))
    return false;
  bool isWeak = TRY(call.getMember("memory_order", "MemoryOrder")) == "WEAK";
  if (isWeak && TRY(call.getMember("memory_scope", "MemoryScope")) != "NONE")
    return call.reject("memory_scope", "NONE, unless there is a memory_order,");
  return !isWeak;
}

static FailureOr<MemoryOrder> getOrder(Call &call, AtomicKind kind) {
  if (!call.has("memory_order"))
    return MemoryOrder::Relaxed;
  StringRef name = TRY(call.getMember("memory_order", "MemoryOrder"));
  bool reads = kind != AtomicKind::Store, writes = kind != AtomicKind::Load;
  if (name == "RELAXED")
    return MemoryOrder::Relaxed;
  if (name == "ACQUIRE" && reads)
    return MemoryOrder::Acquire;
  if (name == "RELEASE" && writes)
    return MemoryOrder::Release;
  if (name == "ACQ_REL" && reads && writes)
    return MemoryOrder::AcquireRelease;
  return call.reject("memory_order",
                     !writes  ? "WEAK, RELAXED or ACQUIRE"
                     : !reads ? "WEAK, RELAXED or RELEASE"
                              : "RELAXED, ACQUIRE, RELEASE or ACQ_REL");
}

static FailureOr<MemoryScope> getScope(Call &call) {
  if (!call.has("memory_scope"))
    return MemoryScope::Device;
  StringRef name = TRY(call.getMember("memory_scope", "MemoryScope"));
  if (name == "NONE") {
    auto place = call.at("memory_scope");
    return call.b.fail(ErrorKind::Type,
                       "{0}() with a memory_order needs a memory_scope: BLOCK, "
                       "CLUSTER, DEVICE or SYS",
                       call.callee);
  }
  // A wider scope is always correct, and no target has one for a cluster here.
  return llvm::StringSwitch<MemoryScope>(name)
      .Case("BLOCK", MemoryScope::Block)
      .Case("SYS", MemoryScope::System)
      .Default(MemoryScope::Device);
}

FailureOr<Tile> buildAtomic(Call &call, AtomicKind kind,
                            const Elements &elements, const Tile &value,
                            const Tile *expected) {
  MemoryOrder order = TRY(getOrder(call, kind));
  return elements.update(call.b, kind, order, TRY(getScope(call)), value,
                         expected);
}

static LogicalResult checkDType(Call &call, AtomicKind kind, DType dtype) {
  bool exchanges =
      kind == AtomicKind::Exchange || kind == AtomicKind::CompareExchange;
  auto supports = [&](DType candidate) {
    return !isRestricted(candidate) &&
           !(exchanges && getByteSize(candidate) == 2) &&
           tile::AtomicOp::supports(kind, call.b.getType(candidate));
  };
  if (supports(dtype))
    return llvm::success();
  return call.b.fail(
      ErrorKind::Type, "{0}() takes integers{1} of 32 or 64 bits{2}, not {3}",
      call.callee, supports(DType::Float32) ? " and floats" : "",
      supports(DType::Float16) ? ", float16 and bfloat16" : "", dtype);
}

/// `kind` is the one for signed integers.
static FailureOr<Tile> update(Call &call, AtomicKind kind,
                              const Elements &elements) {
  using enum AtomicKind;
  DType dtype = elements.array.dtype;
  TRY(checkDType(call, kind, dtype));
  if (Tile given = TRY(call.getTile("update"));
      llvm::is_contained({And, Or, Xor}, kind) && !given.isLoose &&
      given.dtype != dtype)
    return call.reject("update", getName(dtype));
  if (!isSignedInteger(dtype) && (kind == MinSigned || kind == MaxSigned))
    kind = kind == MinSigned ? MinUnsigned : MaxUnsigned;
  return buildAtomic(
      call, kind, elements,
      TRY(getStored(call, "update", elements.array, elements.shape)));
}

template <AtomicKind Kind>
static FailureOr<Value> callAtomic(Call &call) {
  return update(call, Kind, TRY(getElements(call)));
}

template <AtomicKind Kind>
static FailureOr<Value> callAtomicStore(Call &call) {
  Tiling tiling = TRY(getTiling(call));
  TRY(update(call, Kind, TRY(getElements(call, tiling))));
  return Value(None());
}

static FailureOr<Value> callCompareExchange(Call &call) {
  Elements at = TRY(getElements(call));
  TRY(checkDType(call, AtomicKind::CompareExchange, at.array.dtype));
  Tile expected = TRY(getStored(call, "expected", at.array, at.shape));
  Tile desired = TRY(getStored(call, "desired", at.array, at.shape));
  return buildAtomic(call, AtomicKind::CompareExchange, at, desired, &expected);
}

#define ORDERING                                                               \
  "memory_order=MemoryOrder.ACQ_REL, memory_scope=MemoryScope.DEVICE"

llvm::ArrayRef<Builtin> getAtomicBuiltins() {
  using enum AtomicKind;
  static constexpr llvm::StringLiteral
      indexed = "array, indices, update, /, *, check_bounds=True, " ORDERING,
      raw = "self, offset, update, /, *, mask=None, " ORDERING,
      tiled = "self, index, update, /";
  static constexpr Builtin rows[] = {
      {"tilec.atomic_xchg", indexed, callAtomic<Exchange>},
      {"tilec.atomic_add", indexed, callAtomic<Add>},
      {"tilec.atomic_min", indexed, callAtomic<MinSigned>},
      {"tilec.atomic_max", indexed, callAtomic<MaxSigned>},
      {"tilec.atomic_and", indexed, callAtomic<And>},
      {"tilec.atomic_or", indexed, callAtomic<Or>},
      {"tilec.atomic_xor", indexed, callAtomic<Xor>},
      {"tilec.RawArrayMemory.atomic_xchg_offset", raw, callAtomic<Exchange>},
      {"tilec.RawArrayMemory.atomic_add_offset", raw, callAtomic<Add>},
      {"tilec.RawArrayMemory.atomic_min_offset", raw, callAtomic<MinSigned>},
      {"tilec.RawArrayMemory.atomic_max_offset", raw, callAtomic<MaxSigned>},
      {"tilec.RawArrayMemory.atomic_and_offset", raw, callAtomic<And>},
      {"tilec.RawArrayMemory.atomic_or_offset", raw, callAtomic<Or>},
      {"tilec.RawArrayMemory.atomic_xor_offset", raw, callAtomic<Xor>},
      {"tilec.TiledView.atomic_store_add", tiled, callAtomicStore<Add>},
      {"tilec.TiledView.atomic_store_min", tiled, callAtomicStore<MinSigned>},
      {"tilec.TiledView.atomic_store_max", tiled, callAtomicStore<MaxSigned>},
      {"tilec.TiledView.atomic_store_and", tiled, callAtomicStore<And>},
      {"tilec.TiledView.atomic_store_or", tiled, callAtomicStore<Or>},
      {"tilec.TiledView.atomic_store_xor", tiled, callAtomicStore<Xor>},
      {"tilec.atomic_cas",
       "array, indices, expected, desired, /, *, check_bounds=True, " ORDERING,
       callCompareExchange},
      {"tilec.RawArrayMemory.atomic_cas_offset",
       "self, offset, expected, desired, /, *, mask=None, " ORDERING,
       callCompareExchange}};
  return rows;
}

} // namespace tilec::frontend
