#ifndef TILEC_TARGET_PTXAS_H
#define TILEC_TARGET_PTXAS_H

#include "tilec/Artifact/Artifact.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace tilec {

/// NVIDIA's assembler, which runs as a child process on files in memory.
class Ptxas {
public:
  /// Looks at TILEC_PTXAS, then in PATH, $CUDA_HOME/bin, /usr/local/cuda/bin
  /// and `directories`. Gives nothing if TILEC_PTXAS is `none`.
  static std::optional<Ptxas> find(const std::vector<std::string> &directories);

  const std::string &getPath() const { return path; }

  /// Bytes that differ between releases of the assembler, and are equal for two
  /// copies of one. The real program is not run for this; a wrapper is.
  Result<std::string> getIdentity() const;

  /// Turns PTX for `architecture` into a cubin, with its registers and spills.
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
  explicit Ptxas(std::string path) : path(std::move(path)) {}

  std::string path;
};

} // namespace tilec

#endif // TILEC_TARGET_PTXAS_H
