#ifndef TILEC_COMPILER_BUNDLING_H
#define TILEC_COMPILER_BUNDLING_H

#include "tilec/Artifact/Bundle.h"
#include "tilec/Compiler/Compiler.h"
#include "tilec/Frontend/FileHost.h"

namespace tilec {

/// `targets` with no repeats, and with `cpu` replaced by every named target of
/// this machine's architecture. Code for `cpu` may use any instruction of the
/// processor that compiled it, so it must not travel.
Result<std::vector<std::string>>
getBundleTargets(std::span<const std::string> targets);

struct BundleCompilation {
  /// For each signature, one for each target.
  std::vector<CompiledVariant> variants;
  /// How each came about. The artifacts are without their images.
  std::vector<Compilation> compilations;
};

/// Compiles each of `signatures` for each of `targets`, `jobs` at a time, or
/// for 0 one on each core. Neither the result nor the error depends on `jobs`.
Result<BundleCompilation> compileBundle(frontend::FileHost &host,
                                        std::span<const Signature> signatures,
                                        std::span<const std::string> targets,
                                        const CompileOptions &options,
                                        unsigned jobs);

} // namespace tilec

#endif // TILEC_COMPILER_BUNDLING_H
