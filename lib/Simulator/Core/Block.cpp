#include "Core/Block.h"

#include "llvm/Support/FormatVariadic.h"

namespace tilec::sim {

/// A block that runs more steps than this is taken to loop for ever.
constexpr uint64_t stepLimit = uint64_t{1} << 27;

/// A warp runs at most this many steps before another has its chance.
constexpr unsigned longestTurn = 2048;

Block::Block(const Program &program, const Launch &launch,
             const GlobalMemory &global, Counters &counters)
    : program(program), launch(launch), counters(counters),
      memory(program, launch, global) {
  while (warps.size() * program.warpSize < volume(launch.block))
    warps.emplace_back(*this, warps.size());
}

void Block::fault(const llvm::Twine &message) {
  if (!hasFault())
    faultMessage =
        llvm::formatv("{0}\n  in block ({1}, {2}, {3}) of {4}", message.str(),
                      position[0], position[1], position[2], program.name);
}

std::string Block::describe(unsigned thread, uint32_t pc) const {
  return llvm::formatv("thread {0} at {1}", thread,
                       program.describe(program.code[pc].statement));
}

void Block::releaseBarrier() {
  const Warp *first = nullptr;
  for (const Warp &warp : warps) {
    if (!warp.barrier)
      continue;
    if (!first)
      first = &warp;
    if (warp.barrier->immediate != first->barrier->immediate) {
      fault("deadlock: warps wait at different barriers\n  " +
            describe(first->thread(0), first->pc) + "\n  " +
            describe(warp.thread(0), warp.pc));
      return;
    }
  }
  for (Warp &warp : warps)
    warp.barrier = nullptr;
  memory.barrier();
  ++counters.barriers;
}

Result<> Block::run(const Dim3 &where, std::mt19937_64 &random) {
  position = where;
  memory.restart();
  for (Warp &warp : warps)
    warp.restart(position);

  uint64_t steps = 0;
  while (!hasFault()) {
    llvm::SmallVector<Warp *, 32> ready;
    for (Warp &warp : warps)
      if (!warp.isFinished() && !warp.barrier)
        ready.push_back(&warp);
    if (ready.empty()) {
      if (llvm::all_of(warps, std::mem_fn(&Warp::isFinished)))
        return {};
      // As on a GPU, a barrier does not wait for threads that have exited.
      releaseBarrier();
      continue;
    }
    Warp &warp = *ready[random() % ready.size()];
    steps += warp.run(1 + (random() % longestTurn));
    if (steps > stepLimit)
      warp.fault(0, "deadlock or endless loop: the block has not finished "
                    "after " +
                        llvm::Twine(stepLimit) + " steps");
  }
  return Error{ErrorKind::Simulation, faultMessage};
}

} // namespace tilec::sim
