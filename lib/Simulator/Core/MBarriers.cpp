#include "Core/MBarriers.h"

#include "Core/Block.h"

#include "llvm/Support/FormatVariadic.h"

namespace tilec::sim {

/// Of arrivals, and of bytes.
constexpr uint32_t maxCount = (1U << 20) - 1;

std::string MBarrier::describe() const {
  return llvm::formatv("the mbarrier at byte {0} is in phase {1}, with {2} of "
                       "{3} arrivals and {4} of {5} expected bytes",
                       address & lowMask(rankShift), phase, arrivals - pending,
                       arrivals, loadedBytes, expectedBytes);
}

void MBarrier::endPhase() {
  ++phase;
  pending = arrivals;
  expectedBytes = loadedBytes = 0;
  hasCopies = awaitsProducts = isPreviousObserved = false;
  previous = released;
}

void MBarrier::settle(Warp &warp, unsigned lane) {
  warp.block.noteProgress();
  if (std::max(expectedBytes, loadedBytes) > maxCount ||
      (pending == 0 && loadedBytes > expectedBytes))
    warp.fault(lane, "wrong byte count: " + describe());
  else if (lacksOnlyTime() && !hasCopies && !awaitsProducts)
    endPhase();
}

bool MBarrier::checkPhase(Warp &warp, unsigned lane, uint32_t count) {
  if (count > pending)
    return warp.fault(lane, "wrong phase: an arrival too many; " + describe());
  return isPreviousObserved ||
         warp.fault(lane, "wrong phase: an arrival before any wait has seen "
                          "the previous phase end; " +
                              describe());
}

void MBarrier::expectBytes(Warp &warp, unsigned lane, uint32_t bytes) {
  if (!checkPhase(warp, lane, 1))
    return;
  expectedBytes += bytes;
  settle(warp, lane);
}

void MBarrier::arrive(Warp &warp, unsigned lane, uint32_t count) {
  if (!checkPhase(warp, lane, count))
    return;
  Ordering &ordering = warp.block.ordering;
  ordering.fence(warp.index);
  ordering.release(warp.index, laneBit(lane), released);
  pending -= count;
  settle(warp, lane);
}

void MBarrier::arriveAfterCopies(Warp &warp, unsigned lane, bool counts) {
  if (!checkPhase(warp, lane, 1))
    return;
  warp.block.ordering.releaseStarted(Agent::Copy, warp.thread(lane), released);
  hasCopies = true;
  pending -= counts;
  settle(warp, lane);
}

void MBarrier::arriveAfterProducts(Warp &warp, unsigned lane) {
  if (!checkPhase(warp, lane, 1))
    return;
  warp.block.ordering.releaseStarted(Agent::TensorCore, warp.thread(lane),
                                     released);
  awaitsProducts = true;
  arrive(warp, lane, 1);
}

void MBarrier::addLoad(Warp &warp, unsigned lane, uint32_t bytes) {
  if (!isPreviousObserved) {
    warp.fault(lane, "wrong byte count: a load for a phase that has ended "
                     "without it; " +
                         describe());
    return;
  }
  warp.block.ordering.releaseStarted(loads, warp.thread(lane), released);
  hasCopies = true;
  loadedBytes += bytes;
  settle(warp, lane);
}

const Clock &MBarrier::observe() {
  isPreviousObserved = true;
  return previous;
}

void MBarriers::initialize(Warp &warp, unsigned lane, const Location &at,
                           uint32_t arrivals) {
  if (arrivals == 0 || arrivals > maxCount) {
    warp.fault(lane, llvm::formatv("wrong barrier: an mbarrier takes 1 to {0} "
                                   "arrivals, not {1}",
                                   maxCount, arrivals));
    return;
  }
  if (!block.memory.reserve(warp, lane, at))
    return;
  // An address keeps its agent, whose earlier loads have all landed.
  auto unusedAgent =
      static_cast<Agent>(static_cast<size_t>(Agent::FirstLoad) + all.size());
  MBarrier &barrier =
      all.try_emplace(at.address, at.address, unusedAgent).first->second;
  barrier = MBarrier(at.address, barrier.loads);
  barrier.arrivals = barrier.pending = arrivals;
}

void MBarriers::invalidate(Warp &warp, unsigned lane, const Location &at) {
  MBarrier *barrier = find(warp, lane, at);
  if (!barrier)
    return;
  // Commits may be: Triton's code leaves some.
  if (barrier->hasCopies)
    warp.fault(lane,
               "missing wait: copies are in flight, as " + barrier->describe());
  else
    block.memory.unreserve(warp, lane, at);
}

MBarrier *MBarriers::find(Warp &warp, unsigned lane, const Location &at) {
  if (!block.memory.useReserved(warp, lane, at))
    return nullptr;
  return &all.find(at.address)->second;
}

bool MBarriers::landCopies(std::mt19937_64 &random) {
  llvm::SmallVector<MBarrier *, 32> awaited;
  for (const Warp &warp : block.warps)
    if (warp.isPolling() && warp.poll->barrier->lacksOnlyTime())
      awaited.push_back(warp.poll->barrier);
  if (awaited.empty())
    return false;
  awaited[random() % awaited.size()]->endPhase();
  return true;
}

void MBarriers::checkExit() {
  for (const auto &[address, barrier] : all)
    if (barrier.loadedBytes)
      block.fault("missing wait: the block ends with a TMA load in flight, "
                  "as " +
                  barrier.describe());
}

} // namespace tilec::sim
