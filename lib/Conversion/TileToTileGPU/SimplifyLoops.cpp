#include "tilec/Conversion/TileToTileGPU/Passes.h"
#include "tilec/Dialect/TileGPU/LoopEditor.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

namespace tilec {
#define GEN_PASS_DEF_SIMPLIFYLOOPS
#include "tilec/Conversion/TileToTileGPU/Passes.h.inc"
} // namespace tilec

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;
using arith::CmpIPredicate;

/// With such a step, a counter that wraps would never reach the end at all.
static bool isPowerOfTwo(Value step) {
  APInt constant;
  return matchPattern(step, m_ConstantInt(&constant)) &&
         constant.getBitWidth() >= 32 && constant.isStrictlyPositive() &&
         constant.isPowerOf2();
}

/// `while k < n: ...; k += step` becomes a loop over a range. The counter is
/// still carried, for what uses it after the loop.
static void count(scf::WhileOp loop) {
  scf::ConditionOp condition = loop.getConditionOp();
  auto test = condition.getCondition().getDefiningOp<arith::CmpIOp>();
  auto isOutside = [&](Value value) {
    return !loop->isAncestor(value.getParentBlock()->getParentOp());
  };
  if (!test || !containsAny(loop, llvm::IsaPred<tile::MmaOp>) ||
      !llvm::hasNItems(*loop.getBeforeBody(), 2) ||
      !llvm::all_of(condition.getArgs(), [&](Value value) {
        return llvm::is_contained(loop.getBeforeArguments(), value);
      }))
    return;
  Value counter = test.getLhs(), end = test.getRhs();
  if (test.getPredicate() == CmpIPredicate::sgt)
    std::swap(counter, end);
  else if (test.getPredicate() != CmpIPredicate::slt)
    return;
  if (!llvm::is_contained(condition.getArgs(), counter) || !isOutside(end))
    return;
  auto getPosition = [](Value argument) {
    return cast<BlockArgument>(argument).getArgNumber();
  };
  Value current =
      loop.getAfterArguments()[llvm::find(condition.getArgs(), counter) -
                               condition.getArgs().begin()];
  auto sum = loop.getYieldOp()
                 .getOperand(getPosition(counter))
                 .getDefiningOp<arith::AddIOp>();
  if (!sum || sum.getLhs() != current || !isPowerOfTwo(sum.getRhs()))
    return;

  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  Value step = b.clone(*sum.getRhs().getDefiningOp())->getResult(0);
  auto range = scf::ForOp::create(b, loop.getInits()[getPosition(counter)], end,
                                  step, loop.getInits());
  SmallVector<Value> arguments, results;
  for (Value passed : condition.getArgs()) {
    arguments.push_back(passed == counter
                            ? range.getInductionVar()
                            : range.getRegionIterArg(getPosition(passed)));
    results.push_back(range.getResult(getPosition(passed)));
  }
  IRRewriter rewriter(b);
  rewriter.mergeBlocks(loop.getAfterBody(), range.getBody(), arguments);
  rewriter.replaceOp(loop, results);
}

namespace {
struct SimplifyLoopsPass : tilec::impl::SimplifyLoopsBase<SimplifyLoopsPass> {
  void runOnOperation() override {
    getOperation().walk(count);
    if (containsAny(getOperation(), llvm::IsaPred<scf::ForOp>))
      removeDeadCode(getOperation());
  }
};
} // namespace
