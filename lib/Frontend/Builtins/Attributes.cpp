// Symbols, and the attributes of any value.

#include "Builtins/Objects.h"
#include "Builtins/Rules.h"
#include "Builtins/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <numbers>

using llvm::StringRef;

namespace tilec::frontend {

bool hasWord(StringRef words, StringRef word) {
  return !word.empty() && llvm::is_contained(llvm::split(words, ' '), word);
}

static std::optional<DType> findDType(StringRef module, StringRef name) {
  if (module == "torch")
    name = llvm::StringSwitch<StringRef>(name)
               .Case("short", "int16")
               .Case("int", "int32")
               .Case("long", "int64")
               .Case("float", "float32")
               .Default(name);
  if (module == "torch" || module == "numpy")
    name = llvm::StringSwitch<StringRef>(name)
               .Case("half", "float16")
               .Case("single", "float32")
               .Case("double", "float64")
               .Default(name);
  else if (module != "ml_dtypes")
    return std::nullopt;
  return parseDType(name);
}

static std::optional<double> findNumber(StringRef module, StringRef name) {
  if (module == "math" && name == "tau")
    return 2 * std::numbers::pi;
  if (module != "math" && module != "numpy" && module != "torch")
    return std::nullopt;
  return llvm::StringSwitch<std::optional<double>>(name)
      .Case("e", std::numbers::e)
      .Case("pi", std::numbers::pi)
      .Case("inf", std::numeric_limits<double>::infinity())
      .Case("nan", std::numeric_limits<double>::quiet_NaN())
      .Default(std::nullopt);
}

/// Nothing if a language owns the name and has no meaning for it. Other modules
/// have more names than the frontend can know.
static std::optional<Value> findSymbol(Builder &b, StringRef name) {
  if (const Rules *owner = findOwner(name))
    return owner->resolve(b, name);
  auto [module, member] = name.split('.');
  if (std::optional<DType> dtype = findDType(module, member))
    return *dtype;
  if (std::optional<double> number = findNumber(module, member))
    return Tile::getLoose(*number);
  if (name == "numpy.newaxis" || name == "torch.newaxis")
    return None();
  if (name == "builtins.Ellipsis")
    return Ellipsis();
  return Named{b.save(name)};
}

Value resolveSymbol(Builder &b, StringRef name) {
  std::optional<Value> found = findSymbol(b, name);
  return found ? *found : Named{b.save(name)};
}

bool isKnownSymbol(StringRef name) {
  if (const Rules *owner = findOwner(name))
    return owner->knows(name);
  auto [owner, member] = name.rsplit('.');
  return findBuiltin(name) || findDType(owner, member) ||
         findNumber(owner, member);
}

std::optional<Value> findPythonName(Builder &b, StringRef name) {
  if (StringRef replaced = b.rules->replaceName(name); !replaced.empty())
    return Named{replaced};
  // Those that no row implements are known so as to say so when they are
  // called.
  constexpr StringRef others =
      "Ellipsis bin chr classmethod complex dict eval filter hasattr hex "
      "isinstance iter list map next ord property set sorted staticmethod type";
  std::string symbol = ("builtins." + name).str();
  if (findBuiltin(symbol) || hasWord(others, name))
    return resolveSymbol(b, symbol);
  return std::nullopt;
}

FailureOr<Value> findAnyAttribute(Builder &b, const Value &object,
                                  StringRef name) {
  if (Value found = TRY(findAttribute(b, object, name)); !found.is<Undefined>())
    return found;
  StringRef pythonClass = isDict(object)       ? "dict"
                          : object.asInteger() ? "int"
                          : isText(object)     ? "str"
                                               : "";
  if (std::string ofPython = ("builtins." + pythonClass + "." + name).str();
      findBuiltin(ofPython))
    return b.makeCompound(Compound::Method, {Named{b.save(ofPython)}, object});
  if (Value found = TRY(b.rules->findAttribute(b, object, name));
      !found.is<Undefined>() || !object.is<Named>())
    return found;
  return findSymbol(b, (object.as<Named>()->name + "." + name).str())
      .value_or(Undefined());
}

FailureOr<Value> getAttribute(Builder &b, const Value &object, StringRef name) {
  if (Value found = TRY(findAnyAttribute(b, object, name));
      !found.is<Undefined>())
    return found;
  (void)b.fail(ErrorKind::Type, "{0} has no attribute '{1}'", object, name);
  std::string meant = b.rules->suggestAttribute(object, name);
  return meant.empty() ? llvm::failure() : b.note("write {0}", meant);
}

} // namespace tilec::frontend
