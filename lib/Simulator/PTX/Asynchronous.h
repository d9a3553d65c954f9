// What the families of instructions that start asynchronous work share.

#ifndef TILEC_SIMULATOR_PTX_ASYNCHRONOUS_H
#define TILEC_SIMULATOR_PTX_ASYNCHRONOUS_H

#include "Core/Ordering.h"
#include "PTX/Decoder.h"

namespace tilec::sim {
struct Location;
} // namespace tilec::sim

namespace tilec::sim::ptx {

/// See Ordering::commit and Ordering::wait.
void appendCommit(Decoder &d, Agent agent);
void appendWait(Decoder &d, Agent agent, uint64_t pending);

/// Faults if an input is poisoned in an active lane.
bool hasDefinedInputs(Warp &warp, const Instruction &inst);

/// The ranks that a multicast goes to.
Lanes readBlockMask(Warp &warp, unsigned lane, Reg mask);

/// The lane's address inputs[0], which is in `inst.space`, as that of an
/// mbarrier. Nothing after a fault.
std::optional<Location> locateMBarrier(Warp &warp, const Instruction &inst,
                                       unsigned lane);

/// These decode what follows cp.async.bulk and cp.async.mbarrier.
void decodeBulkCopy(Decoder &d);
void decodeArrivalOfCopies(Decoder &d);

/// Decodes what follows tcgen05.mma.
void decodeTensorProduct(Decoder &d);

} // namespace tilec::sim::ptx

#endif // TILEC_SIMULATOR_PTX_ASYNCHRONOUS_H
