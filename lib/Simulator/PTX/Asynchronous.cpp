#include "PTX/Asynchronous.h"

#include "Core/Block.h"

namespace tilec::sim::ptx {

/// The lanes that keep groups of their own. A warp's products are lane 0's.
static Lanes ownersOf(Warp &warp, Agent agent) {
  if (agent < Agent::Product)
    return {warp.active};
  return {warp.requireActive(lowMask(warp.size)) ? laneBit(0) : 0};
}

static void executeCommit(Warp &warp, const Instruction &inst) {
  auto agent = std::any_cast<Agent>(inst.details);
  for (unsigned lane : ownersOf(warp, agent))
    warp.block.ordering.commit(agent, warp.thread(lane));
}

static void executeWait(Warp &warp, const Instruction &inst) {
  auto agent = std::any_cast<Agent>(inst.details);
  for (unsigned lane : ownersOf(warp, agent))
    warp.block.ordering.wait(agent, warp.thread(lane), inst.immediate);
}

void appendCommit(Decoder &d, Agent agent) {
  d.append(executeCommit).details = agent;
}

void appendWait(Decoder &d, Agent agent, uint64_t pending) {
  Instruction &inst = d.append(executeWait);
  inst.details = agent;
  inst.immediate = static_cast<uint32_t>(pending);
}

Lanes readBlockMask(Warp &warp, unsigned lane, Reg mask) {
  uint64_t blocks = warp.regs.data(mask)[lane] & 0xffff;
  return {blocks && warp.block.requireRunning(warp, lane,
                                              std::bit_width(blocks) - 1)
              ? blocks
              : 0};
}

bool hasDefinedInputs(Warp &warp, const Instruction &inst) {
  return llvm::all_of(inst.inputs, [&](Reg input) {
    return warp.requireDefined(input, "an address or a size");
  });
}

} // namespace tilec::sim::ptx
