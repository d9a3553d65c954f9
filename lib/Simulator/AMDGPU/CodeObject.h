// What an hsaco says about its kernels, and the argument buffer that follows
// from it.

#ifndef TILEC_SIMULATOR_AMDGPU_CODEOBJECT_H
#define TILEC_SIMULATOR_AMDGPU_CODEOBJECT_H

#include "Core/Launch.h"

#include "llvm/ADT/StringMap.h"

namespace tilec::sim::amdgpu {

struct KernelMetadata {
  std::vector<Parameter> parameters;
  /// The arguments that the runtime adds, by kind: "hidden_block_count_x".
  llvm::StringMap<Parameter> hidden;
  uint32_t argumentBytes = 0;
  uint64_t maxThreads = 1024;
};

struct CodeObject {
  /// As in "gfx942".
  std::string processor;
  llvm::StringMap<KernelMetadata> kernels;
};

Result<CodeObject> readCodeObject(llvm::StringRef image);

/// What version 5 of the format would say about `program`, for IR that comes
/// without an hsaco.
KernelMetadata inferMetadata(const Program &program);

/// Extends the launch's argument buffer by the hidden arguments.
void addHiddenArguments(const KernelMetadata &metadata, Launch &launch);

} // namespace tilec::sim::amdgpu

#endif // TILEC_SIMULATOR_AMDGPU_CODEOBJECT_H
