#include "tilec/Support/Library.h"

#include <algorithm>

#include <dlfcn.h>

using namespace tilec;

Result<Library> Library::open(std::string what,
                              const std::vector<std::string> &names) {
  constexpr int mode = RTLD_NOW | RTLD_LOCAL;
  for (const std::string &name : names)
    if (void *handle = dlopen(name.c_str(), mode | RTLD_NOLOAD))
      return Library(std::move(what), handle);
  std::string reason;
  for (const std::string &name : names) {
    if (void *handle = dlopen(name.c_str(), mode))
      return Library(std::move(what), handle);
    if (reason.empty())
      reason = dlerror();
  }
  return Error{ErrorKind::Device, "cannot load " + what + ": " + reason};
}

bool Library::isLoaded(const std::vector<std::string> &names) {
  return std::ranges::any_of(names, [](const std::string &name) {
    return dlopen(name.c_str(), RTLD_NOW | RTLD_NOLOAD) != nullptr;
  });
}

void *Library::find(const char *name) {
  void *symbol = dlsym(handle, name);
  if (!symbol)
    missing = name;
  return symbol;
}

Result<> Library::checkBound(const std::string &version) const {
  if (!missing)
    return {};
  return Error{ErrorKind::Device,
               what + " has no " + missing + "; tilec needs " + version};
}
