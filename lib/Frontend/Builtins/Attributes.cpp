#include "Builtins/Builtins.h"

#include "Builtins/Objects.h"
#include "Builtins/Text.h"
#include "CuTile/Pointers.h"
#include "tilec/Dialect/Tile/Ops.h"
#include "tilec/Frontend/Suggestions.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <numbers>

using llvm::StringRef;

namespace tilec::frontend {

static bool hasWord(StringRef words, StringRef word) {
  return llvm::is_contained(llvm::split(words, ' '), word);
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
  else if (module != "tilec" && module != "ml_dtypes")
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

/// cuTile is tilec, and so are the private modules that define its public
/// names.
static std::string dropCuTileModules(StringRef name) {
  auto consume = [&](StringRef word) {
    return (name == word || name.starts_with((word + ".").str())) &&
           name.consume_front(word);
  };
  if (!consume("cuda.tile") && !consume("tilec"))
    return name.str();
  for (StringRef module :
       {"._datatype", "._memory_model", "._numeric_semantics", "._stub"})
    consume(module);
  return ("tilec" + name).str();
}

Value resolveSymbol(Builder &b, StringRef written) {
  StringRef name = b.save(dropCuTileModules(written));
  auto [module, member] = name.split('.');
  if (std::optional<DType> dtype = findDType(module, member))
    return *dtype;
  if (std::optional<double> number = findNumber(module, member))
    return Tile::getLoose(*number);
  if (name == "numpy.newaxis" || name == "torch.newaxis")
    return None();
  if (name == "builtins.Ellipsis")
    return Ellipsis();
  return Named{name};
}

std::optional<Value> findPythonName(Builder &b, StringRef name) {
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

/// The attributes of one of tilec's own names that are not functions or dtypes.
static StringRef getOtherMembers(StringRef owner) {
  return llvm::StringSwitch<StringRef>(owner)
      .Case("tilec", "Array ArrayAnnotation ByTarget Constant "
                     "ConstantAnnotation DType IndexedWithInt64 ListAnnotation "
                     "MemoryOrder MemoryScope MulticastArray PaddingMode "
                     "RawArrayMemory RoundingMode Scalar "
                     "ScalarInt64 Tile TiledView function kernel launch")
      .Case("tilec.MemoryOrder", "WEAK RELAXED ACQUIRE RELEASE ACQ_REL")
      .Case("tilec.MemoryScope", "NONE BLOCK CLUSTER DEVICE SYS")
      .Case("tilec.PaddingMode",
            "UNDETERMINED ZERO NEG_ZERO NAN POS_INF NEG_INF")
      .Case("tilec.RoundingMode", "RN RZ RM RP RA FULL APPROX RZI")
      .Default("");
}

bool isKnownSymbol(StringRef written) {
  std::string name = dropCuTileModules(written);
  auto [owner, member] = StringRef(name).rsplit('.');
  return name == "tilec" || findBuiltin(name) || findDType(owner, member) ||
         findNumber(owner, member) || hasWord(getOtherMembers(owner), member);
}

static std::optional<Value> getMember(Builder &b, StringRef owner,
                                      StringRef name) {
  std::string symbol = (owner + "." + name).str();
  // Other modules have more names than the frontend can know.
  if (owner.starts_with("tilec") && !isKnownSymbol(symbol))
    return std::nullopt;
  return resolveSymbol(b, symbol);
}

FailureOr<Value> getArrayAxes(Builder &b, const Array &array,
                              bool wantsStrides) {
  auto type = cast<tile::ArrayType>(array.ir.getType());
  DType dtype = type.getIndex() == 64 ? DType::Int64 : DType::Int32;
  mlir::Type index = type.getIndexType();
  Values items;
  for (auto [axis, extent] : llvm::enumerate(type.getExtents())) {
    tile::Quantity stride = type.getStrides()[axis];
    if (wantsStrides && stride.isExact && array.hasStaticStrides)
      items.push_back(Tile::getConstant(Integer(stride.value), dtype));
    else if (wantsStrides)
      items.push_back(
          Tile::get(b.create<tile::StrideOp>(index, array.ir, axis), dtype));
    else if (extent.isExact)
      items.push_back(Tile::getConstant(Integer(extent.value), dtype));
    else
      items.push_back(
          Tile::get(b.create<tile::ExtentOp>(index, array.ir, axis), dtype));
  }
  return b.makeTuple(items);
}

static Value makeInteger(int64_t value) {
  return Tile::getLoose(Integer(value));
}

FailureOr<Value> getAttribute(Builder &b, const Value &object, StringRef name) {
  if (Value found = TRY(findAttribute(b, object, name)); !found.is<Undefined>())
    return found;
  StringRef pythonClass = isDict(object)       ? "dict"
                          : object.asInteger() ? "int"
                          : isText(object)     ? "str"
                                               : "";
  if (std::string ofPython = ("builtins." + pythonClass + "." + name).str();
      findBuiltin(ofPython))
    return b.makeCompound(Compound::Method, {Named{b.save(ofPython)}, object});

  StringRef className;
  if (const auto *named = object.as<Named>()) {
    if (std::optional<Value> member = getMember(b, named->name, name))
      return *member;
  } else if (const auto *dtype = object.as<DType>()) {
    if (name == "bitwidth")
      return makeInteger(getBitWidth(*dtype));
    if (name == "name")
      return Value(String{getName(*dtype)});
  } else if (const auto *array = object.as<Array>()) {
    className = "tilec.Array";
    if (name == "dtype")
      return Value(array->dtype);
    if (name == "ndim")
      return makeInteger(cast<tile::ArrayType>(array->ir.getType()).getRank());
    if (name == "foreign_pointer")
      return getForeignPointer(b, *array);
    b.readsNarrowStrides |=
        name == "strides" &&
        cast<tile::ArrayType>(array->ir.getType()).getIndex() == 32;
    if (name == "shape" || name == "strides")
      return getArrayAxes(b, *array, name == "strides");
  } else if (const Compound *view = object.as(Compound::View)) {
    className = view->items.front().as<Named>()->name;
    if (Value property = TRY(getViewProperty(b, object, name));
        !property.is<Undefined>())
      return property;
  } else if (const auto *tile = object.as<Tile>()) {
    className = "tilec.Tile";
    if (name == "dtype")
      return Value(tile->dtype);
    if (name == "ndim")
      return makeInteger(tile->getRank());
    if (name == "shape")
      return b.makeTuple(
          llvm::to_vector<0>(llvm::map_range(tile->getShape(), makeInteger)));
  }
  if (!className.empty())
    if (std::optional<Value> method = getMember(b, className, name))
      return b.makeCompound(Compound::Method, {*method, object});
  (void)b.fail(ErrorKind::Type, "{0} has no attribute '{1}'", object, name);
  const auto *module = object.as<Named>();
  std::string meant = suggestAttribute(module ? module->name : className, name);
  return meant.empty() ? llvm::failure() : b.note("write {0}", meant);
}

} // namespace tilec::frontend
