#include "Core/Barriers.h"

#include "Core/Block.h"

#include "llvm/Support/FormatVariadic.h"

namespace tilec::sim {

void Barriers::restart() {
  barriers.assign(block.program.clusterSize, {});
  ofCluster = {};
  progress.assign(block.warps.size(), Progress::None);
}

void Barriers::arrive(Warp &warp, uint32_t number, uint32_t threads,
                      bool waits) {
  unsigned lane = *Lanes{warp.active};
  uint32_t all = block.warpsPerBlock * warp.size;
  if (number >= perBlock || threads % warp.size || threads > all) {
    warp.fault(lane, llvm::formatv("wrong barrier: number {0} for {1} threads; "
                                   "there are {2} barriers, for whole warps of "
                                   "the block's {3} threads",
                                   number, threads, perBlock, all));
    return;
  }
  auto counted = [&](uint32_t count) {
    return count == wholeBlock ? all : count;
  };
  Barrier &barrier = barriers[warp.rank][number];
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

void Barriers::arriveInCluster(Warp &warp) {
  if (std::exchange(progress[warp.index], Progress::Arrived) !=
      Progress::None) {
    warp.fault(0,
               "wrong barrier: a second arrival in the cluster before a wait");
    return;
  }
  block.ordering.release(warp.index, lowMask(warp.size), ofCluster.clock);
  ++ofCluster.arrivals;
  openInCluster();
}

void Barriers::waitForCluster(Warp &warp) {
  if (progress[warp.index] == Progress::None) {
    warp.fault(0, "wrong barrier: a wait for the cluster before an arrival");
  } else if (progress[warp.index] == Progress::Passed) {
    progress[warp.index] = Progress::None;
    block.ordering.acquire(warp.index, lowMask(warp.size), passed);
  } else {
    ofCluster.waiting.push_back(&warp);
    warp.isAtBarrier = true;
  }
}

bool Barriers::openInCluster() {
  if (!ofCluster.arrivals || llvm::any_of(block.warps, [&](const Warp &warp) {
        return !warp.isFinished() && progress[warp.index] != Progress::Arrived;
      }))
    return false;
  passed = std::move(ofCluster.clock);
  llvm::fill(progress, Progress::Passed);
  for (Warp *warp : std::exchange(ofCluster, {}).waiting) {
    warp->isAtBarrier = false;
    waitForCluster(*warp);
  }
  ++block.counters->barriers;
  block.noteProgress();
  return true;
}

bool Barriers::openDespiteExits() {
  for (auto [rank, own] : llvm::enumerate(barriers)) {
    size_t running =
        llvm::count_if(block.getWarps(rank), std::not_fn(&Warp::isFinished));
    for (Barrier &barrier : own) {
      if (!running || barrier.threads != wholeBlock ||
          barrier.waiting.size() != running)
        continue;
      for (Warp &warp : block.getWarps(rank)) {
        if (warp.isFinished()) {
          block.ordering.release(warp.index, lowMask(warp.size), barrier.clock);
          barrier.waiting.push_back(&warp);
        }
      }
      open(barrier);
      return true;
    }
  }
  return openInCluster();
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
