#ifndef TILEC_TARGET_PTXAS_H
#define TILEC_TARGET_PTXAS_H

#include "tilec/Artifact/Artifact.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace tilec {

/// NVIDIA's assembler, which runs as a child process on files in memory.
class Ptxas {
public:
  /// Those to try, in order: TILEC_PTXAS alone, or else each one in PATH,
  /// $CUDA_HOME/bin, /usr/local/cuda/bin and `directories`. None if TILEC_PTXAS
  /// is `none`.
  static std::vector<Ptxas>
  findAll(const std::vector<std::string> &directories);

  /// Whether it has told this process that it does not know `architecture`.
  bool hasRefused(const std::string &architecture) const;

  const std::string &getPath() const { return path; }

  /// Bytes that differ between releases of the assembler, and are equal for two
  /// copies of one. The real program is not run for this; a wrapper is.
  Result<std::string> getIdentity() const;

  /// Turns PTX for `architecture` into a cubin, with its registers and spills.
  /// The error is `Unsupported` if the assembler is too old for that, unless
  /// TILEC_PTXAS names it.
  Result<Artifact> assemble(Artifact ptx,
                            const std::string &architecture) const;

  /// A limit on each run that overrides the environment's; 0 is none. Returns
  /// the previous one.
  static double exchangeTimeout(double seconds);

  /// Those of `assemble`, which keeps them as comments at the end of the PTX.
  static llvm::SmallVector<llvm::StringRef> getWarnings(const Artifact &cubin);
  /// Takes the PTX out of `cubin`, and leaves those.
  static std::string takePTX(Artifact &cubin);

private:
  Ptxas(std::string path, bool isNamed)
      : path(std::move(path)), isNamed(isNamed) {}

  Error classify(Error failure, const std::string &architecture) const;

  std::string path;
  bool isNamed;
};

} // namespace tilec

#endif // TILEC_TARGET_PTXAS_H
