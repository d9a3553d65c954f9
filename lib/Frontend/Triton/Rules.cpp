// Triton's names, attributes and operators.

#include "Builtins/Rules.h"

#include "Builtins/Objects.h"
#include "Triton/Arithmetic.h"
#include "Triton/Descriptors.h"
#include "Triton/Types.h"
#include "tilec/Artifact/Signature.h"

#include "llvm/ADT/StringSwitch.h"

using llvm::ArrayRef;
using llvm::StringRef;

namespace tilec::frontend::triton {

/// The functions that are methods of a tensor too.
constexpr StringRef methods =
    "abs advance argmax argmin associative_scan atomic_add atomic_and "
    "atomic_cas atomic_max atomic_min atomic_or atomic_xchg atomic_xor "
    "broadcast_to cast cdiv ceil cos cumprod cumsum erf exp exp2 expand_dims "
    "flip floor gather histogram item log log2 max min permute ravel reduce "
    "reduce_or reshape rsqrt sigmoid sin softmax sort split sqrt sqrt_rn store "
    "sum trans view xor_sum";

/// The names in a module or a class that are not builtins or dtypes.
static StringRef getOtherMembers(StringRef owner) {
  return llvm::StringSwitch<StringRef>(owner)
      .Case("triton", "Config autotune constexpr_function heuristics jit "
                      "language")
      .Case("triton.language",
            "PropagateNan const extra float8e4b15 math target_info tensor "
            "tensor_descriptor")
      .Case(TL("extra"), "cuda hip libdevice")
      .Case(TL("PropagateNan"), "ALL NONE")
      .Default("");
}

/// The one spelling of a Symbol that has several.
static std::string normalize(StringRef symbol) {
  symbol.consume_front("tilec.");
  std::string name = symbol.str();
  auto move = [&](StringRef from, StringRef to) {
    if (StringRef rest = name;
        rest.consume_front(from) && (rest.empty() || rest.starts_with(".")))
      name = (to + rest).str();
  };
  for (StringRef part : {TL("core"), TL("standard"), TL("random")})
    move(part, "triton.language");
  for (StringRef vendor :
       {TL("extra.cuda.libdevice"), TL("extra.hip.libdevice"), TL("libdevice")})
    move(vendor, TL("extra.libdevice"));
  move(TL("pi32_t"), TL("pointer_type.int32"));
  if (auto [owner, member] = StringRef(name).rsplit('.'); owner == TL("math"))
    return findBuiltin((TL("") + member).str())
               ? (TL("") + member).str()
               : (TL("extra.libdevice.") + member).str();
  return name;
}

static std::optional<Value> findConstant(StringRef name) {
  if (name == TL("TRITON_MAX_TENSOR_NUMEL"))
    return makeInteger(1 << 20);
  if (std::optional<DType> dtype =
          name.consume_front(TL("")) ? findDType(name) : std::nullopt)
    return *dtype;
  return std::nullopt;
}

namespace {
class TritonRules final : public Rules {
public:
  TritonRules()
      : Rules({.package = "triton.language",
               .alias = "tl",
               .constant = "tl.constexpr",
               .unroller = "tl.static_range",
               .python = "a triton.constexpr_function",
               .padding = "a mask leaves out the excess",
               .hasStaticLists = true,
               .hasElementwiseLogic = true,
               .carriesOnlyChanges = true,
               .assertion = TL("device_assert"),
               .staticAssertion = TL("static_assert"),
               .constantVariable = TL("constexpr")}) {}

  std::vector<ArrayRef<Builtin>> getBuiltins() const override {
    return {getAssemblyBuiltins(),   getAtomicBuiltins(),
            getDescriptorBuiltins(), getElementwiseBuiltins(),
            getFunctionalBuiltins(), getLibdeviceBuiltins(),
            getMathBuiltins(),       getMemoryBuiltins(),
            getProductBuiltins(),    getProgramBuiltins(),
            getRandomBuiltins(),     getReductionBuiltins(),
            getShapeBuiltins(),      getTypeBuiltins()};
  }

