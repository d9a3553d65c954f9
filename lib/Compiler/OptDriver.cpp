#include "tilec/Compiler/OptDriver.h"
#include "tilec/Dialect/Tile/Passes.h"
#include "tilec/Dialect/TileCPU/Ops.h"
#include "tilec/Target/CPUBackend.h"
#include "tilec/Target/GPUBackend.h"
#include "tilec/Target/Targets.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace tilec;

static void registerDialects(DialectRegistry &registry) {
  registry.insert<arith::ArithDialect, math::MathDialect, scf::SCFDialect>();
  registry.insert<tile::TileDialect, tilecpu::TileCPUDialect,
                  tilegpu::TileGPUDialect>();
}

static OpPassManager &onKernels(OpPassManager &passes) {
  return passes.getOpName() == tile::KernelOp::getOperationName()
             ? passes
             : passes.nest<tile::KernelOp>();
}

static void registerPasses() {
  registerCanonicalizerPass();
  registerCSEPass();
  registerLoopInvariantCodeMotionPass();
  registerStripDebugInfoPass();
  tile::registerTilePasses();
  PassPipelineRegistration<>(
      "tile-cleanup", "The passes that every target runs first",
      [](OpPassManager &passes) { tile::addCleanupPasses(onKernels(passes)); });
  registerCPUPasses();
  registerGPUPasses();
}

/// `--tile-pipeline=sm_80`.
static void registerTargetPipeline() {
  auto build = [](OpPassManager &passes, StringRef target,
                  function_ref<LogicalResult(const Twine &)> reportError) {
    Result<const Backend *> backend = getBackend(target);
    if (!backend)
      return reportError(backend.error().message);
    OpPassManager &kernelPasses = onKernels(passes);
    tile::addCleanupPasses(kernelPasses);
    (*backend)->addPasses(kernelPasses);
    return success();
  };
  registerPassPipeline(
      "tile-pipeline",
      "Every pass that the given target runs before it translates to LLVM IR",
      build, [](auto describe) { describe(detail::PassOptions()); });
}

int tilec::runOptDriver(int argc, char **argv) {
  DialectRegistry registry;
  registerDialects(registry);
  registerPasses();
  registerTargetPipeline();
  return asMainReturnCode(
      MlirOptMain(argc, argv, "tilec's optimizer driver\n", registry));
}
