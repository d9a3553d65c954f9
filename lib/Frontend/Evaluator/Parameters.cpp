#include "Evaluator/Parameters.h"

#include "Builtins/Builtins.h"
#include "Builtins/Objects.h"
#include "Values/Arrays.h"
#include "tilec/Dialect/Tile/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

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
  FailureOr<Value> annotate(llvm::StringRef name, const Value &value);
  mlir::Value addArgument(mlir::Type type) {
    return entry.addArgument(
        type, mlir::NameLoc::get(b.ops.getStringAttr(itemName), b.getLoc()));
  }
  mlir::Value addArray(tile::ArrayType type) {
    return b.arrayArguments.emplace_back(addArgument(type));
  }
  FailureOr<Value> bindConstant(const ConstantConstraint &constant);
  FailureOr<Value> bindArray(const ArrayConstraint &array);
  FailureOr<Value> bindScalar(const ScalarConstraint &promise);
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
  unsigned bits =
      array.isPointer && !array.isSmall ? 64 : getBitWidth(array.indexType);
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
                  "the signature names '{0}', which is not defined", name);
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
          },
          [&](const NamedObject &object) -> Bound {
            return findClass(object.name);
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
  if (tuple.className == TupleConstraint::descriptorClass &&
      kernel.host->getLanguage() == Language::Triton) {
    items.insert(items.begin(), Named{TupleConstraint::descriptorClass});
    return b.makeCompound(Compound::View, items);
  }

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

FailureOr<Value> SignatureBinder::bindScalar(const ScalarConstraint &promise) {
  TRY(b.checkSupported(promise.dtype));
  Tile scalar = Tile::get(addArgument(b.getType(promise.dtype)), promise.dtype);
  if (promise.isOne)
    return b.makeLoose(Integer(1));
  if (!promise.isLoose)
    return Value(scalar);
  Tile rounded = TRY(b.convert(scalar, DType::Float32));
  rounded.wide = scalar.ir;
  return Value(rounded);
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
  return bindScalar(*item.as<ScalarConstraint>());
}

/// A scalar has the dtype that its parameter is annotated with, whatever the
/// signature passes, unless that would lose some of the argument.
FailureOr<Value> SignatureBinder::annotate(llvm::StringRef name,
                                           const Value &value) {
  const auto *scalar = value.as<Tile>();
  std::optional<DType> dtype = kernel.host->getDType(name);
  if (!scalar || !dtype || (scalar->dtype == *dtype && !scalar->isLoose))
    return value;
  if (isFloat(*dtype) && isFloat(scalar->dtype) && !scalar->isConstant() &&
      !scalar->wide)
    return b.fail(ErrorKind::Argument,
                  "'{0}' is annotated with {1}, but the signature has {2}",
                  name, *dtype, scalar->dtype);
  return b.convertImplicitly(*scalar, *dtype, ("'" + name + "'").str());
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
    const Value &value = arguments.emplace_back(
        TRY(annotate(parameter.name, TRY(bindItem(item)))));
    if (frontend::isConstant(value))
      continue;
    Result<bool> isConstant = kernel.host->isConstant(parameter.name);
    if (!isConstant)
      return b.fail(isConstant.error());
    if (*isConstant)
      return b.fail(ErrorKind::Argument,
                    "'{0}' is a {2}, so it needs a value in the "
                    "signature, not {1}",
                    parameter.name, value, kernel.rules->traits.constant);
  }
  return arguments;
}

FailureOr<Values> bindSignature(Builder &b, mlir::Block &entry,
                                Function &kernel, const Signature &signature) {
  return SignatureBinder(b, entry, kernel).bind(signature);
}

/// Passes `argument` as a float32, if the kernel only ever rounds it to one.
static bool tryToNarrow(Builder &b, mlir::BlockArgument argument) {
  mlir::Type narrow = b.getType(DType::Float32);
  if (!llvm::all_of(argument.getUsers(), [&](mlir::Operation *user) {
        return isa<mlir::arith::TruncFOp>(user) &&
               user->getResult(0).getType() == narrow;
      }))
    return false;
  argument.setType(narrow);
  for (mlir::Operation *user : llvm::to_vector(argument.getUsers())) {
    user->getResult(0).replaceAllUsesWith(argument);
    user->erase();
  }
  return true;
}

static void setPromise(Builder &b, mlir::BlockArgument argument,
                       llvm::StringRef name, mlir::Attribute value) {
  mlir::Block &entry = *argument.getOwner();
  auto kernel = cast<tile::KernelOp>(entry.getParentOp());
  // An argument can have attributes only once the type has it.
  kernel.setFunctionType(b.ops.getFunctionType(entry.getArgumentTypes(), {}));
  kernel.setArgAttr(argument.getArgNumber(), name, value);
}

/// `rest` starts at the arguments of `items`, and is moved past them.
static void settle(Builder &b, std::vector<tilec::Parameter> &items,
                   llvm::MutableArrayRef<mlir::BlockArgument> &rest) {
  auto settleArray = [&](ArrayConstraint &array) {
    array.isSmall |= b.readsNarrowStrides && !array.isPointer &&
                     array.indexType == DType::Int32;
    return rest.consume_front();
  };
  for (tilec::Parameter &item : items) {
    if (auto *tuple = std::get_if<TupleConstraint>(&item.constraint)) {
      settle(b, tuple->items, rest);
    } else if (auto *array = std::get_if<ArrayConstraint>(&item.constraint)) {
      mlir::BlockArgument argument = settleArray(*array);
      if (array->isSmall && !array->isPointer)
        setPromise(b, argument, tile::KernelOp::smallName, b.ops.getUnitAttr());
    } else if (auto *list = std::get_if<ListConstraint>(&item.constraint)) {
      rest.consume_front();
      settleArray(list->element);
    } else if (auto *scalar = std::get_if<ScalarConstraint>(&item.constraint)) {
      mlir::BlockArgument argument = rest.consume_front();
      if (scalar->isLoose && tryToNarrow(b, argument))
        *scalar = {DType::Float32};
      if (int64_t power = scalar->divisor & -scalar->divisor; power != 1)
        setPromise(b, argument, tile::KernelOp::divisorName,
                   b.ops.getI64IntegerAttr(power));
    }
  }
}

/// Erases each of `b.spare` that is not needed, users first.
static void dropSpare(Builder &b, mlir::Block &entry) {
  auto isSpare = [&](mlir::Value value) { return b.spare.contains(value); };
  llvm::SmallVector<mlir::Operation *> owners;
  entry.walk([&](mlir::Operation *op) {
    if (llvm::any_of(op->getResults(), isSpare))
      owners.push_back(op);
  });
  mlir::IRRewriter rewriter(b.ops);
  for (mlir::Operation *op : llvm::reverse(owners)) {
    llvm::BitVector unused;
    for (mlir::Value result : op->getResults())
      unused.push_back(isSpare(result) && result.use_empty());
    if (auto branch = dyn_cast<mlir::scf::IfOp>(op); branch && unused.any()) {
      branch.thenYield()->eraseOperands(unused);
      branch.elseYield()->eraseOperands(unused);
      rewriter.eraseOpResults(op, unused);
    } else if (unused.all() && mlir::isOpTriviallyDead(op)) {
      op->erase();
    }
  }
}

Signature settleSignature(Builder &b, mlir::Block &entry, Signature signature) {
  if (!b.spare.empty())
    dropSpare(b, entry);
  llvm::MutableArrayRef<mlir::BlockArgument> rest = entry.getArguments();
  settle(b, signature.parameters, rest);
  return signature;
}

} // namespace tilec::frontend
