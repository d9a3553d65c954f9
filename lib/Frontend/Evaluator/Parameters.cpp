#include "Evaluator/Parameters.h"

#include "Builtins/Builtins.h"
#include "Builtins/Objects.h"
#include "Values/Arrays.h"

namespace tilec::frontend {

namespace {
/// Turns a signature into the arguments of a kernel.
class SignatureBinder {
public:
  SignatureBinder(Builder &b, mlir::Block &entry, Function &kernel)
      : b(b), entry(entry), kernel(kernel) {}

  FailureOr<Values> bind(const Signature &signature);

private:
  FailureOr<Value> bindItem(const tilec::Parameter &item);
  FailureOr<Value> bindTuple(const TupleConstraint &tuple);
  FailureOr<Value> findClass(const std::string &name);
  mlir::Value addArgument(mlir::Type type) {
    return entry.addArgument(
        type, mlir::NameLoc::get(b.ops.getStringAttr(itemName), b.getLoc()));
  }
  mlir::Value addArray(tile::ArrayType type) {
    return b.arrayArguments.emplace_back(addArgument(type));
  }
  FailureOr<Value> bindConstant(const ConstantConstraint &constant);
  FailureOr<Value> bindArray(const ArrayConstraint &array);
  FailureOr<tile::Quantity> convert(const Quantity &quantity, unsigned bits);

