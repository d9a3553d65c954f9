#ifndef TILEC_LIB_TARGET_LLVMJOB_H
#define TILEC_LIB_TARGET_LLVMJOB_H

#include "tilec/Support/Error.h"
#include "tilec/Target/Backend.h"

#include "llvm/Support/CodeGen.h"

#include <mutex>

namespace tilec {

/// Held to read or change LLVM's registries of targets and options, which lld
/// fills again on every run.
std::mutex &getLLVMRegistryMutex();

/// One module's way through LLVM. Whatever would make LLVM print and exit is
/// an error here, after which the job may only be destroyed.
class LLVMJob {
public:
  LLVMJob();
  ~LLVMJob();

  /// Creates an empty module for `machine`.
  Result<> start(const MachineDescription &machine,
                 llvm::ArrayRef<llvm::StringLiteral> skippedPasses);
  llvm::Module &getModule();

  /// Replaces the machine by one with the same triple and data layout.
  void setMachine(const MachineDescription &machine);

  /// Many passes take time that is quadratic in a basic block's length, so this
  /// cuts up those that are far longer than a usual kernel's.
  void splitLongBlocks();

  /// Verifies the module, then runs passes given in the syntax of `opt`.
  Result<> optimize(llvm::StringRef pipeline);
  std::string print() const;

  /// Runs the code generator, which uses the module up.
  Result<std::string> emit(llvm::CodeGenFileType type);
  Result<std::string> emitCopyAsAssembly();

private:
  Result<std::string> emit(llvm::Module &module, llvm::CodeGenFileType type);
  Result<> runChecked(llvm::function_ref<void()> work);

  struct State;
  std::unique_ptr<State> state;
  /// Set by a fatal error or an interrupt, after which the state is not fit to
  /// be destroyed.
  bool isAbandoned = false;
};

} // namespace tilec

#endif // TILEC_LIB_TARGET_LLVMJOB_H
