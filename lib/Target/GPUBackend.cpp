#include "tilec/Target/GPUBackend.h"

#include "tilec/Conversion/TileGPUToLLVM/Translation.h"
#include "tilec/Conversion/TileToTileGPU/Passes.h"
#include "tilec/Dialect/Tile/Passes.h"
#include "tilec/Dialect/TileGPU/Passes.h"
#include "tilec/Dialect/TileGPU/Roles.h"
#include "tilec/Target/Targets.h"

#include "mlir/Pass/PassManager.h"

#include "llvm/IR/Module.h"

using namespace mlir;
using namespace tilec;

namespace {
struct AttachTargetPass
    : PassWrapper<AttachTargetPass, OperationPass<tile::KernelOp>> {
  explicit AttachTargetPass(const std::string &target = "") { name = target; }
  AttachTargetPass(const AttachTargetPass &other) : PassWrapper(other) {}

  StringRef getArgument() const override { return "tilegpu-attach-target"; }
  StringRef getDescription() const override {
    return "Describe a GPU to the passes that follow";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<tilegpu::TileGPUDialect>();
  }

  void runOnOperation() override {
    Result<const Backend *> backend = getBackend(name.getValue());
    const auto *gpu =
        backend ? dynamic_cast<const GPUBackend *>(*backend) : nullptr;
    if (!gpu) {
      getOperation().emitError("'")
          << name.getValue() << "' is not a GPU target";
      return signalPassFailure();
    }
    tilegpu::setTarget(getOperation(), gpu->describe(&getContext()));
  }

  Option<std::string> name{*this, "name", llvm::cl::desc("Such as sm_80")};
};
} // namespace

void tilec::registerGPUPasses() {
  PassRegistration<AttachTargetPass>();
  registerTileToTileGPUPasses();
  tilegpu::registerTileGPUPasses();
}

void GPUBackend::addPasses(OpPassManager &kernelPasses) const {
  kernelPasses.addPass(std::make_unique<AttachTargetPass>(getName().str()));
  kernelPasses.addPass(createRecoverScales());
  kernelPasses.addPass(createLegalizeForGPU());
  kernelPasses.addPass(createStreamParts());
  kernelPasses.addPass(createSimplifyLoops());
  tile::addRecoveryPasses(kernelPasses);
  kernelPasses.addPass(createDescribeLoads());
  kernelPasses.addPass(createSeparatePadding());
  kernelPasses.addPass(createSplitAcrossCluster());
  kernelPasses.addPass(createScheduleBlock());
  kernelPasses.addPass(createPairProducts());
  kernelPasses.addPass(createExpandForGPU());
  kernelPasses.addPass(createConvertTileToTileGPU());
  kernelPasses.addPass(tilegpu::createSplitReductions());
  kernelPasses.addPass(tilegpu::createPipelineLoads());
  kernelPasses.addPass(tilegpu::createOverlapProducts());
  kernelPasses.addPass(tilegpu::createPrefetchNextTile());
  kernelPasses.addPass(tilegpu::createPlaceInTensorMemory());
  kernelPasses.addPass(tilegpu::createAssignRoles());
  kernelPasses.addPass(tilegpu::createFormChannels());
  kernelPasses.addPass(tilegpu::createStoreByTMA());
  kernelPasses.addPass(tilegpu::createSplitRoles());
  kernelPasses.addPass(tilegpu::createAllocateShared());
  kernelPasses.addPass(tilegpu::createInsertBarriers());
  kernelPasses.addPass(tilegpu::createTakeTurns());
}

FailureOr<KernelResources> GPUBackend::translate(tile::KernelOp kernel,
                                                 StringRef entry,
                                                 llvm::Module &module) const {
  if (failed(checkElementSupport(kernel)) ||
      failed(tilegpu::checkInlinePTX(kernel)))
    return failure();
  llvm::IRBuilder<> builder(module.getContext());
  KernelResources resources{tilegpu::countThreads(kernel)};
  resources.clusterSize = kernel.getNumCtas().value_or(1);
  std::unique_ptr<GPUEmitter> emitter = createEmitter(builder);
  if (emitter->hasDependentLaunch() &&
      tile::containsAny(kernel, llvm::IsaPred<tile::WaitForGridOp>))
    resources.earlyStart =
        kernel.getDependentLaunch() ? EarlyStart::Always : EarlyStart::IfAsked;
  resources.tensorMaps =
      tilegpu::translateToLLVM(kernel, entry, module, builder, *emitter);
  kernel.walk([&](tilegpu::AllocOp alloc) {
    if (!tilegpu::isInTensorMemory(alloc))
      resources.sharedBytes = std::max(resources.sharedBytes,
                                       *alloc.getOffset() + alloc.getBytes());
  });
  return resources;
}

/// The translation leaves only repeats and identities behind, and the code
/// generators have their own passes for addresses.
std::string GPUBackend::getLLVMPipeline() const {
  return "function(mem2reg,early-cse,adce,loop-mssa(licm))";
}
