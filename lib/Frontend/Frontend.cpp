#include "tilec/Frontend/Frontend.h"

#include "Evaluator/Evaluator.h"
#include "tilec/Dialect/Tile/Ops.h"

namespace tilec::frontend {

namespace {
/// Turns a signature into the arguments of a kernel.
class SignatureBinder {
public:
  SignatureBinder(Builder &b, mlir::Block &entry) : b(b), entry(entry) {}

  FailureOr<Values> bind(Evaluator::Function &kernel,
                         const Signature &signature);

private:
  FailureOr<Value> bindItem(const tilec::Parameter &item, bool inTuple);
  FailureOr<Value> bindConstant(const ConstantConstraint &constant);
  FailureOr<Value> bindArray(const ArrayConstraint &array);
  FailureOr<tile::Quantity> convert(const Quantity &quantity, unsigned bits);

  Builder &b;
  mlir::Block &entry;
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
  return Value(Array{array.dtype, entry.addArgument(type, b.getLoc())});
}

FailureOr<Value>
SignatureBinder::bindConstant(const ConstantConstraint &constant) {
  return std::visit(
      llvm::makeVisitor(
          [](std::monostate) -> Value { return None(); },
          [](bool value) -> Value { return Tile::getLoose(value); },
          [](int64_t value) -> Value { return Tile::getLoose(Integer(value)); },
          [](uint64_t value) -> Value {
            return Tile::getLoose(Integer(value));
          },
          [](double value) -> Value { return Tile::getLoose(value); },
          [](const std::string &text) -> Value { return String{text}; },
          [](DType dtype) -> Value { return dtype; }),
      constant.value);
}

FailureOr<Value> SignatureBinder::bindItem(const tilec::Parameter &item,
                                           bool inTuple) {
  TRY(b.spend());
  if (const auto *constant = item.as<ConstantConstraint>())
    return bindConstant(*constant);
  if (const auto *tuple = item.as<TupleConstraint>()) {
    Values items;
    for (const tilec::Parameter &inner : tuple->items)
      items.push_back(TRY(bindItem(inner, /*inTuple=*/true)));
    return b.makeTuple(items);
  }
  if (inTuple || item.as<ListConstraint>())
    return b.fail(ErrorKind::Unsupported,
                  "a list, or a tuple of anything but constants, is not "
                  "supported yet as an argument");
  if (const auto *array = item.as<ArrayConstraint>())
    return bindArray(*array);
  DType dtype = item.as<ScalarConstraint>()->dtype;
  TRY(b.checkSupported(dtype));
  return Value(
      Tile::get(entry.addArgument(b.getType(dtype), b.getLoc()), dtype));
}

FailureOr<Values> SignatureBinder::bind(Evaluator::Function &kernel,
                                        const Signature &signature) {
  const Stmt &definition = *kernel.tree->definition;
  for (const Parameter &parameter : definition.parameters) {
    auto place = b.at(parameter.span);
    if (parameter.kind == Parameter::Variadic)
      return b.fail(ErrorKind::Syntax,
                    "a '*' parameter of a kernel is not supported yet");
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
    const Value &value =
        arguments.emplace_back(TRY(bindItem(item, /*inTuple=*/false)));
    if (!item.as<ScalarConstraint>() && !item.as<ArrayConstraint>())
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

/// No target has clusters or levels of optimisation, so `num_ctas` and
/// `opt_level` are only checked.
static LogicalResult applyHints(Builder &b, tile::KernelOp kernel,
                                const KernelHints &hints) {
  auto check = [&](llvm::StringRef name, std::optional<int64_t> hint,
                   int64_t lowest, int64_t highest,
                   bool isPowerOfTwo) -> LogicalResult {
    if (!hint || (*hint >= lowest && *hint <= highest &&
                  (!isPowerOfTwo || llvm::isPowerOf2_64(*hint))))
      return llvm::success();
    return b.fail(ErrorKind::Value, "{0} must be {1}from {2} to {3}, not {4}",
                  name, llvm::StringRef(isPowerOfTwo ? "a power of two " : ""),
                  lowest, highest, *hint);
  };
  TRY(check("num_ctas", hints.numCTAs, 1, 16, true));
  TRY(check("opt_level", hints.optLevel, 0, 3, false));
  TRY(check("occupancy", hints.occupancy, 1, 32, false));
  TRY(check("num_worker_warps", hints.numWorkerWarps, 1, 16, true));
  if (hints.occupancy)
    kernel.setOccupancy(*hints.occupancy);
  if (hints.numWorkerWarps)
    kernel.setNumWarps(*hints.numWorkerWarps);
  return llvm::success();
}

static LogicalResult buildBody(Builder &b, Evaluator &evaluator,
                               Evaluator::Function &function,
                               const Signature &signature,
                               const KernelHints &hints) {
  llvm::StringRef name = signature.kernel;
  auto kernel = b.create<tile::KernelOp>(
      name.empty() ? function.tree->definition->text : name, mlir::TypeRange());
  TRY(applyHints(b, kernel, hints));
  mlir::Block &entry = kernel.getBody().front();
  Values arguments = TRY(SignatureBinder(b, entry).bind(function, signature));
  kernel.setFunctionType(b.ops.getFunctionType(entry.getArgumentTypes(), {}));
  b.ops.setInsertionPointToEnd(&entry);
  TRY(evaluator.run(function, arguments));
  b.create<tile::ReturnOp>();
  return llvm::success();
}

Result<mlir::OwningOpRef<mlir::ModuleOp>>
buildKernel(mlir::MLIRContext &context, HostFunction &kernel,
            const Signature &signature, const KernelHints &hints) {
  context.loadDialect<tile::TileDialect>();
  size_t steps = 0;
  Builder b(&context, steps);
  Evaluator evaluator(b);
  Result<Evaluator::Function *> function = evaluator.load(kernel);
  if (!function)
    return function.error();

  const SyntaxTree &tree = *(*function)->tree;
  b.place = {&tree.source, tree.definition->nameSpan};
  mlir::OwningOpRef<mlir::ModuleOp> module = mlir::ModuleOp::create(b.getLoc());
  b.ops.setInsertionPointToEnd(module->getBody());
  if (llvm::failed(buildBody(b, evaluator, **function, signature, hints)))
    return b.getError();
  return module;
}

} // namespace tilec::frontend