  Builder &b;
  mlir::Block &entry;
  Function &kernel;
  /// What the source would call the item that is being bound.
  std::string itemName;
  /// The bit of each alias group, so that their names are not in the IR.
  llvm::StringMap<unsigned> aliasBits;
};
} // namespace

FailureOr<tile::Quantity> SignatureBinder::convert(const Quantity &quantity,
                                                   unsigned bits) {
  int64_t value = quantity.constant.value_or(quantity.divisor);
  if (!llvm::isIntN(bits, value) || (!quantity.constant && value <= 0))
    return b.fail(ErrorKind::Argument,
                  "{0} is out of range for an array with {1}-bit indices",
                  value, bits);
  return tile::Quantity{value, quantity.constant.has_value()};
}

FailureOr<Value> SignatureBinder::bindArray(const ArrayConstraint &array) {
  TRY(b.checkSupported(array.dtype));
  TRY(b.checkSize(Shape(array.axes.size(), 1)));
  unsigned bits = getBitWidth(array.indexType);
  llvm::SmallVector<tile::Quantity> extents, strides;
  for (const AxisConstraint &axis : array.axes) {
    extents.push_back(TRY(convert(axis.extent, bits)));
    strides.push_back(TRY(convert(axis.stride, bits)));
  }
  // Past 64 groups, two share a bit, which only claims less.
  uint64_t aliases = 0;
  for (const std::string &group : array.aliasGroups)
    aliases |=
        uint64_t(1)
        << aliasBits.try_emplace(group, aliasBits.size()).first->second % 64;
  unsigned align = std::max<unsigned>(
      llvm::MinAlign(array.baseAlignment, 1 << 30), getByteSize(array.dtype));
  auto type = tile::ArrayType::get(b.ops.getContext(), b.getType(array.dtype),
                                   extents, strides, align, bits, aliases,
                                   array.mayOverlapItself);
  return Value(Array{array.dtype, addArray(type), array.hasStaticStrides});
}

FailureOr<Value> SignatureBinder::findClass(const std::string &name) {
  Value found = TRY(importValue(b, kernel.host->findClass(name)));
  if (found.is<Undefined>())
    return b.fail(ErrorKind::Argument,
                  "the signature names the class '{0}', which is not defined",
                  name);
  return found;
}

FailureOr<Value>
SignatureBinder::bindConstant(const ConstantConstraint &constant) {
  using Bound = FailureOr<Value>;
  return std::visit(
      llvm::makeVisitor(
          [](std::monostate) -> Bound { return Value(None()); },
          [&](bool value) -> Bound { return b.makeLoose(value); },
          [&](int64_t value) -> Bound { return b.makeLoose(Integer(value)); },
          [&](uint64_t value) -> Bound { return b.makeLoose(Integer(value)); },
          [&](double value) -> Bound { return b.makeLoose(value); },
          [](const std::string &text) -> Bound { return Value(String{text}); },
          [](DType dtype) -> Bound { return Value(dtype); },
          [&](const EnumMember &member) -> Bound {
            return getAttribute(b, TRY(findClass(member.className)),
                                member.name);
          }),
      constant.value);
}

FailureOr<Value> SignatureBinder::bindTuple(const TupleConstraint &tuple) {
  Values items;
  for (const tilec::Parameter &item : tuple.items) {
    llvm::SaveAndRestore whole(
        itemName, itemName + "[" + std::to_string(items.size()) + "]");
    items.push_back(TRY(bindItem(item)));
  }
  if (tuple.className.empty())
    return b.makeTuple(items);

  Value type = TRY(findClass(tuple.className));
  HostClass *dataclass =
      type.is<Object>() ? (*type.as<Object>())->asClass() : nullptr;
  auto agrees = [](const HostClass::Field &field,
                   const tilec::Parameter &item) {
    return item.name.empty() || item.name == field.name;
  };
  if (!dataclass ||
      !std::ranges::equal(dataclass->getLayout().fields, tuple.items, agrees))
    return b.fail(ErrorKind::Argument,
                  "{0} is not a dataclass with the signature's {1} fields",
                  type, items.size());
  items.insert(items.begin(), type);
  return b.makeCompound(Compound::Instance, items);
}

FailureOr<Value> SignatureBinder::bindItem(const tilec::Parameter &item) {
  TRY(b.spend());
  if (const auto *constant = item.as<ConstantConstraint>())
    return bindConstant(*constant);
  if (const auto *tuple = item.as<TupleConstraint>())
    return bindTuple(*tuple);
  if (const auto *array = item.as<ArrayConstraint>())
    return bindArray(*array);
  if (const auto *list = item.as<ListConstraint>()) {
    Array table{DType::Int64,
                addArray(getListTableType(b, list->element.axes.size()))};
    return b.makeCompound(Compound::Arrays,
                          {table, TRY(bindArray(list->element))});
  }
  DType dtype = item.as<ScalarConstraint>()->dtype;
  TRY(b.checkSupported(dtype));
  return Value(Tile::get(addArgument(b.getType(dtype)), dtype));
}

FailureOr<Values> SignatureBinder::bind(const Signature &signature) {
  const Stmt &definition = *kernel.tree->definition;
  for (const Parameter &parameter : definition.parameters) {
    auto place = b.at(parameter.span);
    if (parameter.kind >= Parameter::Variadic)
      return b.fail(ErrorKind::Syntax,
                    "a kernel cannot have a '*' parameter; pass it a tuple");
  }
  if (definition.parameters.size() != signature.parameters.size())
    return b.fail(ErrorKind::Argument,
                  "{0}() has {1} parameters, but the signature has {2}",
                  definition.text, definition.parameters.size(),
                  signature.parameters.size());

  Values arguments;
  for (auto [parameter, item] :
       llvm::zip(definition.parameters, signature.parameters)) {
    auto place = b.at(parameter.span);
    if (!item.name.empty() && item.name != parameter.name)
      return b.fail(ErrorKind::Argument,
                    "the signature has '{0}' in the place of '{1}'", item.name,
                    parameter.name);
    itemName = parameter.name;
    const Value &value = arguments.emplace_back(TRY(bindItem(item)));
    if (frontend::isConstant(value))
      continue;
    Result<bool> isConstant = kernel.host->isConstant(parameter.name);
    if (!isConstant)
      return b.fail(isConstant.error());
    if (*isConstant)
      return b.fail(ErrorKind::Argument,
                    "'{0}' is a ct.Constant, so it needs a value in the "
                    "signature, not {1}",
                    parameter.name, value);
  }
  return arguments;
}

FailureOr<Values> bindSignature(Builder &b, mlir::Block &entry,
                                Function &kernel, const Signature &signature) {
  return SignatureBinder(b, entry, kernel).bind(signature);
}

} // namespace tilec::frontend
