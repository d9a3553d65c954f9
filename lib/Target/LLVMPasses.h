#ifndef TILEC_LIB_TARGET_LLVMPASSES_H
#define TILEC_LIB_TARGET_LLVMPASSES_H

#include "llvm/Support/Error.h"

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace tilec {

/// Fails only if `pipeline` does not parse. It has a file of its own because
/// PassBuilder.h is slow to compile.
llvm::Error runLLVMPasses(llvm::StringRef pipeline, llvm::Module &module,
                          llvm::TargetMachine &machine);

} // namespace tilec

#endif // TILEC_LIB_TARGET_LLVMPASSES_H
