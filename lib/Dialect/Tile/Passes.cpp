#include "tilec/Dialect/Tile/Passes.h"

#include "tilec/Dialect/Tile/IndexFacts.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

namespace tilec::tile {
#define GEN_PASS_DEF_SIMPLIFYDIVISION
#include "tilec/Dialect/Tile/Passes.h.inc"
} // namespace tilec::tile

using namespace mlir;
using namespace tilec;

namespace {
struct SimplifyDivisionPass
    : tile::impl::SimplifyDivisionBase<SimplifyDivisionPass> {
  void runOnOperation() override {
    tile::IndexFacts facts(getOperation());
    SmallVector<Operation *> divisions;
    getOperation().walk([&](Operation *op) {
      if (isa<arith::FloorDivSIOp, arith::DivSIOp, arith::CeilDivSIOp,
              arith::RemSIOp>(op) &&
          facts.get(op->getOperand(0)).isNonNegative &&
          facts.get(op->getOperand(1)).isNonNegative)
        divisions.push_back(op);
    });

    IRRewriter rewriter(&getContext());
    for (Operation *op : divisions) {
      rewriter.setInsertionPoint(op);
      Value x = op->getOperand(0), y = op->getOperand(1);
      if (isa<arith::RemSIOp>(op))
        rewriter.replaceOpWithNewOp<arith::RemUIOp>(op, x, y);
      else if (isa<arith::CeilDivSIOp>(op))
        rewriter.replaceOpWithNewOp<arith::CeilDivUIOp>(op, x, y);
      else
        rewriter.replaceOpWithNewOp<arith::DivUIOp>(op, x, y);
    }
  }
};
} // namespace

void tile::addCleanupPasses(OpPassManager &kernelPasses) {
  kernelPasses.addPass(mlir::createCanonicalizerPass());
  kernelPasses.addPass(createSimplifyDivision());
  kernelPasses.addPass(mlir::createCSEPass());
}
