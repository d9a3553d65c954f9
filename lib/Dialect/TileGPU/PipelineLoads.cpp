// Decides how, and how far ahead, each loop's operands are brought in.

#include "Feed.h"
#include "tilec/Dialect/TileGPU/Passes.h"

#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/MapVector.h"

namespace tilec::tilegpu {
#define GEN_PASS_DEF_PIPELINELOADS
#include "tilec/Dialect/TileGPU/Passes.h.inc"
} // namespace tilec::tilegpu

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

/// Two copies in flight cover the latency of memory; more only cost room. An
/// asynchronous product holds on to one more stage.
constexpr unsigned usualStages = 3;

/// The registers of a thread that may hold tiles for the next iteration.
constexpr unsigned maxPrefetchRegisters = 64;

static unsigned countWantedStages(Feed &feed) {
  std::optional<uint32_t> latency =
      isa<tile::LoadOp>(feed.load)
          ? cast<tile::LoadOp>(feed.load).getLatency()
          : cast<tile::GatherOp>(feed.load).getLatency();
  if (latency)
    return 1 + llvm::divideCeil(*latency, 2);
  return usualStages + (feed.chooseMeans() == Feed::Means::Bulk);
}

/// As many as fit beside the other buffers, in as many blocks as are asked for.
static unsigned chooseStages(Feeds feeds, scf::ForOp loop) {
  uint64_t stage = 0;
  unsigned wanted = 0;
  for (Feed &feed : feeds) {
    stage += feed.getBuffer().getBytes();
    wanted = std::max(wanted, countWantedStages(feed));
  }
  uint64_t others = 0;
  auto kernel = loop->getParentOfType<tile::KernelOp>();
  kernel.walk([&](AllocOp alloc) {
    if (loop->isAncestor(alloc) || alloc->getParentOp()->isAncestor(loop))
      others += alloc.getBytes();
  });
  // Conversions need scratch, and bulk copies their signals.
  bool needsMore = getTarget(loop).has(Feature::AsyncCopy) ||
                   loop.walk([](ConvertOp op) {
                         return op.crossesThreads() ? WalkResult::interrupt()
                                                    : WalkResult::advance();
                       })
                       .wasInterrupted();
  others += (needsMore ? minScratchBytes : 0) - stage;

  TargetAttr target = getTarget(loop);
  auto fit = [&](unsigned blocks) {
    uint64_t room =
        std::min(target.getBlockShared(), target.getUnitShared() / blocks);
    return std::min<uint64_t>((room - std::min(room, others)) / stage, wanted);
  };
  if (std::optional<uint32_t> blocks = kernel.getOccupancy())
    return fit(*blocks);
  // A second block hides the first one's start and end, if it can be had
  // whatever registers the threads take.
  bool fitsTwice =
      countRegistersPerThread(kernel, 2) == target.getThreadRegisters();
  return fitsTwice && fit(2) >= usualStages ? fit(2) : fit(1);
}

/// Each load of less than a word takes a register to itself.
static unsigned countLoadRegisters(Operation *load) {
  RegisterLayout layout = getLayout(load->getResult(0));
  unsigned vector = layout.getRunInRegisters(getVector(load)).getNumInputs();
  unsigned bytes = vector * tile::getElementBytes(load->getResult(0).getType());
  return layout.registers.getNumInputs() / vector * llvm::divideCeil(bytes, 4);
}

static void pipeline(scf::ForOp loop) {
  LoopEditor editor(loop);
  SmallVector<Feed> copied, loaded;
  for (WriteOp write : loop.getOps<WriteOp>())
    if (std::optional<Feed> feed = Feed::find(write, editor))
      (feed->chooseMeans() == Feed::Means::Registers ? loaded : copied)
          .push_back(*feed);

  unsigned stages = copied.empty() ? 0 : chooseStages(copied, loop);
  llvm::MapVector<Operation *, SmallVector<Feed>> inBulk;
  SmallVector<Feed> async;
  for (Feed &feed : copied) {
    if (stages <= 1)
      loaded.push_back(feed);
    else if (feed.chooseMeans() == Feed::Means::Bulk)
      inBulk[feed.getProduct()].push_back(feed);
    else
      async.push_back(feed);
  }
  for (auto &[product, feeds] : inBulk)
    copyInBulk(editor, feeds, stages);
  if (!async.empty())
    copyAsync(editor, async, stages);

  unsigned registers = 0;
  llvm::erase_if(loaded, [&](Feed &feed) {
    registers += countLoadRegisters(feed.load);
    return registers > maxPrefetchRegisters || !checksBounds(feed.load);
  });
  if (!getTarget(editor.loop).has(Feature::AsyncCopy) && !loaded.empty() &&
      llvm::all_of(loaded, std::mem_fn(&Feed::hasOnlyViews)) &&
      chooseStages(loaded, editor.loop) > 1)
    return alternate(editor, loaded);
  for (Feed &feed : loaded)
    loadAhead(editor, feed);
}

namespace {
struct PipelineLoadsPass : tilegpu::impl::PipelineLoadsBase<PipelineLoadsPass> {
  void runOnOperation() override {
    if (!getTarget(getOperation()))
      return;
    getOperation().walk(pipeline);
    IRRewriter rewriter(&getContext());
    (void)runRegionDCE(rewriter, getOperation()->getRegions());
  }
};
} // namespace
