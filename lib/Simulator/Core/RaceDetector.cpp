#include "Core/RaceDetector.h"

#include <bit>
#include <cstring>

namespace tilec::sim {

RaceDetector::RaceDetector(unsigned warpSize)
    : warpShift(std::countr_zero(warpSize)) {}

void RaceDetector::orderEverything() {
  fenced.fill(++now);
  barrier();
}

bool RaceDetector::precedes(Access access, unsigned thread) const {
  unsigned warp = warpOf(access.thread);
  return access.time < published[warp] || access.thread == thread ||
         (warp == warpOf(thread) && access.time < synchronized[warp]);
}

const RaceDetector::Access *RaceDetector::findUnordered(const Witnesses &set,
                                                        unsigned thread) const {
  if (!precedes(set.latest, thread))
    return &set.latest;
  return precedes(set.other, thread) ? nullptr : &set.other;
}

void RaceDetector::add(Witnesses &set, Access access) const {
  auto isForeign = [&](Access earlier) {
    return warpOf(earlier.thread) != warpOf(access.thread) &&
           !precedes(earlier, access.thread);
  };
  if (!precedes(set.latest, access.thread) &&
      (isForeign(set.latest) || !isForeign(set.other)))
    set.other = set.latest;
  set.latest = access;
}

/// How many bytes at the start of `bytes` share one history. Most accesses meet
/// bytes that were last accessed together, and are checked once.
static size_t uniformPrefix(RaceDetector::Bytes bytes) {
  size_t count = 1;
  while (count < bytes.size() &&
         std::memcmp(&bytes[count], bytes.data(), sizeof(bytes[0])) == 0)
    ++count;
  return count;
}

std::optional<RaceDetector::Race>
RaceDetector::read(Bytes bytes, unsigned thread, uint32_t pc) {
  while (!bytes.empty()) {
    size_t count = uniformPrefix(bytes);
    if (const Access *write = findUnordered(bytes[0].writes, thread))
      return Race{*write, true};
    Witnesses reads = bytes[0].reads;
    add(reads, {now, thread, pc});
    for (History &byte : bytes.take_front(count))
      byte.reads = reads;
    bytes = bytes.drop_front(count);
  }
  return std::nullopt;
}

std::optional<RaceDetector::Race> RaceDetector::write(Bytes bytes,
                                                      unsigned thread,
                                                      uint32_t pc,
                                                      uint32_t changed) {
  while (!bytes.empty()) {
    size_t count = uniformPrefix(bytes);
    if (const Access *read = findUnordered(bytes[0].reads, thread))
      return Race{*read, false};
    Witnesses writes = bytes[0].writes;
    if (changed & ((1U << count) - 1))
      if (const Access *write = findUnordered(writes, thread))
        return Race{*write, true};
    add(writes, {now, thread, pc});
    for (History &byte : bytes.take_front(count))
      byte.writes = writes;
    bytes = bytes.drop_front(count);
    changed >>= count;
  }
  return std::nullopt;
}

} // namespace tilec::sim
