#include "Expansion.h"
#include "LayoutRewriter.h"
#include "tilec/Conversion/TileToTileGPU/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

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

static LogicalResult checkInput(Operation *op) {
  bool isKnown =
      isa<tile::TileDialect>(op->getDialect()) ||
      op->hasTrait<OpTrait::Elementwise>() ||
      isa<scf::ForOp, scf::IfOp, scf::WhileOp, scf::ConditionOp, scf::YieldOp>(
          op);
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    isKnown =
        isa<IntegerAttr, FloatAttr, SplatElementsAttr>(constant.getValue());
  if (!isKnown)
    return emitError(op->getLoc(), "this '")
           << op->getName() << "' is not supported on GPUs";
  for (Type type : op->getResultTypes()) {
    auto tile = dyn_cast<RankedTensorType>(type);
    if (tile ? tile.getEncoding() || !tile::isTileShape(tile.getShape())
             : isa<ShapedType>(type))
      return emitError(op->getLoc()) << type << " is not a tile";
  }
  return success();
}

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

static LogicalResult checkAll(tile::KernelOp kernel,
                              LogicalResult (*check)(Operation *)) {
  return failure(
      kernel.walk([&](Operation *op) { return WalkResult(check(op)); })
          .wasInterrupted());
}

namespace {
struct ConvertTileToTileGPUPass
    : tilec::impl::ConvertTileToTileGPUBase<ConvertTileToTileGPUPass> {
  void runOnOperation() override {
    tile::KernelOp kernel = getOperation();
    if (!getTarget(kernel)) {
      kernel.emitOpError("has no target; run tilegpu-attach-target first");
      return signalPassFailure();
    }
    kernel.walk([](tile::ProbeOp op) { op.erase(); });
    if (failed(checkAll(kernel, checkInput)))
      return signalPassFailure();

    widenProducts(kernel);
    BlockShape block = chooseBlockShape(kernel);
    kernel.setNumWarps(1U << block.warpBits);
    expandOperations(kernel, block);
    LayoutPlan plan(kernel, block);
    LayoutRewriter(kernel, plan).run();
    if (failed(checkAll(kernel, checkRegisters)))
      signalPassFailure();
  }
};
} // namespace
