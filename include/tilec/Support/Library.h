#ifndef TILEC_SUPPORT_LIBRARY_H
#define TILEC_SUPPORT_LIBRARY_H

#include "tilec/Support/Error.h"

#include <vector>

namespace tilec {

/// A shared library that stays open for the rest of the process.
class Library {
public:
  /// Opens one of `names`: the first that the process already has, since a
  /// driver's handles mean nothing to another copy of it, or else the first
  /// that loads. `what` names it in errors.
  static Result<Library> open(std::string what,
                              const std::vector<std::string> &names);

  /// Whether the process already has one of `names`.
  static bool isLoaded(const std::vector<std::string> &names);

  /// Sets `function` to the symbol called `name`. `checkBound` reports failure.
  template <typename T>
  void bind(T *&function, const char *name) {
    function = reinterpret_cast<T *>(find(name));
  }

  /// Fails if a symbol was missing, saying that `version` is needed.
  Result<> checkBound(const std::string &version) const;

private:
  Library(std::string what, void *handle)
      : what(std::move(what)), handle(handle) {}
  void *find(const char *name);

  std::string what;
  void *handle;
  const char *missing = nullptr;
};

} // namespace tilec

#endif // TILEC_SUPPORT_LIBRARY_H
