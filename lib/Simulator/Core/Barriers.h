#ifndef TILEC_SIMULATOR_CORE_BARRIERS_H
#define TILEC_SIMULATOR_CORE_BARRIERS_H

#include "Core/Ordering.h"

namespace tilec::sim {

class Block;

/// The numbered barriers of a block, at which whole warps arrive.
class Barriers {
public:
  /// As a count of threads: all that have not exited.
  static constexpr uint32_t wholeBlock = 0;

  explicit Barriers(Block &block) : block(block) {}
  void restart() { barriers.fill({}); }

  /// The barrier opens when `threads` have arrived. The warp stops until then
  /// if it `waits`.
  void arrive(Warp &warp, uint32_t number, uint32_t threads, bool waits);

  /// Opens a barrier for the whole block, if it misses only warps that have
  /// exited.
  bool openDespiteExits();

private:
  struct Barrier {
    uint32_t threads = wholeBlock;
    unsigned arrivals = 0;
    llvm::SmallVector<Warp *, 8> waiting;
    Clock clock;
  };

  void open(Barrier &barrier);

  Block &block;
  std::array<Barrier, 16> barriers;
};

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_CORE_BARRIERS_H
