#ifndef TILEC_SIMULATOR_CORE_BLOCK_H
#define TILEC_SIMULATOR_CORE_BLOCK_H

#include "Core/Barriers.h"
#include "Core/Launch.h"
#include "Core/MBarriers.h"
#include "Core/Memory.h"
#include "Core/RegisterPool.h"
#include "Core/TensorMemory.h"
#include "Core/Warp.h"

#include <deque>
#include <random>

namespace tilec::sim {

/// What the blocks of a launch have in common.
struct SharedState {
  Memory::UsesByLine lineUses;
  /// Spent polling, since a block began or ended or an atomic changed memory.
  uint64_t idleSteps = 0;
};

/// The warps and the memory of one block, or of all the blocks of a cluster.
/// One object can serve many of them in turn.
class Block {
public:
  Block(const Program &program, const Launch &launch,
        const GlobalMemory &global, SharedState &shared,
        llvm::MutableArrayRef<Counters> countersByLine);

  /// Becomes the block, or the cluster, at `where`, which has not begun.
  void restart(const Dim3 &where);

  /// Switches between warps as `random` says. Gives true when the block has
  /// ended, and false when it seems to wait for another.
  Result<bool> run(std::mt19937_64 &random);

  /// For each atomic on global memory that a warp runs. `outcome` is a digest
  /// of its addresses and of what it found there.
  void noteAtomic(const Warp &warp, uint64_t outcome, bool hasChangedMemory);

  /// Ends the launch. Only the first fault is kept.
  void fault(const llvm::Twine &message);
  /// For a fault that two instructions have a part in.
  void faultAfter(const llvm::Twine &message, unsigned thread, uint32_t pc,
                  unsigned earlierThread, uint32_t earlierPC);
  bool hasFault() const { return !faultMessage.empty(); }

  /// "thread 5 at line 12: ld.shared ...".
  std::string describe(unsigned thread, uint32_t pc) const;

  auto getWarps(unsigned rank) {
    auto first = warps.begin() + ptrdiff_t{rank} * warpsPerBlock;
    return llvm::make_range(first, first + warpsPerBlock);
  }

  /// Faults if `warp` would reach a block that has ended, or that there is not.
  bool requireRunning(Warp &warp, unsigned lane, unsigned rank);

  /// Something has happened that a polling warp may be waiting for.
  void noteProgress() { idleRounds = 0; }

  const Program &program;
  const Launch &launch;
  const unsigned warpsPerBlock;
  llvm::MutableArrayRef<Counters> countersByLine;
  /// Those of the instruction that is running.
  Counters *counters;
  std::deque<Warp> warps;
  Ordering ordering;
  Memory memory;
  Barriers barriers;
  MBarriers mbarriers;
  TensorMemory tensorMemory;
  RegisterPool registerPool;

private:
  void resolveStall(std::mt19937_64 &random);
  void reportDeadlock();
  void checkExit();

  SharedState &shared;
  uint64_t steps = 0;
  /// By warp and instruction, the outcome of the latest atomic.
  llvm::DenseMap<std::pair<unsigned, uint32_t>, uint64_t> outcomes;
  /// Atomics that have only found the same again, since the block gave way.
  unsigned polls = 0;
  unsigned idleRounds = 0;
  Dim3 position{};
  std::string faultMessage;
};

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_CORE_BLOCK_H
