#include "Core/Barriers.h"

#include "Core/Block.h"

#include "llvm/Support/FormatVariadic.h"

namespace tilec::sim {

void Barriers::arrive(Warp &warp, uint32_t number, uint32_t threads,
                      bool waits) {
  unsigned lane = *Lanes{warp.active};
  uint32_t all = block.warps.size() * warp.size;
  if (number >= barriers.size() || threads % warp.size || threads > all) {
    warp.fault(lane, llvm::formatv("wrong barrier: number {0} for {1} threads; "
                                   "there are {2} barriers, for whole warps of "
                                   "the block's {3} threads",
                                   number, threads, barriers.size(), all));
    return;
  }
  auto counted = [&](uint32_t count) {
    return count == wholeBlock ? all : count;
  };
  Barrier &barrier = barriers[number];
  if (barrier.arrivals && counted(barrier.threads) != counted(threads)) {
    warp.fault(lane, llvm::formatv("wrong barrier: number {0} is in use for "
                                   "{1} threads, not {2}",
                                   number, counted(barrier.threads),
                                   counted(threads)));
    return;
  }

  barrier.threads = threads;
  block.ordering.release(warp.index, lowMask(warp.size), barrier.clock);
  if (waits) {
    barrier.waiting.push_back(&warp);
    warp.isAtBarrier = true;
  }
  if (++barrier.arrivals * warp.size == counted(threads))
    open(barrier);
}

bool Barriers::openDespiteExits() {
  size_t running = llvm::count_if(block.warps, std::not_fn(&Warp::isFinished));
  for (Barrier &barrier : barriers) {
    if (barrier.threads != wholeBlock || barrier.waiting.size() != running)
      continue;
    for (Warp &warp : block.warps) {
      if (warp.isFinished()) {
        block.ordering.release(warp.index, lowMask(warp.size), barrier.clock);
        barrier.waiting.push_back(&warp);
      }
    }
    open(barrier);
    return true;
  }
  return false;
}

void Barriers::open(Barrier &barrier) {
  auto clock = std::make_shared<const Clock>(std::move(barrier.clock));
  for (Warp *warp : barrier.waiting) {
    block.ordering.adopt(warp->index, clock);
    warp->isAtBarrier = false;
  }
  if (barrier.waiting.size() == block.warps.size()) {
    block.ordering.advanceHorizon();
    block.memory.forgetGlobalAccesses();
  }
  barrier = {};
  ++block.counters->barriers;
  block.noteProgress();
}

} // namespace tilec::sim
