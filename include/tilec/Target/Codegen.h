#ifndef TILEC_TARGET_CODEGEN_H
#define TILEC_TARGET_CODEGEN_H

#include "tilec/Artifact/Artifact.h"
#include "tilec/Target/Backend.h"
#include "tilec/Target/StageDump.h"

namespace tilec {

/// What `generateCode` makes for a backend's text and binary: PTX and PTX,
/// Assembly and HSACO, or Assembly and SharedObject. Ptxas.h makes cubins.
ImageFormat getAssemblyFormat(const Backend &backend);
ImageFormat getBinaryFormat(const Backend &backend);

/// The symbol of a kernel of any name: valid in PTX, ELF and C, and none that
/// an assembler, a linker or the C library reserves.
std::string getEntryName(llvm::StringRef kernel);
/// The same, unless the kernel is exported under a symbol of its own.
std::string getEntryName(tile::KernelOp kernel);

/// Takes a verified kernel through the backend's passes, which change it, and
/// through LLVM. `format` is LLVMIR or one of the two above. The artifact has
/// no target or signature, and an error has no source line.
Result<Artifact> generateCode(tile::KernelOp kernel, const Backend &backend,
                              ImageFormat format, StageSink &dump);

/// The assembly of several results of `generateCode` in LLVMIR, as one module.
/// Their entries must differ.
Result<std::string> generateTogether(llvm::ArrayRef<std::string> modules,
                                     const Backend &backend);

} // namespace tilec

#endif // TILEC_TARGET_CODEGEN_H
