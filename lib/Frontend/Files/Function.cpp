#include "Files/Module.h"

#include "Builtins/Builtins.h"
#include "tilec/Support/Environment.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringSwitch.h"

using llvm::StringRef;

namespace tilec::frontend {

namespace {
/// What the decorators make of a function.
struct Decoration {
  /// The arguments of `ct.kernel` or `triton.jit`.
  llvm::ArrayRef<const Expr *> hints;
  Language language = Language::CuTile;
  bool isManager = false;
  bool isStatic = false;
};

class FileFunction final : public HostFunction {
public:
  FileFunction(Module &module, const Stmt &definition, const Stmt &owner,
               const Decoration &decoration)
      : module(module), definition(definition), owner(owner),
        decoration(decoration) {}

  std::string describe() const override {
    return "the function '" + definition.text.str() + "'";
  }
  Lookup getAttribute(std::string_view) override { return std::nullopt; }
  Lookup lookup(std::string_view name) override { return module.lookup(name); }
  Result<FunctionSource> getSource() override;
  Lookup getDefault(std::string_view parameter) override;
  bool isContextManager() const override { return decoration.isManager; }
  bool isStatic() const override { return decoration.isStatic; }
  Language getLanguage() const override { return decoration.language; }
  Lookup findClass(std::string_view name) override;
  Result<bool> isConstant(std::string_view parameter) override;
  std::optional<DType> getDType(std::string_view parameter) override;
  Result<KernelHints> getHints(std::string_view target) override;

private:
  const Parameter &find(StringRef name) const {
    return *std::ranges::find(definition.parameters, name, &Parameter::name);
  }
  Result<std::optional<int64_t>> evaluateHint(const Expr &expr,
                                              StringRef target);
  Result<KernelHints> getTritonHints();

