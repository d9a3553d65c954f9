#include "tilec/Target/Targets.h"
#include "tilec/Support/ForkGuard.h"
#include "tilec/Support/TargetNames.h"
#include "tilec/Target/Backend.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace tilec;

static std::string listTargets() {
  std::string names = "cpu, x86-64-v3, x86-64-v4, aarch64, aarch64-dotprod";
  for (auto list : {listNVIDIATargets, listAMDTargets})
    names += ", " + llvm::join(list(), ", ");
  return names;
}

static std::unique_ptr<Backend> createBackend(llvm::StringRef name) {
  using Factory = std::unique_ptr<Backend> (*)(llvm::StringRef);
  std::initializer_list<Factory> factories = {
      createCPUBackend, createNVIDIABackend, createAMDBackend};
  for (Factory create : factories)
    if (std::unique_ptr<Backend> backend = create(name))
      return backend;
  return nullptr;
}

Result<const Backend *> tilec::getBackend(std::string_view target) {
  // Kept, because asking a virtual CPU for its features is slow.
  static std::mutex mutex;
  ForkSafeLock lock(mutex);
  static auto &backends = *new llvm::StringMap<std::unique_ptr<Backend>>;
  std::string name = getCanonicalTarget(target);
  if (auto found = backends.find(name); found != backends.end())
    return found->second.get();
  if (std::unique_ptr<Backend> backend = createBackend(name))
    return (backends[name] = std::move(backend)).get();

  return Error{ErrorKind::Argument, "unknown target '" + std::string(target) +
                                        "'; the targets are " + listTargets()};
}
