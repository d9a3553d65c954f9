#include "Core/TensorMemory.h"

#include "Core/Block.h"

#include "llvm/Support/FormatVariadic.h"

namespace tilec::sim {

constexpr unsigned leastColumns = 32;

TensorMemory::TensorMemory(Block &block)
    : block(block), races(block.ordering), units(block.program.clusterSize) {}

void TensorMemory::restart() {
  races.forget();
  issuers.clear();
  for (Unit &unit : units) {
    llvm::fill(unit.history, RaceDetector::History{});
    unit.allocations.clear();
    unit.mayAllocate = true;
  }
}

// From the top down, since code must not count on getting column 0.
std::optional<uint32_t> TensorMemory::allocate(Warp &warp, uint32_t columns) {
  Unit &unit = units[warp.rank];
  unsigned end =
      unit.allocations.empty() ? columnCount : unit.allocations.begin()->first;
  const char *problem = nullptr;
  if (!std::has_single_bit(columns) || columns < leastColumns ||
      columns > columnCount)
    problem = "wrong allocation: tensor memory comes in powers of two from 32 "
              "to 512 columns";
  else if (!unit.mayAllocate)
    problem = "wrong allocation: the block has given up its permit";
  else if (columns > end)
    problem =
        "deadlock: the block waits for tensor memory that it holds itself";
  if (problem) {
    warp.fault(0, problem);
    return std::nullopt;
  }

  unit.cells.resize(size_t{laneCount} * columnCount);
  unit.history.resize(size_t{laneCount / band} * columnCount);
  unsigned first = end - columns;
  for (unsigned lane = 0; lane < laneCount; ++lane)
    std::fill_n(&at(warp.rank, lane, first), columns, Cell{~0U, ~0U});
  unit.allocations[first] = {
      columns, block.ordering.event(Agent::Thread, warp.thread(0), warp.pc)};
  return first;
}

bool TensorMemory::release(Warp &warp, uint32_t address, uint32_t columns) {
  auto &allocations = units[warp.rank].allocations;
  auto found = allocations.find(address);
  if (found == allocations.end() || found->second.columns != columns)
    return warp.fault(
        0,
        llvm::formatv("wrong allocation: no {0} columns were allocated at {1}",
                      columns, address));
  for (unsigned lane = 0; lane < laneCount; lane += band)
    if (!access(warp, 0, Agent::TensorStore,
                {warp.rank, lane, address, columns}, Use::Write))
      return false;
  allocations.erase(found);
  return true;
}

bool TensorMemory::noteIssue(Warp &warp, unsigned lane, bool commits) {
  if (issuers.try_emplace(warp.index, lane).first->second != lane)
    return warp.fault(lane, "missing commit: another thread of the warp has "
                            "products that only its own commit can cover");
  if (commits)
    issuers.erase(warp.index);
  return true;
}

/// `IsPipelined`: one thread's products and copies keep their order.
template <bool NeedsFences, bool IsPipelined>
static LaneMask findUnordered(const Ordering &ordering, const Event &earlier,
                              const Event &later) {
  if (IsPipelined && earlier.agent == Agent::TensorCore &&
      later.agent == Agent::TensorCore && earlier.warp == later.warp)
    return 0;
  unsigned thread = ordering.firstThread(later);
  return NeedsFences ? ordering.findUnfenced(earlier, thread)
                     : ordering.findUnordered(earlier, thread);
}

bool TensorMemory::report(Warp &warp, const Event &event, const Area &area,
                          bool writes, const RaceDetector::Conflict &earlier) {
  const Ordering &ordering = block.ordering;
  unsigned thread = ordering.firstThread(event);
  const char *message = "race: {0}; no tcgen05.fence::before_thread_sync and "
                        "barrier order it after another warp's access";
  if (!ordering.findUnordered(earlier.event, thread))
    message = "missing tcgen05.fence: {0}, with no fence::after_thread_sync "
              "since the wait that allows it";
  else if (earlier.event.agent == Agent::TensorCore)
    message = "missing wait: {0}, where no wait for a commit has seen a "
              "tcgen05.mma end";
  else if (!ordering.isAwaited(earlier.event))
    message = earlier.writes
                  ? "missing wait: {0}, where a tcgen05.st is in flight"
                  : "missing wait: {0}, where a tcgen05.ld is in flight";
  std::string text =
      llvm::formatv("tensor memory {0} at lane {1} and column {2}",
                    writes ? "store" : "load", area.lane, area.column);
  warp.block.faultAfter(llvm::formatv(message, text), thread, event.pc,
                        ordering.firstThread(earlier.event), earlier.event.pc);
  return false;
}

bool TensorMemory::access(Warp &warp, unsigned lane, Agent agent,
                          const Area &area, Use use) {
  if (area.rank != warp.rank && !block.requireRunning(warp, lane, area.rank))
    return false;
  Unit &unit = units[area.rank];
  auto after = unit.allocations.upper_bound(area.column);
  if (after == unit.allocations.begin() || area.lane >= laneCount ||
      area.column + area.columns >
          std::prev(after)->first + std::prev(after)->second.columns)
    return warp.fault(
        lane,
        llvm::formatv("out-of-bounds access: {0} columns of tensor memory from "
                      "lane {1} and column {2} are not allocated",
                      area.columns, area.lane, area.column));
  if (area.lane % band)
    return warp.fault(lane, "misaligned access: tensor memory at lane " +
                                llvm::Twine(area.lane));

  static constexpr RaceDetector::Test tests[2][2] = {
      {findUnordered<false, false>, findUnordered<false, true>},
      {findUnordered<true, false>, findUnordered<true, true>}};
  RaceDetector::Test test =
      tests[block.program.fencesTensorMemory][use != Use::ReadOperand];
  Event event = block.ordering.event(agent, warp.thread(lane), warp.pc);
  RaceDetector::Bytes cells(
      &unit.history[(area.lane / band * columnCount) + area.column],
      area.columns);
  // The detector takes as many at a time as a word has bits.
  for (unsigned count = 0; !cells.empty(); cells = cells.drop_front(count)) {
    count = std::min<size_t>(cells.size(), 32);
    if (auto race = use == Use::Write
                        ? races.write(cells.take_front(count), event, ~0U, test)
                        : races.read(cells.take_front(count), event, test))
      return report(warp, event, area, use == Use::Write, *race);
  }
  return true;
}

void TensorMemory::checkExit() {
  for (const Unit &unit : units)
    for (const Allocation &left : llvm::make_second_range(unit.allocations))
      block.fault("leak: the block ends with " + llvm::Twine(left.columns) +
                  " columns of tensor memory\n  " +
                  block.describe(block.ordering.firstThread(left.event),
                                 left.event.pc));
}

} // namespace tilec::sim
