#ifndef TILEC_SIMULATOR_CORE_WARP_H
#define TILEC_SIMULATOR_CORE_WARP_H

#include "Core/RegisterLocks.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/Twine.h"

namespace tilec::sim {

class Block;
class MBarrier;

/// A warp or wave. Its lanes run in step; those that part at a branch run one
/// side after the other, and go on together from the branch's join.
class Warp {
public:
  Warp(Block &block, unsigned index);

  /// Returns to the first instruction, as part of the cluster at `position`.
  void restart(const Dim3 &position);

  /// Runs until a wait, the end, a fault, or `limit` instructions. Returns
  /// how many it ran.
  unsigned run(unsigned limit);

  bool isFinished() const { return live == 0; }
  bool isPolling() const;
  bool canRun() const { return live && !isAtBarrier && !isPolling(); }
  /// Counted through the whole cluster, as `index` is.
  unsigned thread(unsigned lane) const { return (index * size) + lane; }

  /// Ends the launch with `message`, the thread and the current instruction.
  /// Returns false.
  bool fault(unsigned lane, const llvm::Twine &message);

  /// Faults if `reg`, which serves as `use`, is poisoned in an active lane.
  bool requireDefined(Reg reg, const char *use);

  /// The value of `reg`. Faults unless it is defined, and the same in all
  /// active lanes.
  std::optional<uint64_t> readUniform(Reg reg, const char *use);

  /// After a wait on `barrier` has failed: the warp rests until its phase ends,
  /// and then goes on with lanes that had parted from these, if there are any.
  void startPolling(MBarrier &barrier);

  /// Faults unless all of `lanes` execute the current instruction.
  bool requireActive(LaneMask lanes);

  Block &block;
  const unsigned index;
  const unsigned size;
  /// Of its block in the cluster, and of the warp in that block.
  const unsigned rank;
  const unsigned indexInBlock;
  RegisterFile regs;

  /// The current instruction, the lanes that execute it, and those that have
  /// not exited.
  uint32_t pc = 0;
  LaneMask active = 0;
  LaneMask live = 0;

  bool isAtBarrier = false;

  struct Poll {
    MBarrier *barrier;
    uint64_t phase;
  };
  std::optional<Poll> poll;

  RegisterLocks locks;

  /// For each instruction that has accessed shared memory, its bank conflicts
  /// if it has run just once.
  llvm::DenseMap<uint32_t, std::optional<uint64_t>> firstConflicts;

private:
  /// Lanes that run together until they get to `join`.
  struct Path {
    uint32_t pc;
    uint32_t join;
    LaneMask lanes;
  };

  void setRegister(Reg reg, llvm::ArrayRef<uint64_t> words);
  bool applyGuard(const Instruction &inst);
  void branch(const Instruction &inst);

  std::vector<Path> paths;
};

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_CORE_WARP_H
