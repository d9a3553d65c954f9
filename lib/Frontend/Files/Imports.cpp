// The imports of a file that is never run.

#include "Builtins/Builtins.h"
#include "Files/Module.h"

#include "llvm/Support/SaveAndRestore.h"

using llvm::StringRef;

namespace tilec::frontend {

/// If host code has put folders before the file's own, only those that were
/// given in their place are searched.
Lookup Module::importModule(const Stmt &stmt, StringRef module) {
  Result<> isUsual = importer.checkUnchanged(
      "where '" + module + "' is imported from", [&](const Module &file) {
        return file.effects.findPathChange(
            &file == this ? std::optional(stmt.span.begin) : std::nullopt);
      });
  Lookup found = importer.import(module, folder, bool(isUsual));
  if (isUsual || !found || *found)
    return found;
  Error error = isUsual.error();
  error.message = "this changes where '" + module.str() +
                  "' is imported from; give the folders with -I, in the order "
                  "that Python searches them";
  return error;
}

Lookup Module::findExported(StringRef variable, std::optional<Error> &doubt) {
  if (!effects.mentions("__all__"))
    return variable.starts_with("_") ? std::nullopt : search(variable, doubt);

  const auto *listing = llvm::find_if(tree->body, [](const Stmt *stmt) {
    return stmt->kind == Stmt::Assign && stmt->targets[0]->text == "__all__" &&
           (stmt->value->kind == Expr::List ||
            stmt->value->kind == Expr::Tuple) &&
           llvm::all_of(stmt->value->operands, [](const Expr *item) {
             return item->kind == Expr::String;
           });
  });
  if (listing != tree->body.end() && !effects.isRepeated("__all__")) {
    auto isVariable = [&](const Expr *item) { return item->text == variable; };
    return llvm::any_of((*listing)->value->operands, isVariable)
               ? getAttribute(variable)
               : std::nullopt;
  }
  // The list is computed, which matters only if the module has the name.
  Lookup found = search(variable, doubt);
  if (!found || !*found || std::holds_alternative<Symbol>(**found))
    return found;
  return refuse(effects.findName("__all__"),
                "whether __all__ has '" + variable + "'");
}

Lookup Module::evaluateImport(const Stmt &stmt, const ImportedName &imported,
                              Search &search) {
  // A package that imports from itself sees only what came before.
  llvm::SaveAndRestore before(horizon, stmt.stores.begin);
  auto fail = [&](const llvm::Twine &message) {
    return makeError(tree->source, stmt.span, ErrorKind::File, message.str());
  };
  bool isStar = imported.member == "*";
  Lookup module = importModule(stmt, imported.module);
  if (module && !*module)
    module = fail("the module '" + imported.module +
                  (importer.mayOpenFiles
                       ? "' was not found; give its folder with -I, or use "
                         "ct.compile from Python if it has to be run"
                       : "' cannot be imported here; put what the kernel needs "
                         "of it in the same source"));
  if (!module && isStar) {
    search.doubt = module.error();
    return std::nullopt;
  }
  if (!module || imported.member.empty())
    return module;

  StringRef member = isStar ? search.variable : imported.member;
  if (const auto *symbol = std::get_if<Symbol>(&**module)) {
    std::string qualified = symbol->name + "." + member.str();
    if (isStar && !isKnownSymbol(qualified))
      return std::nullopt;
    return HostValue(Symbol{qualified});
  }
  auto &file =
      static_cast<Module &>(*std::get<std::shared_ptr<HostObject>>(**module));
  if (isStar)
    return file.findExported(member, search.doubt);
  Lookup found = file.getAttribute(member);
  if (found && !*found)
    return fail("the module '" + imported.module + "' has no '" + member + "'");
  return found;
}

} // namespace tilec::frontend
