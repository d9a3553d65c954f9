#ifndef TILEC_SIMULATOR_CORE_MBARRIERS_H
#define TILEC_SIMULATOR_CORE_MBARRIERS_H

#include "Core/Ordering.h"

#include <map>
#include <random>

namespace tilec::sim {

class Block;
struct Location;

/// A barrier in shared memory. A phase ends when it has had all its arrivals,
/// and copies have brought all the bytes that it was told to expect.
///
/// A function that breaks a rule makes the warp fault.
class MBarrier {
public:
  MBarrier(uint32_t address, Agent loads) : loads(loads), address(address) {}

  void expectBytes(Warp &warp, unsigned lane, uint32_t bytes);
  void arrive(Warp &warp, unsigned lane, uint32_t count);
  /// Keeps the phase open until the thread's cp.async so far have landed, and
  /// then arrives if it `counts`.
  void arriveAfterCopies(Warp &warp, unsigned lane, bool counts);
  /// Arrives once the warp's tcgen05.mma and tcgen05.cp so far have ended.
  void arriveAfterProducts(Warp &warp, unsigned lane);

  /// The agent of the TMA loads that report here.
  Agent getLoads() const { return loads; }
  /// To be called after the accesses of such a load.
  void addLoad(Warp &warp, unsigned lane, uint32_t bytes);

  /// What is known once the previous phase has ended.
  const Clock &observe();

  /// The number of the phase that has not ended.
  uint64_t getPhase() const { return phase; }
  std::string describe() const;

private:
  friend class MBarriers;

  bool checkPhase(Warp &warp, unsigned lane, uint32_t count);
  void settle(Warp &warp, unsigned lane);
  bool lacksOnlyTime() const {
    return pending == 0 && loadedBytes == expectedBytes;
  }
  void endPhase();

  Agent loads;
  uint32_t address;
  uint32_t arrivals = 0;
  uint32_t pending = 0;
  uint64_t phase = 0;
  uint64_t expectedBytes = 0;
  uint64_t loadedBytes = 0;
  bool hasCopies = false;
  bool isPreviousObserved = true;
  bool awaitsProducts = false;
  Clock released;
  Clock previous;
};

/// The mbarriers of a block.
class MBarriers {
public:
  explicit MBarriers(Block &block) : block(block) {}
  void restart() { all.clear(); }

  void initialize(Warp &warp, unsigned lane, const Location &at,
                  uint32_t arrivals);
  void invalidate(Warp &warp, unsigned lane, const Location &at);
  /// Null after a fault.
  MBarrier *find(Warp &warp, unsigned lane, const Location &at);

  /// Ends one phase that a warp waits for, and that lacks only the landing of
  /// its copies. No such phase ends in any other way.
  bool landCopies(std::mt19937_64 &random);

  /// Faults if a TMA load would outlive the block's shared memory.
  void checkExit();

private:
  Block &block;
  /// By address.
  std::map<uint32_t, MBarrier> all;
};

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_CORE_MBARRIERS_H
