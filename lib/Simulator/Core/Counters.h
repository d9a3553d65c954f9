#ifndef TILEC_SIMULATOR_CORE_COUNTERS_H
#define TILEC_SIMULATOR_CORE_COUNTERS_H

#include <array>
#include <bit>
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

inline Counters &operator+=(Counters &sums, const Counters &more) {
  using Words = std::array<uint64_t, sizeof(Counters) / sizeof(uint64_t)>;
  auto words = std::bit_cast<Words>(sums), added = std::bit_cast<Words>(more);
  for (unsigned i = 0; i < words.size(); ++i)
    words[i] += added[i];
  return sums = std::bit_cast<Counters>(words);
}

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_CORE_COUNTERS_H