  Module &module;
  const Stmt &definition;
  const Stmt &owner;
  Decoration decoration;
};
} // namespace

Result<FunctionSource> FileFunction::getSource() {
  const Source &file = module.getSource();
  StringRef text = file.text;
  size_t begin = text.find_last_of("\r\n", definition.span.begin) + 1;
  size_t end = text.find_first_of("\r\n", definition.span.end);
  return FunctionSource{file.file, definition.span.line,
                        text.slice(begin, end).str()};
}

Lookup FileFunction::getDefault(std::string_view parameter) {
  Result<HostValue> value =
      module.evaluate(*find(parameter).defaultValue, owner);
  return value ? Lookup(std::move(*value)) : value.error();
}

/// `name` is `module.Class`, where the module is this one or one that it names.
Lookup FileFunction::findClass(std::string_view name) {
  auto [path, last] = StringRef(name).rsplit('.');
  if (Importer::isBuiltIn(path))
    return isKnownSymbol(name) ? Lookup(HostValue(Symbol{std::string(name)}))
                               : std::nullopt;
  if (last.empty())
    return module.lookup(name);
  if (Lookup own = module.lookup(last); !own || *own)
    return own;
  Lookup other = module.lookup(path.substr(path.rfind('.') + 1));
  if (!other || !*other)
    return other;
  const auto *object = std::get_if<std::shared_ptr<HostObject>>(&**other);
  return object ? (*object)->getAttribute(last) : std::nullopt;
}

Result<bool> FileFunction::isConstant(std::string_view parameter) {
  const Expr *annotation = find(parameter).annotation;
  return annotation &&
         llvm::is_contained({"tilec.Constant", "triton.language.constexpr"},
                            module.findSymbol(*annotation, definition));
}

std::optional<DType> FileFunction::getDType(std::string_view parameter) {
  const Expr *annotation = find(parameter).annotation;
  std::string symbol =
      annotation ? module.findSymbol(*annotation, definition) : "";
  if (symbol == "tilec.ScalarInt64")
    return DType::Int64;
  auto [package, name] = StringRef(symbol).split('.');
  return package == "tilec" ? parseDType(name) : std::nullopt;
}

Result<std::optional<int64_t>> FileFunction::evaluateHint(const Expr &expr,
                                                          StringRef target) {
  const Expr *chosen = &expr;
  if (expr.kind == Expr::Call &&
      module.findSymbol(expr[0], definition) == "tilec.ByTarget") {
    chosen = nullptr;
    for (const Expr *choice : expr.operands.drop_front())
      if (choice->kind == Expr::Keyword &&
          (choice->text == target || (choice->text == "default" && !chosen)))
        chosen = choice->operands.front();
  }
  HostValue value =
      TRY(chosen ? module.evaluate(*chosen, definition) : HostValue());
  if (std::holds_alternative<std::monostate>(value))
    return std::nullopt;
  if (const Integer *integer = std::get_if<Integer>(&value))
    return static_cast<int64_t>(std::min<Integer>(*integer, INT64_MAX));
  return makeError(module.getSource(), chosen->span, ErrorKind::Type,
                   "a hint must be an integer or None");
}

/// The other keywords of `triton.jit` concern its launcher alone.
Result<KernelHints> FileFunction::getTritonHints() {
  KernelHints result{.isDebug = getEnvFlag("TRITON_DEBUG", false),
                     .dotPrecision = getEnv("TRITON_F32_DEFAULT").value_or("")};
  for (const Expr *hint : decoration.hints) {
    if (hint->kind != Expr::Keyword || hint->text != "debug")
      continue;
    HostValue value = TRY(module.evaluate((*hint)[0], definition));
    const bool *flag = std::get_if<bool>(&value);
    result.isDebug |= flag && *flag;
  }
  return result;
}

Result<KernelHints> FileFunction::getHints(std::string_view target) {
  if (decoration.language == Language::Triton)
    return getTritonHints();
  KernelHints result;
  for (const Expr *hint : decoration.hints) {
    auto *field = llvm::StringSwitch<std::optional<int64_t> *>(hint->text)
                      .Case("num_ctas", &result.numCTAs)
                      .Case("occupancy", &result.occupancy)
                      .Case("opt_level", &result.optLevel)
                      .Case("num_worker_warps", &result.numWorkerWarps)
                      .Case("warp_roles", &result.warpRoles)
                      .Default(nullptr);
    if (!field || hint->kind != Expr::Keyword)
      return makeError(module.getSource(), hint->span, ErrorKind::Type,
                       "ct.kernel takes the keywords num_ctas, occupancy, "
                       "opt_level, num_worker_warps and warp_roles");
    *field = TRY(evaluateHint((*hint)[0], target));
  }
  return result;
}

Lookup defineFunction(Module &module, const Stmt &definition,
                      llvm::ArrayRef<const Expr *> decorators,
                      const Stmt &owner) {
  static constexpr llvm::StringLiteral harmless[] = {
      "tilec.function", "functools.cache", "functools.lru_cache",
      "typing.no_type_check"};
  Decoration decoration;
  for (const Expr *decorator : llvm::reverse(decorators)) {
    bool isCall = decorator->kind == Expr::Call;
    std::string symbol = module.findCallee(*decorator, owner);
    decoration.isStatic = symbol == "triton.constexpr_function";
    if (decoration.isStatic || symbol == "triton.jit")
      decoration.language = Language::Triton;
    // Whatever wraps a kernel concerns the host alone.
    if (symbol == "tilec.kernel" || decoration.language == Language::Triton) {
      decoration.hints = decorator->operands.drop_front(
          isCall ? 1 : decorator->operands.size());
      break;
    }
    if (symbol == "contextlib.contextmanager" && !isCall &&
        !decoration.isManager)
      decoration.isManager = true;
    else if (!llvm::is_contained(harmless, symbol))
      return module.refuse(decorator->span, "this decorator");
  }
  return HostValue(
      std::make_shared<FileFunction>(module, definition, owner, decoration));
}

} // namespace tilec::frontend
