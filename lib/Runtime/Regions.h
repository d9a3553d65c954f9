#ifndef TILEC_LIB_RUNTIME_REGIONS_H
#define TILEC_LIB_RUNTIME_REGIONS_H

#include "tilec/Runtime/Argument.h"

namespace tilec::runtime {

/// A range of addresses that holds whole arrays, and shares none with another.
struct Region {
  uintptr_t begin;
  uintptr_t end;
  std::vector<ArrayArgument *> arrays;

  /// A copy keeps its address modulo this, and with that every alignment that a
  /// launch can observe.
  static constexpr size_t alignment = 256;

  size_t size() const { return end - begin; }
  /// The room that `moveTo` needs.
  size_t getPaddedSize() const { return size() + alignment; }

  /// Points the arrays to a place in `room`, and gives its start. Copies none
  /// of their bytes.
  char *moveTo(char *room);
};

/// The regions of the arrays that are not empty, in the order of addresses.
std::vector<Region> findRegions(std::span<Argument> arguments);

} // namespace tilec::runtime

#endif // TILEC_LIB_RUNTIME_REGIONS_H
