#include "tilec/Dialect/Tile/Passes.h"

#include "Strided.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

namespace tilec::tile {
#define GEN_PASS_DEF_REFINESUBARRAYS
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

struct RefineSubarraysPass
    : tile::impl::RefineSubarraysBase<RefineSubarraysPass> {
  void runOnOperation() override { tile::refineSubarrays(getOperation()); }
};
} // namespace

static tile::ArrayType refine(tile::SubarrayOp op,
                              const tile::IndexFacts &facts) {
  tile::ArrayType type = op.getType();
  tile::ArrayType source = op.getSource().getType();
  SmallVector<tile::Quantity> extents(type.getExtents()),
      strides(type.getStrides());
  for (auto [known, value] :
       llvm::zip_equal(llvm::concat<tile::Quantity>(extents, strides),
                       op->getOperands().drop_front(2))) {
    if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
      known = tile::Quantity::exactly(constant.getSExtValue());
    else if (!known.isExact)
      known.value = std::max(known.value, facts.get(value).divisor);
  }
  unsigned align = llvm::MinAlign(
      source.getAlign(), facts.get(op.getOffset()).divisor *
                             tile::getElementBytes(source.getElementType()));
  return tile::ArrayType::get(op.getContext(), type.getElementType(), extents,
                              strides, std::max(align, type.getAlign()),
                              type.getIndex(), type.getAliases(),
                              type.getSelfOverlap());
}

void tile::refineSubarrays(KernelOp kernel) {
  std::optional<tile::IndexFacts> facts;
  kernel.walk([&](tile::SubarrayOp op) {
    // Control flow fixes the types of what it carries.
    if (!llvm::all_of(op->getUsers(), [](Operation *user) {
          return isa<tile::TileDialect>(user->getDialect());
        }))
      return;
    if (!facts)
      facts.emplace(kernel);
    op.getResult().setType(refine(op, *facts));
  });
}

void tile::addCleanupPasses(OpPassManager &kernelPasses) {
  kernelPasses.addPass(mlir::createCanonicalizerPass());
  kernelPasses.addPass(createSimplifyDivision());
  kernelPasses.addPass(createRefineSubarrays());
  kernelPasses.addPass(mlir::createCSEPass());
  kernelPasses.addPass(createFuseMultiplyAdd());
}

void tile::addRecoveryPasses(OpPassManager &kernelPasses) {
  kernelPasses.addPass(createCarryScalars());
  kernelPasses.addPass(createUnwrapIndices());
  kernelPasses.addPass(createRecoverBoxes());
  kernelPasses.addPass(createRecoverTiles());
}