  std::vector<std::string> getAliases(const Builtin &builtin) const override {
    std::string name = builtin.name.rsplit('.').second.str();
    if (llvm::is_contained(llvm::make_pointer_range(getMathBuiltins()),
                           &builtin))
      return {"math." + name};
    return {};
  }

  bool owns(StringRef symbol) const override {
    symbol.consume_front("tilec.");
    return symbol.split('.').first == "triton";
  }

  bool knows(StringRef symbol) const override {
    std::string name = normalize(symbol);
    auto [owner, member] = StringRef(name).rsplit('.');
    return name == "triton" || findBuiltin(name) || findConstant(name) ||
           findPointee(Named{name}) || hasWord(getOtherMembers(owner), member);
  }

  std::optional<Value> resolve(Builder &b, StringRef symbol) const override {
    std::string name = normalize(symbol);
    if (std::optional<Value> constant = findConstant(name))
      return constant;
    if (!knows(name))
      return std::nullopt;
    return Named{b.save(name)};
  }

  StringRef replaceName(StringRef name) const override {
    const Builtin *own = findBuiltin(
        name == "range" ? TL("range") : ("triton.builtins." + name).str());
    return own && name != "answer" ? own->name : "";
  }

  FailureOr<Value> takeArgument(Builder &b, const Value &value) const override;
  FailureOr<Value> settle(Builder &b, const Value &value) const override;
  FailureOr<Value> findAttribute(Builder &b, const Value &object,
                                 StringRef name) const override;
  FailureOr<Value> applyBinary(Builder &b, Operator op, const Value &left,
                               const Value &right) const override;
  FailureOr<Tile> applyUnary(Builder &b, Operator op,
                             const Tile &operand) const override {
    return computeUnary(b, op, operand);
  }
  FailureOr<Value> applySubscript(Builder &b, const Value &object,
                                  const Value &index) const override;
  FailureOr<Value> findTruth(Builder &b, const Value &value) const override;
};
} // namespace

/// A tuple or a named tuple with `change` applied to its items.
static FailureOr<Value>
mapItems(Builder &b, const Value &value,
         llvm::function_ref<FailureOr<Value>(const Value &)> change) {
  if (!value.as(Compound::Tuple) && !value.as(Compound::Instance))
    return value;
  Values items;
  for (const Value &item : value.as<Compound>()->items)
    items.push_back(TRY(change(item)));
  return b.makeCompound(value.as<Compound>()->kind, items);
}

FailureOr<Value> TritonRules::takeArgument(Builder &b,
                                           const Value &value) const {
  if (const auto *array = value.as<Array>()) {
    if (getArrayType(*array).getRank() == 0)
      return Pointer{array->dtype, *array}.pack(b);
    return b.fail(
        ErrorKind::Argument,
        "a Triton kernel takes pointers, such as *{0}, and not arrays",
        array->dtype);
  }
  if (ArrayRef<Value> parts =
          getFields(value, TupleConstraint::descriptorClass);
      !parts.empty())
    return takeDescriptor(b, parts);
  if (const auto *scalar = value.as<Tile>(); scalar && scalar->wide)
    return Value(Tile::get(scalar->ir, scalar->dtype));
  return mapItems(b, value,
                  [&](const Value &item) { return takeArgument(b, item); });
}

FailureOr<Value> TritonRules::settle(Builder &b, const Value &value) const {
  if (const auto *tile = value.as<Tile>())
    return Value(toTensor(*tile));
  return mapItems(b, value, [&](const Value &item) { return settle(b, item); });
}

static FailureOr<Value> findTensorAttribute(Builder &b, const Value &tensor,
                                            StringRef name) {
  ShapeRef shape = findShape(tensor).value_or(ShapeRef());
  if (name == "dtype") {
    const auto *tile = tensor.as<Tile>();
    return tile ? Value(toTensor(*tile).dtype)
                : getElementType(TRY(findType(b, tensor)));
  }
  if (name == "shape")
    return b.makeShape(shape);
  if (name == "numel")
    return makeInteger(mlir::ShapedType::getNumElements(shape));
  if (name == "T")
    return callBuiltin(b, TL("trans"), {{tensor}});
  const Builtin *method = findBuiltin(
      (hasWord(methods, name) ? TL("") + name : TL("tensor.") + name).str());
  if (!method)
    return Value(Undefined());
  return b.makeCompound(Compound::Method, {Named{method->name}, tensor});
}

FailureOr<Value> TritonRules::findAttribute(Builder &b, const Value &object,
                                            StringRef name) const {
  // Any constant may have come wrapped in a `tl.constexpr`.
  if (name == "value" && isConstant(object))
    return object;
  if (name == "values" && object.asSequence())
    return object;
  if (name == "type")
    return findType(b, object);
  if (findShape(object) || object.as(Compound::Window))
    return findTensorAttribute(b, object, name);
  if (std::optional<Descriptor> descriptor = Descriptor::get(object))
    return descriptor->findAttribute(b, object, name);
  // The host may have more in a module: Python's own, or a library's patch.
  if (const auto *module = object.as<Named>();
      module && owns(module->name) && !findPointee(object) && b.kernel)
    if (std::string symbol = (module->name + "." + name).str(); !knows(symbol))
      return importValue(b, b.kernel->findClass(symbol));
  return findTypeAttribute(b, object, name);
}

FailureOr<Value> TritonRules::applyBinary(Builder &b, Operator op,
                                          const Value &left,
                                          const Value &right) const {
  using enum Operator;
  const auto *x = left.as<Tile>(), *y = right.as<Tile>();
  if (x && y)
    return compute(b, op, *x, *y);
  std::optional<Pointer> first = Pointer::get(left);
  std::optional<Pointer> second = Pointer::get(right);
  if (op == Add && second && x)
    return TRY(second->add(b, *x)).pack(b);
  if (op == Add && first && y)
    return TRY(first->add(b, *y)).pack(b);
  if (op == Sub && first && y)
    return TRY(first->add(b, TRY(computeUnary(b, Neg, *y)))).pack(b);
  bool isTest = (op >= Eq && op <= Ge) || op == And || op == Or;
  if (!isTest || !(x || first) || !(y || second))
    return Value(Undefined());
  Tile one = x ? *x : TRY(first->getAddresses(b));
  return compute(b, op, one, y ? *y : TRY(second->getAddresses(b)));
}

FailureOr<Value> TritonRules::applySubscript(Builder &b, const Value &object,
                                             const Value &index) const {
  const Compound *tuple = index.as(Compound::Tuple);
  ArrayRef<Value> items = tuple ? tuple->items : ArrayRef(index);
  auto addAxes = [&](const Tile &tile) {
    // A colon past the last axis stands for nothing.
    Values kept;
    size_t colons = 0;
    for (const Value &item : items)
      if (const Compound *slice = item.as(Compound::Slice);
          !slice ||
          !llvm::all_of(slice->items, std::mem_fn(&Value::is<None>)) ||
          ++colons <= tile.getRank())
        kept.push_back(item);
    return indexTile(b, tile, kept);
  };
  if (const auto *tile = object.as<Tile>(); tile && b.canEmit())
    return addAxes(toTensor(*tile));
  if (std::optional<Pointer> pointer = Pointer::get(object))
    return TRY(pointer->rearrange(b, addAxes)).pack(b);
  return Value(Undefined());
}

FailureOr<Value> TritonRules::findTruth(Builder &b, const Value &value) const {
  if (value.is<DType>() || value.is<Named>() ||
      (value.is<Object>() && (*value.as<Object>())->asFunction()))
    return Value(Tile::getLoose(true));
  std::optional<ShapeRef> shape = findShape(value);
  if (!shape || mlir::ShapedType::getNumElements(*shape) != 1)
    return Value(Undefined());
  const auto *tile = value.as<Tile>();
  return Value(
      b.reshape(tile ? *tile : TRY(Pointer::get(value)->getAddresses(b)), {}));
}

} // namespace tilec::frontend::triton

const tilec::frontend::Rules &tilec::frontend::getTritonRules() {
  static const triton::TritonRules rules;
  return rules;
}
