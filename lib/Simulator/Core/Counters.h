#ifndef TILEC_SIMULATOR_CORE_COUNTERS_H
#define TILEC_SIMULATOR_CORE_COUNTERS_H

#include <array>
#include <cstdint>

namespace tilec::sim {

/// docs/simulator.md defines each of these.
struct Counters {
  /// Requests by the bytes that a lane moves: 1, 2, 4, 8 and 16.
  using ByWidth = std::array<uint64_t, 5>;

  uint64_t launches = 0;
  uint64_t instructions = 0;
  uint64_t tensorInstructions = 0;
  uint64_t barriers = 0;
  uint64_t shuffles = 0;
  uint64_t asyncCopies = 0;
  uint64_t tensorCopies = 0;
  ByWidth globalLoads{};
  ByWidth globalStores{};
  uint64_t sectors = 0;
  uint64_t localAccesses = 0;
  uint64_t sharedAccesses = 0;
  uint64_t bankConflicts = 0;
  uint64_t loopSharedAccesses = 0;
  uint64_t loopBankConflicts = 0;
};

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_CORE_COUNTERS_H
