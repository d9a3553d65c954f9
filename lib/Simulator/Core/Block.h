#ifndef TILEC_SIMULATOR_CORE_BLOCK_H
#define TILEC_SIMULATOR_CORE_BLOCK_H

#include "Core/Barriers.h"
#include "Core/Launch.h"
#include "Core/MBarriers.h"
#include "Core/Memory.h"
#include "Core/Warp.h"

#include <deque>
#include <random>

namespace tilec::sim {

/// The warps and the memory of one block. One object serves all the blocks of a
/// launch in turn.
class Block {
public:
  Block(const Program &program, const Launch &launch,
        const GlobalMemory &global,
        llvm::MutableArrayRef<Counters> countersByLine);

  /// Runs the block at `where`, switching between warps as `random` says.
  Result<> run(const Dim3 &where, std::mt19937_64 &random);

  /// Ends the launch. Only the first fault is kept.
  void fault(const llvm::Twine &message);
  /// For a fault that two instructions have a part in.
  void faultAfter(const llvm::Twine &message, unsigned thread, uint32_t pc,
                  unsigned earlierThread, uint32_t earlierPC);
  bool hasFault() const { return !faultMessage.empty(); }

  /// "thread 5 at line 12: ld.shared ...".
  std::string describe(unsigned thread, uint32_t pc) const;

  /// Something has happened that a polling warp may be waiting for.
  void noteProgress() { idleRounds = 0; }

  const Program &program;
  const Launch &launch;
  llvm::MutableArrayRef<Counters> countersByLine;
  /// Those of the instruction that is running.
  Counters *counters;
  std::deque<Warp> warps;
  Ordering ordering;
  Memory memory;
  Barriers barriers;
  MBarriers mbarriers;

private:
  void resolveStall(std::mt19937_64 &random);
  void reportDeadlock();
  void checkExit();

  unsigned idleRounds = 0;
  Dim3 position{};
  std::string faultMessage;
};

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_CORE_BLOCK_H
