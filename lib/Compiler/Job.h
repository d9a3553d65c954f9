#ifndef TILEC_LIB_COMPILER_JOB_H
#define TILEC_LIB_COMPILER_JOB_H

#include "Key.h"
#include "tilec/Cache/Cache.h"
#include "tilec/Compiler/Compiler.h"
#include "tilec/Target/Codegen.h"

namespace tilec {

class Ptxas;

/// Takes one kernel from tile IR to an artifact, through the cache.
class Job {
public:
  /// `parameters` are what `kernel` was made for, to explain a miss with.
  Job(tile::KernelOp kernel, std::string_view parameters,
      const Backend &backend, const CompileOptions &options, Cache &cache);

  /// Leaves the signature and `seconds` to the caller, and an error without its
  /// source line. ptxas is also searched for in `assemblerDirectories`.
  Result<Compilation> run(const std::vector<std::string> &assemblerDirectories);

private:
  KeyBuilder getKey(ImageFormat format) const;
  Compilation printTileIR();
  Result<Compilation> generate(ImageFormat format);
  Result<Compilation> assemble(const Ptxas &ptxas);

  /// The artifact of `format` under `key`, or else what `make` gives, stored.
  Result<Compilation> findOrMake(const KeyBuilder &key, ImageFormat format,
                                 llvm::function_ref<Result<Artifact>()> make);

  tile::KernelOp kernel;
  const Backend &backend;
  const CompileOptions &options;
  Cache &cache;
  /// All that every format of this kernel depends on.
  KeyBuilder baseKey;
  StageDump dump;
  /// A cubin and its PTX share one allowance of waiting for others.
  std::chrono::steady_clock::time_point start =
      std::chrono::steady_clock::now();
};

} // namespace tilec

#endif // TILEC_LIB_COMPILER_JOB_H
