#include "Core/RegisterLocks.h"

#include "Core/Block.h"

#include "llvm/ADT/Hashing.h"

namespace tilec::sim {

void RegisterLocks::fence(const Warp &warp) {
  states.resize(warp.block.program.registerCount);
  ++fences;
}

void RegisterLocks::addToTrace(uint64_t word) {
  trace = llvm::hash_combine(trace, word);
}

static bool faultAfter(Warp &warp, const llvm::Twine &message, uint32_t pc) {
  unsigned thread = warp.thread(*Lanes{warp.active});
  warp.block.faultAfter(message, thread, warp.pc, thread, pc);
  return false;
}

bool RegisterLocks::checkFree(Warp &warp, State &state) {
  if (!state.product.lanes)
    return true;
  if (warp.block.ordering.isAwaited(state.product)) {
    state.product = {};
    return true;
  }
  return faultAfter(warp,
                    llvm::Twine("missing wait: a wgmma in flight has this ") +
                        (state.shape ? "accumulator" : "register of A"),
                    state.product.pc);
}

bool RegisterLocks::checkAccess(Warp &warp, const Instruction &inst) {
  if (inst.use == RegisterUse::Product)
    return true;
  for (Reg reg : inst.inputs)
    if (!checkFree(warp, states[reg]))
      return false;
  for (Reg reg : inst.outputs) {
    if (!checkFree(warp, states[reg]))
      return false;
    states[reg].fencesBeforeWrite = fences;
    states[reg].writer = warp.pc;
  }
  return true;
}

bool RegisterLocks::lock(Warp &warp, llvm::ArrayRef<Reg> a,
                         llvm::ArrayRef<Reg> accumulators, unsigned shape) {
  if (!isInUse())
    return warp.fault(0, "missing wgmma.fence: before the first wgmma");
  Event product =
      warp.block.ordering.event(Agent::Product, warp.thread(0), warp.pc);
  auto lockAs = [&](Reg reg, unsigned role) {
    State &state = states[reg];
    if (state.shape != role && !checkFree(warp, state))
      return false;
    if (state.fencesBeforeWrite == fences)
      return faultAfter(warp,
                        "missing wgmma.fence: a register of this wgmma was "
                        "written after the last one",
                        state.writer);
    state.product = product;
    state.shape = role;
    return true;
  };
  return llvm::all_of(a, [&](Reg reg) { return lockAs(reg, 0); }) &&
         llvm::all_of(accumulators,
                      [&](Reg reg) { return lockAs(reg, shape); });
}

} // namespace tilec::sim
