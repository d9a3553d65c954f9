#ifndef TILEC_SIMULATOR_CORE_WARP_H
#define TILEC_SIMULATOR_CORE_WARP_H

#include "Core/RegisterFile.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/Twine.h"

#include <deque>

namespace tilec::sim {

class Block;

/// The asynchronous copies that one thread has not yet waited for.
struct CopyQueue {
  struct Copy {
    uint64_t group;
    uint32_t address;
    uint32_t size;
    uint32_t pc;
  };
  std::deque<Copy> pending;
  uint64_t committedGroups = 0;
};

/// A warp or wave. Its lanes run in step; those that part at a branch run one
/// side after the other, and go on together from the branch's join.
class Warp {
public:
  Warp(Block &block, unsigned index);

  /// Returns to the first instruction, as part of the block at `position`.
  void restart(const Dim3 &position);

  /// Runs until a barrier, the end, a fault, or `limit` instructions. Returns
  /// how many it ran.
  unsigned run(unsigned limit);

  bool isFinished() const { return live == 0; }
  unsigned thread(unsigned lane) const { return (index * size) + lane; }

  /// Ends the launch with `message`, the thread and the current instruction.
  /// Returns false.
  bool fault(unsigned lane, const llvm::Twine &message);

  /// Faults if `reg`, which serves as `use`, is poisoned in an active lane.
  bool requireDefined(Reg reg, const char *use);

  /// Faults unless all of `lanes` execute the current instruction.
  bool requireActive(LaneMask lanes);

  Block &block;
  const unsigned index;
  const unsigned size;
  RegisterFile regs;

  /// The current instruction, the lanes that execute it, and those that have
  /// not exited.
  uint32_t pc = 0;
  LaneMask active = 0;
  LaneMask live = 0;

  /// The barrier at which the warp waits.
  const Instruction *barrier = nullptr;

  std::array<CopyQueue, maxLanes> copies;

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
