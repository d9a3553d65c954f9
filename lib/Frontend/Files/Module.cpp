#include "Files/Module.h"

#include "Builtins/Builtins.h"
#include "Evaluator/Evaluator.h"
#include "Limits.h"

using llvm::StringRef;

namespace tilec::frontend {

Module::Module(Importer &importer, std::unique_ptr<SyntaxTree> syntax,
               std::string name, std::string folder, bool isPackage)
    : importer(importer), tree(std::move(syntax)), name(std::move(name)),
      folder(std::move(folder)), isPackage(isPackage),
      storesOf(getScope().names.size()), horizon(getScope().stores.size()) {
  for (auto [store, variable] : llvm::enumerate(getScope().stores))
    storesOf[variable].push_back(store);
}

Lookup Module::getAttribute(std::string_view attribute) {
  Lookup found = lookup(attribute);
  if (!found || *found || !isPackage)
    return found;
  return importer.importFrom(folder, attribute);
}

Lookup Module::lookup(StringRef variable) {
  auto getEarlierStores = [&](StringRef key) -> llvm::ArrayRef<uint32_t> {
    auto found = getScope().variables.find(key);
    if (found == getScope().variables.end())
      return {};
    llvm::ArrayRef<uint32_t> stores = storesOf[found->second];
    return {stores.begin(), llvm::lower_bound(stores, horizon)};
  };
  // Any `import *` may bind the variable too.
  llvm::ArrayRef<uint32_t> own = getEarlierStores(variable);
  llvm::ArrayRef<uint32_t> stars = getEarlierStores("*");
  while (!own.empty() || !stars.empty()) {
    bool isStar = own.empty() || (!stars.empty() && stars.back() > own.back());
    uint32_t store = (isStar ? stars : own).consume_back();
    if (auto known = values.find(store); known != values.end())
      return known->second;
    Lookup found = evaluateStore(tree->body, store, variable);
    if (found && *found && !isStar)
      values[store] = **found;
    if (!found || *found)
      return found;
  }
  if (variable == "__name__")
    return HostValue(name);
  return std::nullopt;
}

Result<HostValue>
Module::evaluate(const Expr &expr, const Stmt &stmt,
                 llvm::function_ref<Lookup(StringRef)> locals) {
  llvm::SaveAndRestore before(horizon, stmt.stores.begin);
  return Evaluator::evaluateConstant(
      tree->source, expr,
      [&](std::string_view variable) {
        Lookup local = locals ? locals(variable) : std::nullopt;
        return !local || *local ? local : lookup(variable);
      },
      importer.steps);
}

std::string Module::findSymbol(const Expr &expr, const Stmt &stmt) {
  Result<HostValue> value = evaluate(expr, stmt);
  const Symbol *symbol = value ? std::get_if<Symbol>(&*value) : nullptr;
  return symbol ? symbol->name : "";
}

/// The statement of `block` that `store` is in, or null.
static const Stmt *findOwner(Block block, uint32_t store) {
  const auto *found = llvm::partition_point(
      block, [&](const Stmt *stmt) { return stmt->stores.end <= store; });
  return found != block.end() && (*found)->stores.begin <= store ? *found
                                                                 : nullptr;
}

Result<bool> Module::isTaken(const Stmt &branch) {
  if (auto known = conditions.find(&branch); known != conditions.end())
    return known->second;
  Expr negation{
      Expr::Unary, Operator::Not, branch.value->span, {}, branch.value};
  Result<HostValue> isSkipped = evaluate(negation, branch);
  if (!isSkipped)
    return isSkipped.error();
  return conditions[&branch] = !std::get<bool>(*isSkipped);
}

Lookup Module::evaluateStore(Block block, uint32_t store, StringRef variable) {
  const Stmt *stmt = findOwner(block, store);
  while (stmt) {
    if (++importer.steps > maxSteps || isStackNearlyFull())
      return makeError(tree->source, stmt->span, ErrorKind::Recursion,
                       "this depends on too many other statements");
    const Stmt *inBody = findOwner(stmt->body, store);
    const Stmt *inElse = findOwner(stmt->orElse, store);
    if (stmt->kind == Stmt::If && (inBody || inElse)) {
      Result<bool> taken = isTaken(*stmt);
      if (!taken)
        return taken.error();
      stmt = *taken ? inBody : inElse;
    } else if (stmt->kind == Stmt::Try ||
               (stmt->kind == Stmt::With && inBody)) {
      stmt = inBody; // Nothing is taken to raise.
    } else {
      return evaluateBinding(*stmt, store, variable);
    }
  }
  return std::nullopt;
}

Error Module::refuse(Span span, const llvm::Twine &what) const {
  return makeError(tree->source, span, ErrorKind::Unsupported,
                   (what + " cannot be evaluated without running the file; use "
                           "ct.compile from Python")
                       .str());
}

Lookup Module::evaluateBinding(const Stmt &stmt, uint32_t store,
                               StringRef variable) {
  switch (stmt.kind) {
  case Stmt::Assign:
  case Stmt::Update:
    return evaluateAssignment(stmt, variable);
  case Stmt::Import:
    return evaluateImport(stmt, stmt.imports[store - stmt.stores.begin],
                          variable);
  case Stmt::Def:
  case Stmt::Class:
    if (stmt.text == variable)
      return stmt.kind == Stmt::Def
                 ? defineFunction(*this, stmt, stmt.decorators, stmt)
                 : defineClass(*this, stmt);
    [[fallthrough]];
  default:
    return refuse(stmt.span, "'" + variable + "'");
  }
}

/// The part of `value` that `target` gives to `variable`, or null.
static const HostValue *findPart(const Expr &target, const HostValue &value,
                                 StringRef variable) {
  if (target.kind == Expr::Name)
    return target.text == variable ? &value : nullptr;
  const auto *tuple = std::get_if<HostValue::Tuple>(&value);
  if ((target.kind != Expr::Tuple && target.kind != Expr::List) || !tuple ||
      tuple->size() != target.operands.size())
    return nullptr;
  for (size_t index = tuple->size(); index-- > 0;)
    if (const HostValue *part =
            findPart(target[index], (*tuple)[index], variable))
      return part;
  return nullptr;
}

Lookup Module::evaluateAssignment(const Stmt &stmt, StringRef variable) {
  Result<HostValue> value = evaluate(*stmt.value, stmt);
  if (!value)
    return value.error();
  for (const Expr *target : llvm::reverse(stmt.targets))
    if (const HostValue *part = findPart(*target, *value, variable))
      return *part;
  return refuse(stmt.span, "'" + variable + "'");
}

Lookup Module::evaluateImport(const Stmt &stmt, const ImportedName &imported,
                              StringRef variable) {
  // A package that imports from itself sees only what came before.
  llvm::SaveAndRestore before(horizon, stmt.stores.begin);
  auto fail = [&](const llvm::Twine &message) {
    return makeError(tree->source, stmt.span, ErrorKind::File, message.str());
  };
  bool isStar = imported.member == "*";
  Lookup module = importer.import(imported.module, folder);
  if (!module)
    return module;
  if (isStar && (!*module || variable.starts_with("_")))
    return std::nullopt;
  if (!*module)
    return fail("the module '" + imported.module +
                (importer.mayOpenFiles
                     ? "' was not found; give its folder with -I"
                     : "' cannot be imported here; put what the kernel needs "
                       "of it in the same source"));
  if (imported.member.empty())
    return module;

  StringRef member = isStar ? variable : imported.member;
  if (const auto *symbol = std::get_if<Symbol>(&**module)) {
    std::string qualified = symbol->name + "." + member.str();
    if (isStar && !isKnownSymbol(qualified))
      return std::nullopt;
    return HostValue(Symbol{qualified});
  }
  Lookup found =
      std::get<std::shared_ptr<HostObject>>(**module)->getAttribute(member);
  if (found && !*found && !isStar)
    return fail("the module '" + imported.module + "' has no '" + member + "'");
  return found;
}

} // namespace tilec::frontend
