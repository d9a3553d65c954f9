#ifndef TILEC_LIB_FRONTEND_FILES_MODULE_H
#define TILEC_LIB_FRONTEND_FILES_MODULE_H

#include "Files/Effects.h"
#include "Syntax/AST.h"

#include "llvm/ADT/DenseMap.h"

#include <map>

namespace tilec::frontend {

class Module;

/// Finds and holds the modules that a file imports.
class Importer {
public:
  explicit Importer(std::vector<std::string> searchPaths)
      : searchPaths(std::move(searchPaths)) {}

  /// Whether the frontend knows the module by name, and reads no file of it.
  static bool isBuiltIn(llvm::StringRef name);

  /// `name` as it is written in an import in `folder`; it may start with dots.
  /// Without `usesMainFolder`, only the paths that were given are searched.
  Lookup import(llvm::StringRef name, llvm::StringRef folder,
                bool usesMainFolder = true);

  /// The module or package `name` directly in `folder`.
  Lookup importFrom(llvm::StringRef folder, llvm::StringRef name);

  /// Opens what `file` imports, and what those of its own folder import in
  /// turn, since any of them may change a value that a kernel reads.
  void survey(Module &file);

  /// Refuses `what` at the first place that `find` gives in any open module.
  Result<> checkUnchanged(
      const llvm::Twine &what,
      llvm::function_ref<std::optional<Span>(const Module &)> find) const;

  /// The file that the kernel is in.
  const Module *main = nullptr;
  bool mayOpenFiles = true;
  /// The files that have been read, in order.
  std::vector<std::string> files;
  /// The work of all evaluations together, which is what is limited.
  size_t steps = 0;

private:
  /// `stem` is a file less its ".py", or a folder.
  Lookup open(llvm::StringRef stem, bool mustBeFolder = false);

  std::vector<std::string> searchPaths;
  std::map<std::string, std::shared_ptr<Module>> modules;
};

/// A Python file that is never run. A name has the value of the last statement
/// that binds it, and only that statement and what it uses are evaluated. Where
/// running the file might give another value, the name is refused.
class Module final : public HostObject {
public:
  /// The attributes of a package include the modules in `folder`.
  Module(Importer &importer, std::unique_ptr<SyntaxTree> tree, std::string name,
         std::string folder, bool isPackage);

  std::string describe() const override { return "the module '" + name + "'"; }
  Lookup getAttribute(std::string_view attribute) override;

  /// A global, as a function that is called now would see it.
  Lookup lookup(llvm::StringRef variable);
  /// Evaluates a part of `stmt`, with the globals as they were before it. What
  /// `locals` finds hides them.
  Result<HostValue>
  evaluate(const Expr &expr, const Stmt &stmt,
           llvm::function_ref<Lookup(llvm::StringRef)> locals = nullptr);
  /// The name of the Symbol that `expr` stands for, or else an empty string.
  std::string findSymbol(const Expr &expr, const Stmt &stmt);
  /// The same for what `expr` calls, or for `expr` if it is no call.
  std::string findCallee(const Expr &expr, const Stmt &stmt) {
    return findSymbol(expr.kind == Expr::Call ? expr[0] : expr, stmt);
  }

  /// Says that `what` needs the file to be run.
  Error refuse(Span span, const llvm::Twine &what) const;

  /// Refuses an attribute of a class of this module that host code may set.
  Result<> checkMember(llvm::StringRef type, llvm::StringRef attribute) const;

  const Source &getSource() const { return tree->source; }
  const Effects &getEffects() const { return effects; }
  const std::string &getFolder() const { return folder; }

private:
  /// The search for one variable, from its last store backwards.
  struct Search {
    llvm::StringRef variable;
    /// Its stores before the one at hand, and those of `import *`.
    llvm::ArrayRef<uint32_t> own, stars;
    /// The refusal of an `import *` that was passed, and could not be read.
    std::optional<Error> &doubt;
  };

  const Scope &getScope() const { return tree->scopes.front(); }

  Lookup search(llvm::StringRef variable, std::optional<Error> &doubt);
  Result<> checkGlobal(llvm::StringRef variable) const;
  /// The same for what is inside its `value`.
  Result<> checkContents(llvm::StringRef variable,
                         const HostValue &value) const;

  /// These give nothing if the store turns out not to bind the variable.
  Lookup evaluateStore(uint32_t store, Search &search);
  Lookup evaluateBinding(const Stmt &stmt, uint32_t store, Search &search);
  Lookup evaluateAssignment(const Stmt &stmt, llvm::StringRef variable);
  Result<bool> isTaken(const Stmt &branch);
  /// Whether any of `block` that starts by `store` may raise an exception.
  bool mayRaise(Block block, uint32_t store);
  /// Whether `store` imports a built-in module itself, or a name from tilec.
  /// Any stand-in for it would mean the same to a kernel.
  bool importsLibrary(uint32_t store) const;

  // Imports.cpp
  Lookup evaluateImport(const Stmt &stmt, const ImportedName &imported,
                        Search &search);
  Lookup importModule(const Stmt &stmt, llvm::StringRef module);
  /// What `from ... import *` gives.
  Lookup findExported(llvm::StringRef variable, std::optional<Error> &doubt);

  Importer &importer;
  std::unique_ptr<SyntaxTree> tree;
  Effects effects;
  std::string name;
  std::string folder;
  bool isPackage;

  /// For each variable, its indices in `Scope::stores`.
  std::vector<std::vector<uint32_t>> storesOf;
  /// The stores before this one have happened: all of them, unless a statement
  /// is being evaluated.
  uint32_t horizon;
  llvm::DenseMap<uint32_t, HostValue> values;
  llvm::DenseMap<const Stmt *, bool> conditions;
};

/// What `definition` binds. `owner` is the statement of `module` that it is, or
/// is in.
Lookup defineFunction(Module &module, const Stmt &definition,
                      llvm::ArrayRef<const Expr *> decorators,
                      const Stmt &owner);
Lookup defineClass(Module &module, const Stmt &definition);
Lookup defineEnumeration(Module &module, const Stmt &definition,
                         bool isInteger);

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_FILES_MODULE_H
