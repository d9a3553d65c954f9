// The instructions of both vendors that involve memory or several lanes.

#ifndef TILEC_SIMULATOR_CORE_HANDLERS_H
#define TILEC_SIMULATOR_CORE_HANDLERS_H

#include "Core/Program.h"

namespace tilec::sim {

// A load or store moves elements of `mode.result`, 16 bytes at most, at the
// address inputs[0] + immediate. inputs[1] says how many of the bytes are in
// range: the others are read as zeros, and are not written.

/// Loads the outputs.
void executeLoad(Warp &warp, const Instruction &inst);
/// Stores inputs[2] and those after it.
void executeStore(Warp &warp, const Instruction &inst);

/// Each lane gets inputs[0] from lane inputs[1]; poison if that is not active.
void executeShuffle(Warp &warp, const Instruction &inst);
/// Each lane gets the mask of the active lanes in which inputs[0] is true.
void executeBallot(Warp &warp, const Instruction &inst);

/// Arrives at barrier number inputs[0], which is for inputs[1] threads; see
/// Barriers. Waits there unless `immediate` is set.
void executeBarrier(Warp &warp, const Instruction &inst);
/// Lets the next barrier order the warp's accesses to shared memory so far.
/// Global accesses need no fence, since a block has one first-level cache.
void executeFence(Warp &warp, const Instruction &inst);
/// Orders memory among the lanes of the warp, which must all take part.
void executeWarpBarrier(Warp &warp, const Instruction &inst);

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_CORE_HANDLERS_H
