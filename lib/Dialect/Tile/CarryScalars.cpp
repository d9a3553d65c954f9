#include "Strided.h"
#include "tilec/Dialect/Tile/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

namespace tilec::tile {
#define GEN_PASS_DEF_CARRYSCALARS
#include "tilec/Dialect/Tile/Passes.h.inc"
} // namespace tilec::tile

using namespace mlir;
using namespace tilec;
using namespace tilec::tile;

/// The scalars that are added to `carried` to give `next`, if that is all.
static std::optional<SmallVector<Value>> findSteps(Value carried, Value next,
                                                   StridedFinder &finder) {
  SmallVector<Value> steps;
  while (next != carried) {
    auto sum = next.getDefiningOp<arith::AddIOp>();
    if (!sum)
      return std::nullopt;
    next = sum.getLhs();
    std::optional<Strided> step = finder.find(sum.getRhs());
    if (!step || !step->isUniform()) {
      next = sum.getRhs();
      step = finder.find(sum.getLhs());
    }
    if (!step || !step->isUniform())
      return std::nullopt;
    steps.push_back(step->origin);
  }
  return steps;
}

static void carryScalar(scf::ForOp loop, BlockArgument carried,
                        const IndexFacts &facts) {
  ImplicitLocOpBuilder b(loop.getLoc(), loop.getBody()->getTerminator());
  StridedFinder finder(b, facts);
  OpOperand *initial = loop.getTiedLoopInit(carried),
            *next = loop.getTiedLoopYieldedValue(carried);
  std::optional<SmallVector<Value>> steps =
      findSteps(carried, next->get(), finder);
  if (!steps)
    return;

  Value first = initial->get();
  Type scalar = getElementTypeOrSelf(first);
  auto replace = [&](Value offset) {
    offset.setType(scalar);
    auto splat = SplatOp::create(b, first.getType(), offset);
    offset.replaceAllUsesExcept(arith::AddIOp::create(b, first, splat), splat);
  };
  b.setInsertionPoint(loop);
  initial->set(getConstant(b, 0, scalar));
  b.setInsertionPointToStart(loop.getBody());
  replace(carried);
  b.setInsertionPointAfter(loop);
  replace(loop.getTiedLoopResult(carried));
  b.setInsertionPoint(loop.getBody()->getTerminator());
  Value sum = carried;
  for (Value step : *steps)
    sum = arith::AddIOp::create(b, sum, step);
  next->set(sum);
}

namespace {
struct CarryScalarsPass : tile::impl::CarryScalarsBase<CarryScalarsPass> {
  void runOnOperation() override {
    std::optional<IndexFacts> facts;
    getOperation().walk([&](scf::ForOp loop) {
      for (auto [carried, next] :
           llvm::zip(loop.getRegionIterArgs(), loop.getYieldedValues())) {
        auto type = dyn_cast<RankedTensorType>(carried.getType());
        // One element is as good as a scalar, and might be its own step.
        if (!type || type.getNumElements() == 1 ||
            !next.getDefiningOp<arith::AddIOp>())
          continue;
        if (!facts)
          facts.emplace(getOperation());
        carryScalar(loop, carried, *facts);
      }
    });
    if (IRRewriter rewriter(&getContext()); facts)
      (void)runRegionDCE(rewriter, getOperation()->getRegions());
  }
};
} // namespace
