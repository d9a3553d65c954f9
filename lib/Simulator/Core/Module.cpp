#include "Core/Module.h"

namespace tilec::sim {

const Program *Module::findKernel(llvm::StringRef name) const {
  for (const Program &kernel : kernels)
    if (kernel.name == name)
      return &kernel;
  return nullptr;
}

std::string Module::describeMissing(llvm::StringRef name) const {
  std::string known;
  for (const Program &kernel : kernels)
    known += (known.empty() ? "" : ", ") + kernel.name;
  return "no kernel is named '" + name.str() + "'; the code has " +
         (known.empty() ? "none" : known);
}

} // namespace tilec::sim
