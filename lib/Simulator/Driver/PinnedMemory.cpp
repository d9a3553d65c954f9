#include "Driver/PinnedMemory.h"

namespace tilec::sim {

const PinnedMemory::Range *PinnedMemory::find(uint64_t begin,
                                              uint64_t size) const {
  for (const Range *range = ranges; range; range = range->next)
    if (begin < range->begin + range->size && range->begin < begin + size)
      return range;
  return nullptr;
}

bool PinnedMemory::pin(const void *memory, uint64_t size, int place) {
  auto begin = reinterpret_cast<uintptr_t>(memory);
  if (find(begin, size))
    return false;
  auto *range = new Range{begin, size, place, ranges};
  while (!ranges.compare_exchange_weak(range->next, range)) {
  }
  return true;
}

bool PinnedMemory::isMapped(const void *memory, int place) const {
  const Range *range = find(reinterpret_cast<uintptr_t>(memory), 1);
  return range && range->place == place;
}

void PinnedMemory::allow(GlobalMemory &memory, int place) const {
  for (const Range *range = ranges; range; range = range->next)
    if (range->place == place)
      memory.allow(range->begin, range->size);
}

} // namespace tilec::sim
