#include "LayoutRewriter.h"
#include "tilec/Conversion/TileToTileGPU/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace tilec {
#define GEN_PASS_DEF_CONVERTTILETOTILEGPU
#include "tilec/Conversion/TileToTileGPU/Passes.h.inc"
} // namespace tilec

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

/// Code is unrolled over a thread's elements, so this bounds the compile time.
/// It is also four times the registers that a thread can have.
constexpr int64_t maxElementsPerThread = 1024;

static LogicalResult checkRegisters(Operation *op) {
  // A constant has lost its line, so its user answers for it.
  if (isa<arith::ConstantOp>(op))
    return success();
  SmallVector<Value> values(op->getOperands());
  llvm::append_range(values, op->getResults());
  for (Value tile : llvm::make_filter_range(values, isTile))
    if (int64_t elements = getLayout(tile).registers.getNumInputs();
        elements > maxElementsPerThread)
      return emitError(op->getLoc(), "this tile of ")
             << getTileType(tile).getNumElements() << " elements needs "
             << elements << " in each thread, and the limit on a GPU is "
             << maxElementsPerThread << "; loop over smaller tiles";
  return success();
}

void tilegpu::assignLayouts(tile::KernelOp kernel) {
  LayoutPlan plan(kernel, getBlockShape(kernel));
  LayoutRewriter(kernel, plan).run();
}

namespace {
struct ConvertTileToTileGPUPass
    : tilec::impl::ConvertTileToTileGPUBase<ConvertTileToTileGPUPass> {
  void runOnOperation() override {
    tile::KernelOp kernel = getOperation();
    if (failed(requireSchedule(kernel)))
      return signalPassFailure();
    assignLayouts(kernel);
    if (containsAny(kernel,
                    [](Operation *op) { return failed(checkRegisters(op)); }))
      signalPassFailure();
  }
};
} // namespace
