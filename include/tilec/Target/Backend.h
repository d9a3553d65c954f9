#ifndef TILEC_TARGET_BACKEND_H
#define TILEC_TARGET_BACKEND_H

#include "tilec/Artifact/Artifact.h"
#include "tilec/Dialect/Tile/Ops.h"

#include <memory>
#include <string>

namespace llvm {
class Module;
} // namespace llvm
namespace mlir {
class OpPassManager;
} // namespace mlir

namespace tilec {

/// What a launch of translated code must provide.
struct KernelResources {
  /// Threads in a block; 1 on the CPU.
  unsigned threads = 1;
  /// Dynamic shared memory on a GPU; each thread's arena on the CPU.
  uint64_t sharedBytes = 0;
  std::vector<TensorMap> tensorMaps;
  /// As in Artifact.
  unsigned clusterSize = 1;
  EarlyStart earlyStart = EarlyStart::Never;
};

/// The arguments of an llvm::TargetMachine, spelled out in full.
struct MachineDescription {
  std::string triple;
  std::string cpu;
  std::string features;
};

/// All that differs between targets on the way from tile IR to LLVM IR.
/// A backend is immutable, and may be used by many threads at once.
class Backend {
public:
  virtual ~Backend() = default;

  virtual MachineDescription getMachine() const = 0;

  /// The machine for which to generate code for `module`: this one, with any
  /// more that the module needs.
  virtual MachineDescription getMachineFor(const llvm::Module &module) const {
    return getMachine();
  }

  /// Adds the passes that run on a `tile.kernel` before `translate`.
  virtual void addPasses(mlir::OpPassManager &kernelPasses) const = 0;

  /// Defines the function `entry` in `module`, whose triple and data layout
  /// are set. Reports what it cannot do as a diagnostic, so that LLVM is never
  /// given code on which it would abort.
  virtual mlir::FailureOr<KernelResources>
  translate(tile::KernelOp kernel, llvm::StringRef entry,
            llvm::Module &module) const = 0;

  /// The LLVM passes to run before code generation, in the syntax of `opt`.
  virtual std::string getLLVMPipeline() const = 0;

  /// Optional passes of LLVM's code generator to leave out, by the names that
  /// `llc -opt-bisect-limit=-1` prints.
  virtual llvm::ArrayRef<llvm::StringLiteral> getSkippedPasses() const {
    return {};
  }
};

/// Each returns null if `name` is not one of its targets.
std::unique_ptr<Backend> createCPUBackend(llvm::StringRef name);
std::unique_ptr<Backend> createNVIDIABackend(llvm::StringRef name);
std::unique_ptr<Backend> createAMDBackend(llvm::StringRef name);
llvm::SmallVector<llvm::StringRef> listNVIDIATargets();
llvm::SmallVector<llvm::StringRef> listAMDTargets();

} // namespace tilec

#endif // TILEC_TARGET_BACKEND_H
