#ifndef TILEC_SIMULATOR_CORE_MODULE_H
#define TILEC_SIMULATOR_CORE_MODULE_H

#include "Core/Program.h"
#include "tilec/Support/Error.h"

#include "llvm/ADT/StringRef.h"

namespace tilec::sim {

/// Global and constant memory by name, which the kernels of a module share.
/// Only the host writes it.
using Variables = std::map<std::string, std::shared_ptr<std::vector<uint8_t>>>;

/// The kernels of one text. It does not refer to that text.
struct Module {
  /// The processor that the text names, if it names one.
  std::string target;
  std::vector<Program> kernels;
  Variables variables;

  /// Null if there is none; `describeMissing` then gives the message.
  const Program *findKernel(llvm::StringRef name) const;
  std::string describeMissing(llvm::StringRef name) const;
};

/// Each decodes every kernel, and fails on the first thing that it does not
/// know.
Result<Module> decodePTX(llvm::StringRef text);
Result<Module> decodeAMDGPU(llvm::StringRef ir);

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_CORE_MODULE_H
