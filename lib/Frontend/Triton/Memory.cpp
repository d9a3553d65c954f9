// Loads and stores through pointers.

#include "Triton/Arithmetic.h"
#include "Triton/Descriptors.h"
#include "Triton/Triton.h"

using llvm::StringRef;

namespace tilec::frontend::triton {

static FailureOr<StringRef> getCacheModifier(Call &call, StringRef choices) {
  TRY(getChoice(call, "eviction_policy", "evict_first evict_last"));
  return getChoice(call, "cache_modifier", choices);
}

/// Refuses what only a block pointer takes.
static LogicalResult checkUnbounded(Call &call) {
  for (StringRef name : {"boundary_check", "padding_option"})
    if (call.has(name) && TRY(getFlag(call, name)))
      return call.reject(name, "nothing, except with a block pointer,");
  return llvm::success();
}

/// The argument `name`, as elements of `dtype`.
static FailureOr<Tile> getElements(Call &call, StringRef name, DType dtype) {
  auto place = call.at(name);
  // A bool in memory is a byte, which is what a number is converted to.
  const auto *tile = call.get(name).as<Tile>();
  DType held = dtype == DType::Bool && !(tile && tile->dtype == dtype)
                   ? DType::Int8
                   : dtype;
  if (!findShape(call.get(name)))
    return call.reject(name, "a tile or a scalar");
  Value converted = TRY(castValue(call.b, call.get(name), held));
  return convert(call.b, *converted.as<Tile>(), dtype);
}

static FailureOr<Value> callLoad(Call &call) {
  Builder &b = call.b;
  bool isVolatile = TRY(getFlag(call, "volatile"));
  isVolatile |= TRY(getCacheModifier(call, ".ca .cg .cv")) == ".cv";
  if (call.get("pointer").as(Compound::Window))
    return loadBlock(call);
  Pointer pointer = TRY(Pointer::get(call, "pointer"));
  TRY(checkUnbounded(call));

  Shape shape(pointer.getShape());
  for (StringRef name : {"mask", "other"}) {
    auto place = call.at(name);
    shape = TRY(b.getCommonShape(
        shape, findShape(call.get(name)).value_or(ShapeRef())));
  }
  Tile padding = call.isNone("other")
                     ? Tile::getConstant(false, pointer.pointee)
                     : TRY(getElements(call, "other", pointer.pointee));
  Elements from = TRY(pointer.locate(b, shape, TRY(getMask(call, shape))));
  if (!isVolatile)
    return Value(from.gather(b, padding));
  return Value(from.update(b, tile::AtomicKind::Load,
                           tile::MemoryOrder::Relaxed,
                           tile::MemoryScope::System, padding));
}

static FailureOr<Value> callStore(Call &call) {
  Builder &b = call.b;
  TRY(getCacheModifier(call, ".wb .cg .cs .wt"));
  if (call.get("pointer").as(Compound::Window))
    return storeBlock(call);
  Pointer pointer = TRY(Pointer::get(call, "pointer"));
  TRY(checkUnbounded(call));

  ShapeRef shape = pointer.getShape();
  Tile value = TRY(getElements(call, "value", pointer.pointee));
  {
    auto place = call.at("value");
    TRY(b.checkBroadcast(value, shape, "the stored value"));
  }
  TRY(pointer.locate(b, shape, TRY(getMask(call, shape)))).scatter(b, value);
  return Value(None());
}

llvm::ArrayRef<Builtin> getMemoryBuiltins() {
  static constexpr Builtin rows[] = {
      {TL("load"),
       "pointer, mask=None, other=None, boundary_check=(), padding_option='', "
       "cache_modifier='', eviction_policy='', volatile=False",
       callLoad},
      {TL("store"),
       "pointer, value, mask=None, boundary_check=(), cache_modifier='', "
       "eviction_policy=''",
       callStore},
      {TL("debug_barrier"), "", callPlain<tile::BarrierOp>}};
  return rows;
}

} // namespace tilec::frontend::triton
