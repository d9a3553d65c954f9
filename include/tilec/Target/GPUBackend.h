#ifndef TILEC_TARGET_GPUBACKEND_H
#define TILEC_TARGET_GPUBACKEND_H

#include "tilec/Conversion/TileGPUToLLVM/GPUEmitter.h"
#include "tilec/Dialect/TileGPU/Ops.h"
#include "tilec/Target/Backend.h"
#include "tilec/Target/Multiprocessor.h"

namespace tilec {

/// The way through the tilegpu dialect, which every GPU takes. A vendor adds a
/// description for the passes and an emitter for the translation.
class GPUBackend : public Backend {
public:
  virtual llvm::StringRef getName() const = 0;
  virtual tilegpu::TargetAttr describe(mlir::MLIRContext *context) const = 0;
  virtual Multiprocessor getMultiprocessor() const = 0;
  virtual std::unique_ptr<GPUEmitter>
  createEmitter(llvm::IRBuilderBase &builder) const = 0;

  void addPasses(mlir::OpPassManager &kernelPasses) const final;
  mlir::FailureOr<KernelResources> translate(tile::KernelOp kernel,
                                             llvm::StringRef entry,
                                             llvm::Module &module) const final;
  std::string getLLVMPipeline() const override;
};

/// Registers `tilegpu-attach-target` and every pass that follows it.
void registerGPUPasses();

} // namespace tilec

#endif // TILEC_TARGET_GPUBACKEND_H
