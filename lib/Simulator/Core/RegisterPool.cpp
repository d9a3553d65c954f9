#include "Core/RegisterPool.h"

#include "Core/Block.h"

#include "llvm/Support/FormatVariadic.h"

namespace tilec::sim {

void RegisterPool::restart() {
  held.assign(block.warps.size(), block.program.maxRegisters.value_or(0));
  waiting.clear();
}

bool RegisterPool::tryResize(Warp &warp, unsigned registers) {
  unsigned total = registers;
  for (const Warp &other : block.getWarps(warp.rank))
    total += &other == &warp ? 0 : held[other.index];
  warp.isAtBarrier = total > *block.program.maxRegisters * block.warpsPerBlock;
  if (!warp.isAtBarrier)
    held[warp.index] = registers;
  return !warp.isAtBarrier;
}

void RegisterPool::resize(Warp &warp, unsigned registers, bool grows) {
  if (!block.program.maxRegisters)
    return;
  if (unsigned now = held[warp.index];
      grows ? registers < now : registers > now) {
    warp.fault(0,
               llvm::formatv(
                   "wrong warpgroup: setmaxnreg.{0} from {1} to {2} registers",
                   grows ? "inc" : "dec", now, registers));
    return;
  }
  if (!tryResize(warp, registers))
    waiting.emplace_back(&warp, registers);
  llvm::erase_if(waiting, [&](auto request) {
    return tryResize(*request.first, request.second);
  });
}

} // namespace tilec::sim
