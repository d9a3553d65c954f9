#ifndef TILEC_LIB_COMPILER_JOB_H
#define TILEC_LIB_COMPILER_JOB_H

#include "Key.h"
#include "ServiceClient.h"
#include "tilec/Cache/Cache.h"
#include "tilec/Compiler/Compiler.h"
#include "tilec/Target/Codegen.h"

#include <map>

namespace tilec {

class Ptxas;

/// All that every format of a kernel depends on. `ir` is as in `Job::getIR`.
KeyBuilder makeBaseKey(std::string_view ir, std::string_view parameters,
                       const Backend &backend, const CompileOptions &options);

/// What stands for an assembler's identity in a KeyedRequest.
std::string digestAssembler(std::string_view identity);

/// Takes one kernel from tile IR to an artifact, through the cache and any
/// compile service.
class Job {
public:
  /// `parameters` are what `kernel` was made for, to explain a miss with.
  Job(tile::KernelOp kernel, std::string_view parameters,
      const Backend &backend, const CompileOptions &options, Cache &cache);

  /// Leaves the signature and `seconds` to the caller, and an error without its
  /// source line. ptxas is also searched for in `assemblerDirectories`.
  Result<Compilation> run(const std::vector<std::string> &assemblerDirectories);

  /// What `run` would give, if that takes no compile and no wait.
  std::optional<Compilation>
  find(const std::vector<std::string> &assemblerDirectories);

  /// The text that the key digests.
  const std::string &getIR() const { return ir; }
  /// Those that `run` found or made.
  const std::vector<std::shared_ptr<const Entry>> &getEntries() const {
    return entries;
  }

private:
  KeyBuilder getKey(ImageFormat format) const;
  Compilation printTileIR();
  Result<Compilation> generate(ImageFormat format);
  /// Generating uses the kernel up, so a job does so once.
  Result<Compilation> getPTX();
  Result<Compilation> assemble(const Ptxas &ptxas);
  /// By the first assembler that is not too old; with none, the PTX.
  Result<Compilation>
  assembleIfPossible(const std::vector<std::string> &directories);

  /// The service's payload for `key`. A job asks once, for all that it needs.
  std::optional<std::string> findServed(const Key &key, ImageFormat format);

  /// The artifact of `format` under `key`, or else what `make` gives, stored.
  Result<Compilation> findOrMake(const KeyBuilder &key, ImageFormat format,
                                 llvm::function_ref<Result<Artifact>()> make);

  tile::KernelOp kernel;
  const Backend &backend;
  const CompileOptions &options;
  Cache &cache;
  std::string ir;
  KeyBuilder baseKey;
  StageDump dump;
  /// In `find`, where a miss is a failure.
  bool onlyFinds = false;
  /// A digest, if a cubin is wanted.
  std::string assembler;
  /// By each assembler's path.
  std::map<std::string, std::string> assemblerIdentities;
  std::optional<Compilation> generatedPTX;
  /// Whether the last assembler was too old for the kernel.
  bool wasRefused = false;
  std::optional<ServiceAnswer> served;
  std::vector<std::shared_ptr<const Entry>> entries;
  /// A cubin and its PTX share one allowance of waiting for others.
  std::chrono::steady_clock::time_point start =
      std::chrono::steady_clock::now();
};

} // namespace tilec

#endif // TILEC_LIB_COMPILER_JOB_H
