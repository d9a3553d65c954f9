#ifndef TILEC_TARGET_STAGEDUMP_H
#define TILEC_TARGET_STAGEDUMP_H

#include "tilec/Support/Error.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/Twine.h"

namespace tilec {

/// Keeps each stage of one compile as `<folder>/<stem>.<number>-<name>`.
class StageDump {
public:
  StageDump() = default;
  /// With an empty `folder`, nothing is kept.
  StageDump(std::string folder, std::string stem)
      : folder(std::move(folder)), stem(std::move(stem)) {}

  bool isEnabled() const { return !folder.empty(); }

  /// Calls `print` only if enabled, and creates the folder if need be.
  void write(const llvm::Twine &name,
             llvm::function_ref<void(llvm::raw_ostream &)> print);
  void write(const llvm::Twine &name, llvm::StringRef bytes);

  /// The first write that failed, if any did.
  const Result<> &getStatus() const { return status; }

private:
  std::string folder;
  std::string stem;
  unsigned count = 0;
  Result<> status;
};

} // namespace tilec

#endif // TILEC_TARGET_STAGEDUMP_H
