#include "Core/Ordering.h"

#include "llvm/ADT/STLExtras.h"

namespace tilec::sim {

void Clock::raise(size_t slot, Times times) {
  if (slot >= slots.size())
    slots.resize(slot + 1);
  slots[slot].raise(times);
}

void Clock::join(const Clock &other) {
  slots.resize(std::max(slots.size(), other.slots.size()));
  for (size_t slot = 0; slot < other.slots.size(); ++slot)
    slots[slot].raise(other.slots[slot]);
}

void Clock::proxyEverything() {
  for (Times &times : slots)
    times.proxied = times.done;
}

constexpr auto agentsOfAThread = static_cast<unsigned>(Agent::Product);
constexpr auto ownAgents = static_cast<unsigned>(Agent::FirstLoad);

Ordering::Ordering(unsigned warpCount, unsigned warpSize)
    : warpSize(warpSize), warpShift(std::countr_zero(warpSize)),
      warps(warpCount), known(size_t{warpCount} * warpSize),
      knownAtFence(known.size()),
      own((agentsOfAThread * known.size()) +
          (size_t{ownAgents - agentsOfAThread} * warpCount)) {}

void Ordering::restart() {
  now = horizon = 0;
  llvm::fill(warps, WarpState{});
  llvm::fill(known, std::make_shared<const Clock>());
  knownAtFence = known;
  llvm::fill(own, OwnAgent{});
  words.clear();
}

size_t Ordering::slotOf(Agent agent, unsigned thread) const {
  auto number = static_cast<unsigned>(agent);
  if (agent >= Agent::FirstLoad)
    return own.size() + (number - ownAgents);
  if (agent >= Agent::Product)
    return (agentsOfAThread * known.size()) +
           ((number - agentsOfAThread) * warps.size()) + (thread >> warpShift);
  return (number * known.size()) + thread;
}

Clock::Times Ordering::timesOf(Agent agent, unsigned thread,
                               unsigned observer) const {
  size_t slot = slotOf(agent, thread);
  Clock::Times times = known[observer]->at(slot);
  if (agent < Agent::FirstLoad && slot == slotOf(agent, observer)) {
    times.raise(own[slot].times);
    if (agent == Agent::Thread)
      times.done = UINT32_MAX;
  }
  return times;
}

LaneMask Ordering::findLater(const Event &event, unsigned observer,
                             uint32_t Clock::Times::*limit) const {
  for (unsigned lane : Lanes{event.lanes})
    if (event.time >=
        timesOf(event.agent, (event.warp << warpShift) + lane, observer).*limit)
      return laneBit(lane);
  return 0;
}

LaneMask Ordering::findUnordered(const Event &event, unsigned observer) const {
  if (event.agent == Agent::Thread &&
      (event.time < horizon || (event.warp == observer >> warpShift &&
                                event.time < warps[event.warp].synchronized)))
    return 0;
  return findLater(event, observer, &Clock::Times::done);
}

LaneMask Ordering::findUnproxied(const Event &event, unsigned observer) const {
  return findLater(event, observer, &Clock::Times::proxied);
}

LaneMask Ordering::findUnfenced(const Event &event, unsigned observer) const {
  size_t slot = slotOf(event.agent, firstThread(event));
  uint32_t done = knownAtFence[observer]->at(slot).done;
  if (slot == slotOf(event.agent, observer))
    done = std::max(done, own[slot].times.done);
  return event.time < done ? 0 : event.lanes;
}

void Ordering::fenceBeforeSync(unsigned warp) {
  for (Agent agent : {Agent::TensorLoad, Agent::TensorStore}) {
    OwnAgent &state = own[slotOf(agent, warp << warpShift)];
    state.shared = state.times;
  }
}

void Ordering::fenceAfterSync(unsigned warp, LaneMask lanes) {
  for (unsigned lane : Lanes{lanes})
    knownAtFence[(warp << warpShift) + lane] =
        known[(warp << warpShift) + lane];
}

/// Gives each of `lanes` a changed copy of its clock.
template <typename Change>
void Ordering::changeKnown(unsigned warp, LaneMask lanes, Change change) {
  std::shared_ptr<const Clock> before;
  std::shared_ptr<Clock> after;
  for (unsigned lane : Lanes{lanes}) {
    std::shared_ptr<const Clock> &clock = known[(warp << warpShift) + lane];
    if (clock != before) {
      before = clock;
      after = std::make_shared<Clock>(*clock);
      change(*after);
    }
    clock = after;
  }
}

void Ordering::fenceProxy(unsigned warp, LaneMask lanes) {
  unsigned first = warp << warpShift;
  changeKnown(warp, lanes, [&](Clock &clock) {
    for (unsigned lane = 0; lane < warpSize; ++lane)
      clock.raise(slotOf(Agent::Thread, first + lane),
                  {warps[warp].synchronized});
    clock.proxyEverything();
  });
  ++now;
  for (unsigned lane : Lanes{lanes}) {
    OwnAgent &state = own[slotOf(Agent::Thread, first + lane)];
    state.shared.proxied = state.times.proxied = now;
  }
  warps[warp].isUniform = false;
}

/// Adds all that `lanes` know, but for their own accesses.
void Ordering::share(unsigned warp, LaneMask lanes, Clock &into) const {
  const Clock *joined = nullptr;
  for (unsigned lane : Lanes{lanes}) {
    unsigned thread = (warp << warpShift) + lane;
    if (const Clock *clock = known[thread].get(); clock != joined)
      into.join(*(joined = clock));
    for (unsigned agent = 0; agent < ownAgents; ++agent) {
      size_t slot = slotOf(static_cast<Agent>(agent), thread);
      if (Clock::Times times = own[slot].shared; times.done || times.proxied)
        into.raise(slot, times);
    }
  }
}

// The lanes' own accesses stay out of their clocks, from where a release would
// pass them on without a fence.
void Ordering::synchronizeWarp(unsigned warp) {
  warps[warp].synchronized = ++now;
  if (warps[warp].isUniform)
    return;
  auto clock = std::make_shared<Clock>();
  share(warp, lowMask(warpSize), *clock);
  adopt(warp, std::move(clock));
}

void Ordering::release(unsigned warp, LaneMask lanes, Clock &into) const {
  share(warp, lanes, into);
  const WarpState &state = warps[warp];
  uint32_t ofOthers = std::min(state.fenced, state.synchronized);
  for (unsigned lane = 0; lane < warpSize; ++lane)
    into.raise(slotOf(Agent::Thread, (warp << warpShift) + lane),
               {lanes & laneBit(lane) ? state.fenced : ofOthers});
}

void Ordering::releaseStarted(Agent agent, unsigned thread, Clock &into) {
  into.raise(slotOf(agent, thread), {++now});
}

void Ordering::acquire(unsigned warp, LaneMask lanes, const Clock &from) {
  changeKnown(warp, lanes, [&](Clock &clock) { clock.join(from); });
  warps[warp].isUniform &= lanes == lowMask(warpSize);
}

void Ordering::passThrough(unsigned warp, LaneMask lanes, uint32_t address) {
  Clock &word = words[address];
  release(warp, lanes, word);
  acquire(warp, lanes, word);
}

void Ordering::adopt(unsigned warp, std::shared_ptr<const Clock> clock) {
  std::fill_n(&known[warp << warpShift], warpSize, clock);
  warps[warp].isUniform = true;
}

void Ordering::advanceHorizon() {
  horizon = now;
  for (const WarpState &warp : warps)
    horizon = std::min(horizon, warp.fenced);
}

void Ordering::commit(Agent agent, unsigned thread) {
  own[slotOf(agent, thread)].groups.push_back(++now);
}

void Ordering::wait(Agent agent, unsigned thread, size_t pending) {
  auto &[times, shared, groups] = own[slotOf(agent, thread)];
  if (groups.size() <= pending)
    return;
  size_t finished = groups.size() - pending;
  times.done = groups[finished - 1];
  if (agent < Agent::TensorLoad)
    shared = times;
  groups.erase(groups.begin(), groups.begin() + finished);
  warps[thread >> warpShift].isUniform &= agent >= Agent::Product;
}

} // namespace tilec::sim
