// cuTile's names, attributes and operators.

#include "Builtins/Rules.h"

#include "CuTile/CuTile.h"
#include "CuTile/Pointers.h"
#include "Values/Arithmetic.h"
#include "Values/Arrays.h"
#include "Values/Products.h"
#include "tilec/Frontend/Suggestions.h"

#include "llvm/ADT/StringSwitch.h"

using llvm::StringRef;

namespace tilec::frontend {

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

/// cuTile is tilec, and so are the private modules that define its public
/// names.
static std::string normalize(StringRef name) {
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

static StringRef getClassName(const Value &object) {
  if (const Compound *view = object.as(Compound::View))
    return view->items.front().as<Named>()->name;
  return object.is<Tile>()    ? "tilec.Tile"
         : object.is<Array>() ? "tilec.Array"
                              : "";
}

namespace {
class CuTileRules final : public Rules {
public:
  CuTileRules()
      : Rules({.package = "tilec",
               .alias = "ct",
               .constant = "ct.Constant",
               .unroller = "ct.static_iter",
               .python = "ct.static_eval",
               .padding = "loads pad the excess, and stores drop it"}) {}

  std::vector<llvm::ArrayRef<Builtin>> getBuiltins() const override {
    return {
        getMemoryBuiltins(),  getAtomicBuiltins(),      getViewBuiltins(),
        getPointerBuiltins(), getSubtileBuiltins(),     getPrintingBuiltins(),
        getShapeBuiltins(),   getElementwiseBuiltins(), getConversionBuiltins(),
        getProductBuiltins(), getReductionBuiltins(),   getLibraryBuiltins()};
  }

  bool owns(StringRef symbol) const override {
    auto [package, rest] = symbol.split('.');
    return package == "tilec"
               ? rest.split('.').first != "triton"
               : package == "cuda" && rest.split('.').first == "tile";
  }

  bool knows(StringRef symbol) const override {
    std::string name = normalize(symbol);
    auto [owner, member] = StringRef(name).rsplit('.');
    return name == "tilec" || findBuiltin(name) ||
           (owner == "tilec" && parseDType(member)) ||
           hasWord(getOtherMembers(owner), member);
  }

  std::optional<Value> resolve(Builder &b, StringRef symbol) const override {
    std::string name = normalize(symbol);
    if (std::optional<DType> dtype =
            parseDType(StringRef(name).split('.').second))
      return *dtype;
    if (!knows(name))
      return std::nullopt;
    return Named{b.save(name)};
  }

  FailureOr<Value> findAttribute(Builder &b, const Value &object,
                                 StringRef name) const override;

  std::string suggestAttribute(const Value &object,
                               StringRef name) const override {
    const auto *module = object.as<Named>();
    return frontend::suggestAttribute(
        module ? module->name : getClassName(object), name);
  }

  FailureOr<Value> applyBinary(Builder &b, Operator op, const Value &left,
                               const Value &right) const override {
    const auto *x = left.as<Tile>(), *y = right.as<Tile>();
    if (!x || !y)
      return Value(Undefined());
    return op == Operator::MatMul ? buildMatMul(b, *x, *y)
                                  : buildBinary(b, op, *x, *y);
  }

  FailureOr<Tile> applyUnary(Builder &b, Operator op,
                             const Tile &operand) const override {
    return buildUnary(b, op, operand);
  }

  FailureOr<Value> applySubscript(Builder &b, const Value &object,
                                  const Value &index) const override;
};
} // namespace

FailureOr<Value> CuTileRules::findAttribute(Builder &b, const Value &object,
                                            StringRef name) const {
  StringRef className = getClassName(object);
  if (const auto *dtype = object.as<DType>()) {
    if (name == "bitwidth")
      return makeInteger(getBitWidth(*dtype));
    if (name == "name")
      return Value(String{getName(*dtype)});
  } else if (const auto *array = object.as<Array>()) {
    if (name == "dtype")
      return Value(array->dtype);
    if (name == "ndim")
      return makeInteger(getArrayType(*array).getRank());
    if (name == "foreign_pointer")
      return getForeignPointer(b, *array);
    b.readsNarrowStrides |=
        name == "strides" && getArrayType(*array).getIndex() == 32;
    if (name == "shape" || name == "strides")
      return getArrayAxes(b, *array, name == "strides");
  } else if (object.as(Compound::View)) {
    if (Value property = TRY(getViewProperty(b, object, name));
        !property.is<Undefined>())
      return property;
  } else if (const auto *tile = object.as<Tile>()) {
    if (name == "dtype")
      return Value(tile->dtype);
    if (name == "ndim")
      return makeInteger(tile->getRank());
    if (name == "shape")
      return b.makeShape(tile->getShape());
  }
  std::string method = (className + "." + name).str();
  if (!owns(className) || !findBuiltin(method))
    return Value(Undefined());
  return b.makeCompound(Compound::Method, {Named{b.save(method)}, object});
}

FailureOr<Value> CuTileRules::applySubscript(Builder &b, const Value &object,
                                             const Value &index) const {
  if (const Compound *list = object.as(Compound::Arrays))
    return getListItem(b, *list, index);
  // An alias of an annotation, such as `Int = ct.Constant[int]`.
  if (isSame(object, Named{"tilec.Constant"}))
    return object;
  const auto *tile = object.as<Tile>();
  if (!tile || !b.canEmit())
    return Value(Undefined());
  const Compound *tuple = index.as(Compound::Tuple);
  if (!tuple && !index.is<None>())
    return b.fail(ErrorKind::Type,
                  "a tile can be indexed only to add axes, as in t[:, None], "
                  "and not with {0}",
                  index);
  return indexTile(b, *tile, tuple ? tuple->items : llvm::ArrayRef(index));
}

const Rules &getCuTileRules() {
  static const CuTileRules rules;
  return rules;
}

} // namespace tilec::frontend
