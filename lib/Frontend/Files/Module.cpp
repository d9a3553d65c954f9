#include "Files/Module.h"

#include "Builtins/Builtins.h"
#include "Evaluator/Evaluator.h"
#include "Limits.h"

using llvm::StringRef;

namespace tilec::frontend {

Module::Module(Importer &importer, std::unique_ptr<SyntaxTree> syntax,
               std::string name, std::string folder, bool isPackage)
    : importer(importer), tree(std::move(syntax)), effects(tree->source),
      name(std::move(name)), folder(std::move(folder)), isPackage(isPackage),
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

Result<> Module::checkGlobal(StringRef variable) const {
  return importer.checkUnchanged("'" + variable + "'", [&](const Module &file) {
    if (&file == this)
      if (std::optional<Span> span = effects.findGlobalStore(variable))
        return span;
    return file.effects.findModuleStore(
        name, variable, /*byTable=*/&file == this || &file == importer.main);
  });
}

Result<> Module::checkMember(StringRef type, StringRef attribute) const {
  return importer.checkUnchanged(
      "'" + type + "." + attribute + "'", [&](const Module &file) {
        return &file == this || file.effects.mentions(type)
                   ? file.effects.findClassStore(type, attribute)
                   : std::nullopt;
      });
}

Result<> Module::checkContents(StringRef variable,
                               const HostValue &value) const {
  const auto *object = std::get_if<std::shared_ptr<HostObject>>(&value);
  const auto *composite = std::get_if<Composite>(&value);
  return importer.checkUnchanged(
      "'" + variable + "'", [&](const Module &file) -> std::optional<Span> {
        if (composite && composite->kind == Composite::Instance)
          return &file == this ? effects.findDirectStore(variable)
                               : std::nullopt;
        if (object && (*object)->asFunction())
          for (StringRef part : {"__code__", "__defaults__", "__kwdefaults__"})
            if (auto span = file.effects.findDirectStore(variable, part))
              return span;
        return std::nullopt;
      });
}

Lookup Module::lookup(StringRef variable) {
  std::optional<Error> doubt;
  Lookup found = search(variable, doubt);
  // An unknown module is trusted to leave Python's and tilec's names alone.
  if (doubt && found && *found && !std::holds_alternative<Symbol>(**found))
    return *doubt;
  return found;
}

Lookup Module::search(StringRef variable, std::optional<Error> &doubt) {
  if (variable == "__name__" && !getScope().variables.contains(variable))
    return HostValue(name);
  TRY(checkGlobal(variable));
  auto getEarlierStores = [&](StringRef key) -> llvm::ArrayRef<uint32_t> {
    auto found = getScope().variables.find(key);
    if (found == getScope().variables.end())
      return {};
    llvm::ArrayRef<uint32_t> stores = storesOf[found->second];
    return {stores.begin(), llvm::lower_bound(stores, horizon)};
  };
  // Any `import *` may bind the variable too.
  Search state{variable, getEarlierStores(variable), getEarlierStores("*"),
               doubt};
  llvm::ArrayRef<uint32_t> &own = state.own, &stars = state.stars;
  while (!own.empty() || !stars.empty()) {
    bool isStar = own.empty() || (!stars.empty() && stars.back() > own.back());
    uint32_t store = (isStar ? stars : own).consume_back();
    if (auto known = values.find(store); known != values.end())
      return known->second;
    Lookup found = evaluateStore(store, state);
    if (found && !*found)
      continue;
    TRY(found ? checkContents(variable, **found) : Result<>());
    if (found && !isStar)
      values[store] = **found;
    return found;
  }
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
  HostValue isSkipped = TRY(evaluate(negation, branch));
  return conditions[&branch] = !std::get<bool>(isSkipped);
}

bool Module::importsLibrary(uint32_t store) const {
  for (const Stmt *stmt = findOwner(tree->body, store); stmt;
       stmt = findOwner(stmt->body, store)) {
    if (stmt->kind != Stmt::Import)
      continue;
    const ImportedName &imported = stmt->imports[store - stmt->stores.begin];
    StringRef package = imported.module.split('.').first;
    return package == "tilec" || package == "cuda" || package == "triton" ||
           (imported.member.empty() && Importer::isBuiltIn(package));
  }
  return false;
}

bool Module::mayRaise(Block block, uint32_t store) {
  // Any other module may be missing, or may fail to import what it needs.
  auto isCertain = [](const ImportedName &imported) {
    if (!imported.member.empty() && imported.member != "*")
      return imported.module == "tilec" &&
             isKnownSymbol(("tilec." + imported.member).str());
    return Importer::isBuiltIn(imported.module) &&
           !imported.module.contains('.') &&
           !llvm::is_contained(
               {"cuda", "ml_dtypes", "numpy", "torch", "triton"},
               imported.module);
  };
  return llvm::any_of(block, [&](const Stmt *stmt) {
    if (stmt->stores.begin > store || stmt->kind == Stmt::Pass)
      return false;
    if (stmt->kind == Stmt::Import)
      return !llvm::all_of(stmt->imports, isCertain);
    if (stmt->kind != Stmt::Assign || stmt->targets.size() != 1 ||
        stmt->targets.front()->kind != Expr::Name)
      return true;
    // A Symbol is taken on trust, and may not exist.
    Result<HostValue> value = evaluate(*stmt->value, *stmt);
    return !value || std::holds_alternative<Symbol>(*value);
  });
}

Lookup Module::evaluateStore(uint32_t store, Search &search) {
  auto refuseFork = [&](const Stmt &fork) {
    return refuse(fork.span, "'" + search.variable +
                                 "', which depends on whether this raises,");
  };
  // If a store is the only one, the variable has that value or none.
  bool hasRival = !search.own.empty() || !search.stars.empty();
  const Stmt *fork = nullptr;
  const Stmt *stmt = findOwner(tree->body, store);
  while (stmt) {
    if (++importer.steps > maxSteps || isStackNearlyFull())
      return makeError(tree->source, stmt->span, ErrorKind::Recursion,
                       "this depends on too many other statements");
    const Stmt *inBody = findOwner(stmt->body, store);
    const Stmt *inElse = findOwner(stmt->orElse, store);
    if (stmt->kind == Stmt::If && (inBody || inElse)) {
      bool taken = TRY(isTaken(*stmt));
      stmt = taken ? inBody : inElse;
    } else if (stmt->kind == Stmt::Try && !inBody) {
      // The store is in a handler.
      bool isStandIn = !search.own.empty() &&
                       search.own.back() >= stmt->stores.begin &&
                       importsLibrary(search.own.back());
      if (!isStandIn && mayRaise(stmt->body, store))
        return refuseFork(*stmt);
      return std::nullopt;
    } else if (inBody &&
               (stmt->kind == Stmt::Try || stmt->kind == Stmt::With)) {
      if (hasRival && !importsLibrary(store) && mayRaise(stmt->body, store))
        fork = stmt;
      stmt = inBody;
    } else {
      Lookup found = evaluateBinding(*stmt, store, search);
      return fork && found && *found ? refuseFork(*fork) : found;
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
                               Search &search) {
  StringRef variable = search.variable;
  switch (stmt.kind) {
  case Stmt::Assign:
  case Stmt::Update:
    return evaluateAssignment(stmt, variable);
  case Stmt::Import:
    return evaluateImport(stmt, stmt.imports[store - stmt.stores.begin],
                          search);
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
  HostValue value = TRY(evaluate(*stmt.value, stmt));
  for (const Expr *target : llvm::reverse(stmt.targets))
    if (const HostValue *part = findPart(*target, value, variable))
      return *part;
  return refuse(stmt.span, "'" + variable + "'");
}

} // namespace tilec::frontend
