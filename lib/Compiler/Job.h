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
  Job(tile::KernelOp kernel, const Backend &backend,
      const CompileOptions &options, Cache &cache);

  /// Leaves the signature and `seconds` to the caller, and an error without its
  /// source line. ptxas is also searched for in `assemblerDirectories`.
  Result<Compilation> run(const std::vector<std::string> &assemblerDirectories);

private:
  Compilation printTileIR();
  Result<Compilation> generate(ImageFormat format);
  Result<Compilation> assemble(const Ptxas &ptxas);

  /// The artifact of `format` under `key`, or else what `make` gives, stored.
  Result<Compilation> findOrMake(KeyBuilder key, ImageFormat format,
                                 llvm::function_ref<Result<Artifact>()> make);

  tile::KernelOp kernel;
  const Backend &backend;
  const CompileOptions &options;
  Cache &cache;
  /// All that every format of this kernel depends on.
  KeyBuilder baseKey;
  StageDump dump;
};

} // namespace tilec

#endif // TILEC_LIB_COMPILER_JOB_H
