#include "Core/RaceDetector.h"

namespace tilec::sim {

void RaceDetector::forget() {
  used = 1;
  unused.clear();
}

/// Where the run of bytes that share the set of byte `first` ends.
static size_t endOfRun(RaceDetector::Bytes bytes, size_t first,
                       uint32_t RaceDetector::History::*field) {
  size_t end = first + 1;
  while (end < bytes.size() && bytes[end].*field == bytes[first].*field)
    ++end;
  return end;
}

/// `check` gets an event and a mask of the bytes that have it, and returns the
/// lane at fault, if any.
template <typename Check>
std::optional<Event> RaceDetector::find(Bytes bytes, Field field,
                                        Check check) const {
  for (size_t first = 0, end = 0; first < bytes.size(); first = end) {
    end = endOfRun(bytes, first, field);
    for (const Event &event : sets[bytes[first].*field].events) {
      if (LaneMask lane = check(event, lowMask(end - first) << first)) {
        Event found = event;
        found.lanes = lane;
        return found;
      }
    }
  }
  return std::nullopt;
}

/// A set with the events of `set`, for `users` of its bytes alone.
uint32_t RaceDetector::unshare(uint32_t set, uint32_t users) {
  if (set && sets[set].users == users)
    return set;
  uint32_t copy = 0;
  if (unused.empty()) {
    copy = used++;
    if (copy == sets.size())
      sets.emplace_back();
  } else {
    copy = unused.back();
    unused.pop_back();
  }
  sets[copy].events = sets[set].events;
  sets[copy].users = users;
  sets[set].users -= users;
  return copy;
}

// Whatever races with an event that precedes the new one, or that the same
// agent made earlier, races with the new one too.
void RaceDetector::add(Set &set, const Event &event) const {
  unsigned thread = ordering.firstThread(event);
  bool isMerged = false;
  for (Event &old : set.events) {
    bool isSibling = old.warp == event.warp && old.agent == event.agent;
    if (isSibling && old.time == event.time && old.pc == event.pc) {
      old.lanes |= event.lanes;
      isMerged = true;
    } else if (!ordering.findUnordered(old, thread)) {
      old.lanes = 0;
    } else if (isSibling) {
      old.lanes &= ~event.lanes;
    }
  }
  llvm::erase_if(set.events, [](const Event &old) { return !old.lanes; });
  if (!isMerged)
    set.events.push_back(event);
}

void RaceDetector::record(Bytes bytes, Field field, const Event &event) {
  uint32_t previous = 0;
  for (size_t first = 0, end = 0; first < bytes.size(); first = end) {
    end = endOfRun(bytes, first, field);
    uint32_t set = unshare(bytes[first].*field, end - first);
    add(sets[set], event);
    // Or bytes that a narrow access once parted would stay apart.
    if (sets[set].events == sets[previous].events) {
      unused.push_back(std::exchange(set, previous));
      sets[set].users += end - first;
    }
    for (History &byte : bytes.slice(first, end - first))
      byte.*field = set;
    previous = set;
  }
}

std::optional<RaceDetector::Conflict>
RaceDetector::read(Bytes bytes, const Event &event, Test test) {
  if (auto write = find(bytes, &History::writes, [&](const Event &old, auto) {
        return test(ordering, old, event);
      }))
    return Conflict{*write, true};
  record(bytes, &History::reads, event);
  return std::nullopt;
}

std::optional<RaceDetector::Conflict> RaceDetector::write(Bytes bytes,
                                                          const Event &event,
                                                          uint32_t changed,
                                                          Test test) {
  if (auto read = find(bytes, &History::reads, [&](const Event &old, auto) {
        return test(ordering, old, event);
      }))
    return Conflict{*read, false};
  if (auto write =
          find(bytes, &History::writes, [&](const Event &old, uint64_t run) {
            bool isHarmless = !(changed & run) && (old.agent == Agent::Thread ||
                                                   old.agent == event.agent);
            return isHarmless ? 0 : test(ordering, old, event);
          }))
    return Conflict{*write, true};
  record(bytes, &History::writes, event);
  return std::nullopt;
}

std::optional<Event> RaceDetector::findUnproxied(Bytes bytes,
                                                 unsigned thread) const {
  return find(bytes, &History::writes, [&](const Event &old, auto) {
    return old.agent == Agent::Thread ? ordering.findUnproxied(old, thread) : 0;
  });
}

} // namespace tilec::sim
