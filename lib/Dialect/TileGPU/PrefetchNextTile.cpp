#include "Producers.h"
#include "tilec/Dialect/Tile/Remarks.h"
#include "tilec/Dialect/TileGPU/Passes.h"
#include "tilec/Dialect/TileGPU/Pressure.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace tilec::tilegpu {
#define GEN_PASS_DEF_PREFETCHNEXTTILE
#include "tilec/Dialect/TileGPU/Passes.h.inc"
} // namespace tilec::tilegpu

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

/// With less, an epilogue's conversions take more rounds than is gained.
constexpr uint64_t epilogueScratchBytes = 16384;

namespace {
/// What starts the pipeline of a loop within another.
struct Prologue {
  SmallVector<AllocOp> buffers;
  /// The loops that issue loads, and what readies their mbarriers.
  SmallVector<Operation *> ops;
};
} // namespace

static Prologue findPrologue(scf::ForOp outer) {
  Prologue prologue;
  for (Operation &op : *outer.getBody()) {
    if (!isa<MBarrierInitOp>(op) && !op.hasAttr(prologueName))
      continue;
    prologue.ops.push_back(&op);
    op.walk([&](Operation *inner) {
      for (Value operand : inner->getOperands())
        if (auto buffer = operand.getDefiningOp<AllocOp>();
            buffer && !llvm::is_contained(prologue.buffers, buffer))
          prologue.buffers.push_back(buffer);
    });
  }
  return prologue;
}

static bool fitsThroughout(scf::ForOp outer, const Prologue &prologue) {
  auto kernel = outer->getParentOfType<tile::KernelOp>();
  SharedLifetimes lifetimes(kernel);
  uint64_t bytes = lifetimes.getPeak(outer, prologue.buffers),
           scratch = minScratchBytes;
  for (AllocOp buffer : prologue.buffers)
    bytes += buffer.getBytes();
  outer.walk([&](ConvertOp op) {
    if (op.crossesThreads())
      scratch = std::clamp<uint64_t>(op.getType().getNumElements() *
                                         tile::getElementBytes(op.getType()),
                                     scratch, epilogueScratchBytes);
  });
  return bytes + scratch <= countSharedPerBlock(kernel);
}

///     for t:                       start(0)
///       start(t)                   for t:
///       for k: multiply     ->       for k: multiply
///       store                        start(t + 1), if there is one
///                                    store
static void prefetch(scf::ForOp outer) {
  Prologue prologue = findPrologue(outer);
  if (prologue.ops.empty())
    return;
  SmallVector<Operation *> accessors;
  for (AllocOp buffer : prologue.buffers)
    accessors.append(getAccessors(buffer));
  Operation *end = findSpan(accessors, outer.getBody()).second;
  Lookahead lookahead(outer);
  std::string reason = fitsThroughout(outer, prologue)
                           ? ""
                           : "shared memory has no room for both";
  for (Operation *op : prologue.ops)
    if (reason.empty())
      reason = lookahead.add(op, prologue.buffers);
  if (!reason.empty())
    return tile::missed(outer,
                        "This loop does not load its next operands while it "
                        "stores its results because " +
                            reason + ".");

  LoopEditor editor(outer);
  ImplicitLocOpBuilder &b = editor.b;
  for (AllocOp buffer : prologue.buffers)
    buffer->moveBefore(outer);
  SmallVector<Value> results;
  for (Operation *op : prologue.ops)
    llvm::append_range(results, op->getResults());
  Value always = arith::ConstantOp::create(b, b.getBoolAttr(true));

  auto start = [&](Value counter, ValueRange state, Value runs) {
    OpBuilder::InsertionGuard guard(b);
    Iteration iteration(b, lookahead, counter, state, runs);
    SmallVector<Value> unused;
    for (Operation *op : prologue.ops) {
      iteration.prepare(op);
      if (auto loop = dyn_cast<scf::ForOp>(op))
        for (Value initial : loop.getInitArgs())
          unused.push_back(iteration.get(initial));
    }
    auto branch =
        scf::IfOp::create(b, ValueRange(results).getTypes(), runs,
                          /*addThenBlock=*/true, /*addElseBlock=*/true);
    b.setInsertionPointToStart(branch.elseBlock());
    scf::YieldOp::create(b, unused);
    b.setInsertionPointToStart(branch.thenBlock());
    SmallVector<Value> started;
    for (Operation *op : prologue.ops)
      llvm::append_range(started, iteration.clone(op)->getResults());
    scf::YieldOp::create(b, started);
    return branch.getResults();
  };
  SmallVector<Value> carried = editor.carry(start(
      outer.getLowerBound(), lookahead.getInitialState(), editor.isEntered()));

  b.setInsertionPointAfter(end);
  Value counter = editor.loop.getInductionVar();
  SmallVector<Value> state =
      Iteration(b, lookahead, counter, lookahead.getState(), always)
          .getNextState();
  editor.setNext(carried, start(editor.advance(counter, 1), state,
                                editor.isFollowedBy(1)));
  for (auto [result, value] : llvm::zip(results, carried))
    result.replaceAllUsesWith(value);
  for (Operation *op : prologue.ops)
    op->erase();
}

namespace {
struct PrefetchNextTilePass
    : tilegpu::impl::PrefetchNextTileBase<PrefetchNextTilePass> {
  void runOnOperation() override {
    if (!getTarget(getOperation()) ||
        !containsAny(getOperation(),
                     [](Operation *op) { return op->hasAttr(prologueName); }))
      return;
    getOperation().walk(prefetch);
    removeDeadCode(getOperation());
  }
};
} // namespace
