#ifndef TILEC_SIMULATOR_CORE_BARRIERS_H
#define TILEC_SIMULATOR_CORE_BARRIERS_H

#include "Core/Ordering.h"

namespace tilec::sim {

class Block;

/// The numbered barriers of each block, and the barrier of the cluster, at
/// which whole warps arrive.
class Barriers {
public:
  /// As a count of threads: all that have not exited.
  static constexpr uint32_t wholeBlock = 0;

  explicit Barriers(Block &block) : block(block) {}
  void restart();

  /// The barrier opens when `threads` have arrived. The warp stops until then
  /// if it `waits`.
  void arrive(Warp &warp, uint32_t number, uint32_t threads, bool waits);

  /// A warp does one and then the other.
  void arriveInCluster(Warp &warp);
  void waitForCluster(Warp &warp);

  /// Opens a barrier for a whole block or cluster, if it misses only warps that
  /// have exited.
  bool openDespiteExits();

private:
  struct Barrier {
    uint32_t threads = wholeBlock;
    unsigned arrivals = 0;
    llvm::SmallVector<Warp *, 8> waiting;
    Clock clock;
  };

  void open(Barrier &barrier);
  bool openInCluster();

  Block &block;
  static constexpr unsigned perBlock = 16;
  /// By rank.
  std::vector<std::array<Barrier, perBlock>> barriers;

  enum class Progress : uint8_t { None, Arrived, Passed };
  Barrier ofCluster;
  /// By warp.
  std::vector<Progress> progress;
  /// What the warps that have passed will know once they wait.
  Clock passed;
};

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_CORE_BARRIERS_H
