#ifndef TILEC_TARGET_MULTIPROCESSOR_H
#define TILEC_TARGET_MULTIPROCESSOR_H

#include "tilec/Artifact/Artifact.h"

#include <algorithm>

namespace tilec {

struct Occupancy {
  /// That can be resident at once.
  uint64_t blocks;
  /// What there is too little of for one more.
  std::string_view limit;
  /// Of the warps that could be resident.
  double share;
};

/// What the blocks on one SM, or one compute unit, have between them.
struct Multiprocessor {
  uint64_t lanes;
  uint64_t schedulers;
  /// For each scheduler. Registers are counted for one lane.
  uint64_t warps;
  uint64_t registers;
  /// A warp gets registers in multiples of this.
  uint64_t registerStep;
  uint64_t blocks;
  uint64_t sharedBytes;
  /// What the system takes of that for each block.
  uint64_t reservedBytes = 0;

  Occupancy getOccupancy(const Artifact &kernel) const {
    uint64_t warpsOfBlock = kernel.threads / lanes;
    uint64_t steps =
        (std::max(kernel.registers.value_or(1), 1U) + registerStep - 1) /
        registerStep;
    std::pair<uint64_t, std::string_view> limits[] = {
        {schedulers * warps / warpsOfBlock, "warps"},
        {blocks, "their number"},
        {schedulers * (registers / registerStep / steps) / warpsOfBlock,
         "registers"},
        {sharedBytes /
             std::max<uint64_t>(kernel.sharedBytes + reservedBytes, 1),
         "shared memory"}};
    auto [resident, limit] =
        std::ranges::min(limits, {}, [](auto each) { return each.first; });
    return {resident, limit,
            double(resident * warpsOfBlock) / double(schedulers * warps)};
  }
};

} // namespace tilec

#endif // TILEC_TARGET_MULTIPROCESSOR_H
