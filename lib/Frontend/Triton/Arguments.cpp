#include "Triton/Triton.h"

#include "Builtins/Library.h"
#include "Triton/Arithmetic.h"

#include "llvm/ADT/StringExtras.h"

using llvm::ArrayRef;
using llvm::StringRef;

namespace tilec::frontend {
extern const char *const standardSource;
} // namespace tilec::frontend

namespace tilec::frontend::triton {

FailureOr<Tile> getTensor(Call &call, StringRef name) {
  return toTensor(TRY(call.getTile(name)));
}

FailureOr<bool> getFlag(Call &call, StringRef name) {
  if (!isConstant(call.get(name)))
    return call.reject(name, "a constant bool");
  auto place = call.at(name);
  return TRY(getTruth(call.b, call.get(name))).is(1);
}

FailureOr<StringRef> getChoice(Call &call, StringRef name, StringRef choices) {
  if (call.isNone(name))
    return StringRef();
  const auto *given = call.get(name).as<String>();
  if (given && (given->text.empty() || hasWord(choices, given->text)))
    return given->text;
  return call.reject(
      name, "one of '" + llvm::join(llvm::split(choices, ' '), "', '") + "'");
}

FailureOr<std::optional<Tile>> getMask(Call &call, ShapeRef shape) {
  if (call.isNone("mask"))
    return std::optional<Tile>();
  Tile mask = TRY(getTensor(call, "mask"));
  if (isFloat(mask.dtype))
    return call.reject("mask", "bools");
  auto place = call.at("mask");
  TRY(call.b.checkBroadcast(mask, shape, "the mask"));
  mask = convert(call.b, mask, DType::Bool);
  return mask.is(1) ? std::optional<Tile>() : mask;
}

FailureOr<Shape> getSpreadIntegers(Call &call, StringRef name) {
  ArrayRef<Value> items = call.getItems(name);
  if (items.size() == 1 && items[0].asSequence())
    items = items[0].asSequence()->items;
  Parameter parameter{Parameter::Ordinary, {}, name};
  return Call(call.b, call.callee, parameter, {{TRY(call.b.makeTuple(items))}})
      .getIntegers(name);
}

FailureOr<Tile> callShared(Builder &b, StringRef name,
                           ArrayRef<Argument> arguments) {
  Value result =
      TRY(callBuiltin(b, b.save(("tilec." + name).str()), arguments));
  const Compound *tuple = result.as(Compound::Tuple);
  return *(tuple ? tuple->items.front() : result).as<Tile>();
}

FailureOr<Tile> callLibrary(Builder &b, StringRef name,
                            ArrayRef<Value> arguments) {
  return *TRY(inlineFrom(b, standardSource, name, arguments)).as<Tile>();
}

} // namespace tilec::frontend::triton
