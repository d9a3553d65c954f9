#ifndef TILEC_LIB_RUNTIME_REGIONS_H
#define TILEC_LIB_RUNTIME_REGIONS_H

#include "tilec/Runtime/Argument.h"
#include "tilec/Runtime/Stream.h"

namespace tilec::runtime {

/// A range of addresses that holds whole arrays, and shares none with another.
struct Region {
  uintptr_t begin;
  uintptr_t end;
  std::vector<ArrayArgument *> arrays;
  /// Where its bytes are read from: at first, `begin`.
  const void *contents = nullptr;

  size_t size() const { return end - begin; }
};

/// The regions of the arrays that are not empty, in the order of addresses.
std::vector<Region> findRegions(std::span<Argument> arguments);

/// Fails if a region holds a pointer whose memory is not known.
Result<> checkBounded(std::span<const Region> regions);

/// Queues a copy of each region into `memory`, and points its arrays there.
/// They keep every alignment that a launch can observe.
Result<> relocate(std::span<const Region> regions, StreamBuffer &memory);

} // namespace tilec::runtime

#endif // TILEC_LIB_RUNTIME_REGIONS_H
