#ifndef TILEC_SIMULATOR_CORE_TRAFFIC_H
#define TILEC_SIMULATOR_CORE_TRAFFIC_H

#include "Core/Memory.h"

namespace tilec::sim {

/// Collects the accesses that the lanes make for one instruction, in the order
/// of the lanes, and counts them as requests, sectors and bank conflicts.
class Traffic {
public:
  /// `width` is the number of bytes that the instruction moves for each lane.
  Traffic(Warp &warp, unsigned width) : warp(warp), width(width) {}

  void add(unsigned lane, const Location &at);

  /// `requests` is the counter of global loads, or that of global stores.
  void count(Counters::ByWidth &requests);
  /// For global accesses that are no request of the warp.
  void countSectors();

private:
  struct SharedAccess {
    unsigned lane;
    uint32_t address;
  };

  uint64_t countBankConflicts() const;
  void countShared();

  Warp &warp;
  unsigned width;
  llvm::SmallVector<uint64_t, 2 * maxLanes> sectors;
  llvm::SmallVector<SharedAccess, maxLanes> shared;
  bool touchesLocal = false;
};

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_CORE_TRAFFIC_H
