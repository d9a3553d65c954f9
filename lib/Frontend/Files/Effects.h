#ifndef TILEC_LIB_FRONTEND_FILES_EFFECTS_H
#define TILEC_LIB_FRONTEND_FILES_EFFECTS_H

#include "Syntax/Source.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

namespace tilec::frontend {

/// What a file's host code might change other than by binding a name at its top
/// level. It is read off the tokens, functions included, and errs towards yes.
/// Each search gives the place of a statement that might.
class Effects {
public:
  /// `source` must outlive this.
  explicit Effects(const Source &source);

  /// A global of this file, as through `global` or `globals()`.
  std::optional<Span> findGlobalStore(llvm::StringRef name) const;

  /// An attribute of the module that is called `module`, wherever it is. With
  /// `byTable`, the file may have found it in `sys.modules` too.
  std::optional<Span> findModuleStore(llvm::StringRef module,
                                      llvm::StringRef attribute,
                                      bool byTable) const;

  /// The same for a class.
  std::optional<Span> findClassStore(llvm::StringRef type,
                                     llvm::StringRef attribute) const;

  /// An attribute, or with none any, of the variable `owner` itself.
  std::optional<Span> findDirectStore(llvm::StringRef owner,
                                      llvm::StringRef attribute = {}) const;

  /// Which folders an import searches first: before the byte `end`, or with no
  /// `end`, outside any function.
  std::optional<Span> findPathChange(std::optional<uint32_t> end) const;

  /// Whether the name is written at all, and outside imports more than once.
  bool mentions(llvm::StringRef name) const { return places.contains(name); }
  bool isRepeated(llvm::StringRef name) const {
    return counts.lookup(name) > 1;
  }
  /// The last place where it is.
  Span findName(llvm::StringRef name) const { return places.lookup(name); }

  /// What any import may load, as dotted names that may start with dots.
  const std::vector<std::string> &getImports() const { return imports; }

private:
  class Scanner;

  struct Store {
    /// The name before the dot. Empty for a global, and a bracket for the
    /// result of a call or a subscript.
    llvm::StringRef owner;
    /// Empty if it is computed.
    llvm::StringRef name;
    Span span;
  };

  std::optional<Span>
  findStore(llvm::StringRef name,
            llvm::function_ref<bool(llvm::StringRef)> isOwner) const;
  /// Whether an import binds `name` as `variable`.
  bool isImported(llvm::StringRef name, llvm::StringRef variable) const;
  /// Whether an import binds `name` to a variable that is passed on.
  bool isImportPassed(llvm::StringRef name) const;

  std::vector<Store> stores;
  /// The place, and whether it is in a function.
  std::vector<std::pair<Span, bool>> pathChanges;
  std::vector<std::string> imports;
  /// For the last part of each imported name, the variables that it is bound
  /// to.
  llvm::StringMap<llvm::SmallVector<llvm::StringRef, 1>> aliases;
  /// The names that are used whole, so that another variable may come to hold
  /// their objects.
  llvm::StringSet<> passed;
  llvm::StringMap<unsigned> counts;
  llvm::StringMap<Span> places;
};

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_FILES_EFFECTS_H
