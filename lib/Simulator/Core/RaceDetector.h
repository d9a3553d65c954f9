#ifndef TILEC_SIMULATOR_CORE_RACEDETECTOR_H
#define TILEC_SIMULATOR_CORE_RACEDETECTOR_H

#include "llvm/ADT/ArrayRef.h"

#include <array>
#include <cstdint>
#include <optional>

namespace tilec::sim {

/// Finds two accesses to one byte, by different threads of a block, of which
/// one writes and between which there is no synchronization. What it finds does
/// not depend on the order in which warps happen to run.
///
/// A clock ticks at each synchronization. An access precedes those of another
/// thread once its warp has passed a fence and then the block a barrier, or,
/// within a warp, once that has synchronized.
class RaceDetector {
public:
  struct Access {
    /// 0 stands for no access.
    uint32_t time = 0;
    uint32_t thread : 10 = 0;
    uint32_t pc : 22 = 0;
  };
  static constexpr uint32_t maxInstructions = 1U << 22;

  /// Of any number of accesses, two are enough to find one that races with a
  /// later one: the latest, and another, from another warp if there is one.
  struct Witnesses {
    Access latest;
    Access other;
  };

  /// What is remembered about one byte.
  struct History {
    Witnesses reads;
    Witnesses writes;
  };
  using Bytes = llvm::MutableArrayRef<History>;

  struct Race {
    Access earlier;
    bool earlierWrites;
  };

  explicit RaceDetector(unsigned warpSize);

  void fence(unsigned warp) { fenced[warp] = ++now; }
  void synchronizeWarp(unsigned warp) { synchronized[warp] = ++now; }
  void barrier() { published = fenced; }
  /// A fence in every warp, and a barrier.
  void orderEverything();

  std::optional<Race> read(Bytes bytes, unsigned thread, uint32_t pc);

  /// Bit i of `changed` says whether byte i gets a new value. Two writes of one
  /// value do not race with each other.
  std::optional<Race> write(Bytes bytes, unsigned thread, uint32_t pc,
                            uint32_t changed);

private:
  unsigned warpOf(unsigned thread) const { return thread >> warpShift; }
  bool precedes(Access access, unsigned thread) const;
  const Access *findUnordered(const Witnesses &set, unsigned thread) const;
  void add(Witnesses &set, Access access) const;

  using WarpTimes = std::array<uint32_t, 32>;
  unsigned warpShift;
  uint32_t now = 0;
  WarpTimes fenced{};
  WarpTimes published{};
  WarpTimes synchronized{};
};

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_CORE_RACEDETECTOR_H
