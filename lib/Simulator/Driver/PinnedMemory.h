#ifndef TILEC_SIMULATOR_DRIVER_PINNEDMEMORY_H
#define TILEC_SIMULATOR_DRIVER_PINNEDMEMORY_H

#include "Core/GlobalMemory.h"

#include <atomic>

namespace tilec::sim {

/// The ranges of host memory that one driver has pinned. Each is mapped into at
/// most one *place*: a number for a context or a device.
class PinnedMemory {
public:
  static constexpr int nowhere = -1;

  /// False if some of it is pinned already.
  bool pin(const void *memory, uint64_t size, int place);
  bool isMapped(const void *memory, int place) const;
  /// Lets a launch in `place` reach what is mapped there.
  void allow(GlobalMemory &memory, int place) const;

private:
  struct Range {
    uint64_t begin;
    uint64_t size;
    int place;
    const Range *next;
  };

  const Range *find(uint64_t begin, uint64_t size) const;

  /// Only grows, so that a launch reads it without a lock.
  std::atomic<const Range *> ranges = nullptr;
};

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_DRIVER_PINNEDMEMORY_H
