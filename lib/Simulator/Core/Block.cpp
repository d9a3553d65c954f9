#include "Core/Block.h"

#include "llvm/Support/FormatVariadic.h"

namespace tilec::sim {

/// A block that runs more steps than this is taken to loop for ever.
constexpr uint64_t stepLimit = uint64_t{1} << 27;

/// A block gives way after this many polls of global memory, or else after so
/// many steps, in case it waits in a way that does not look like polling.
constexpr unsigned patience = 8;
constexpr uint64_t longestRun = uint64_t{1} << 24;

/// A warp runs at most this many steps before another has its chance.
constexpr unsigned longestTurn = 2048;

/// Warps that have all polled this often, with nothing else going on, are taken
/// to wait for ever.
constexpr unsigned idleLimit = 4096;

Block::Block(const Program &program, const Launch &launch,
             const GlobalMemory &global, SharedState &shared,
             llvm::MutableArrayRef<Counters> countersByLine)
    : program(program), launch(launch),
      warpsPerBlock(llvm::divideCeil(volume(launch.block), program.warpSize)),
      countersByLine(countersByLine), counters(countersByLine.data()),
      ordering(warpsPerBlock * program.clusterSize, program.warpSize),
      memory(program, launch, global, ordering, shared.lineUses),
      barriers(*this), mbarriers(*this), tensorMemory(*this),
      registerPool(*this), shared(shared) {
  while (warps.size() < size_t{warpsPerBlock} * program.clusterSize)
    warps.emplace_back(*this, warps.size());
}

void Block::fault(const llvm::Twine &message) {
  if (!hasFault())
    faultMessage =
        llvm::formatv("{0}\n  in {1} ({2}, {3}, {4}) of {5}", message.str(),
                      program.clusterSize == 1 ? "block" : "cluster",
                      position[0], position[1], position[2], program.name);
}

void Block::faultAfter(const llvm::Twine &message, unsigned thread, uint32_t pc,
                       unsigned earlierThread, uint32_t earlierPC) {
  fault(message + "\n  " + describe(thread, pc) + "\n  after " +
        describe(earlierThread, earlierPC));
}

std::string Block::describe(unsigned thread, uint32_t pc) const {
  uint32_t statement = program.code[pc].statement;
  unsigned threads = warpsPerBlock * program.warpSize;
  std::string text = "thread " + std::to_string(thread % threads);
  if (program.clusterSize > 1)
    text += " of block " + std::to_string(thread / threads);
  text += " at " + program.describe(statement);
  if (const auto &[file, line] = program.lines[program.getLine(statement)];
      line)
    text += llvm::formatv("\n    from {0}:{1}", file, line);
  return text;
}

bool Block::requireRunning(Warp &warp, unsigned lane, unsigned rank) {
  if (rank >= program.clusterSize)
    return warp.fault(lane, "out-of-bounds access: the cluster has no block " +
                                llvm::Twine(rank));
  return !llvm::all_of(getWarps(rank), std::mem_fn(&Warp::isFinished)) ||
         warp.fault(lane, "missing wait: block " + llvm::Twine(rank) +
                              " of the cluster has ended");
}

void Block::reportDeadlock() {
  std::string message = "deadlock: no warp can go on";
  llvm::SmallVector<uint32_t> places;
  for (const Warp &warp : warps) {
    if (warp.isFinished() || llvm::is_contained(places, warp.pc))
      continue;
    places.push_back(warp.pc);
    message += "\n  " + describe(warp.thread(*Lanes{warp.active}), warp.pc);
    if (warp.poll)
      message += "\n    " + warp.poll->barrier->describe();
  }
  fault(message);
}

// Copies land only now, when nothing else can happen. A warp that polls may
// have other work to turn to, so it is not at once a deadlock if none can land.
void Block::resolveStall(std::mt19937_64 &random) {
  if (barriers.openDespiteExits() || mbarriers.landCopies(random))
    return;
  if (++idleRounds > idleLimit) {
    reportDeadlock();
    return;
  }
  for (Warp &warp : warps)
    warp.poll.reset();
}

void Block::checkExit() {
  mbarriers.checkExit();
  tensorMemory.checkExit();
  if (std::optional<Event> store = memory.findUnreadStore())
    fault("missing wait: the block ends while a TMA store reads its shared "
          "memory\n  " +
          describe(ordering.firstThread(*store), store->pc));
  for (const Warp &warp : warps) {
    const Warp &leader =
        warps[warp.index - (warp.indexInBlock % warpgroupWarps)];
    if (warp.locks.getTrace() != leader.locks.getTrace())
      fault(llvm::formatv("wrong warpgroup: warps {0} and {1} differ in their "
                          "wgmma, descriptors or setmaxnreg",
                          leader.index, warp.index));
  }
}

void Block::noteAtomic(const Warp &warp, uint64_t outcome,
                       bool hasChangedMemory) {
  auto [latest, isFirst] = outcomes.try_emplace({warp.index, warp.pc}, outcome);
  if (hasChangedMemory)
    shared.idleSteps = 0;
  else
    polls += !isFirst && latest->second == outcome;
  latest->second = outcome;
}

void Block::restart(const Dim3 &where) {
  position = where;
  steps = shared.idleSteps = 0;
  outcomes.clear();
  ordering.restart();
  memory.restart();
  barriers.restart();
  mbarriers.restart();
  tensorMemory.restart();
  registerPool.restart();
  noteProgress();
  for (Warp &warp : warps)
    warp.restart(position);
}

Result<bool> Block::run(std::mt19937_64 &random) {
  polls = 0;
  uint64_t end = steps + longestRun;
  for (unsigned turn = 0;
       !hasFault() && !llvm::all_of(warps, std::mem_fn(&Warp::isFinished));
       ++turn) {
    if (turn % 16 == 0 && launch.shouldStop && launch.shouldStop())
      return Error{ErrorKind::Simulation, "the launch was interrupted"};
    if (polls >= patience || steps >= end)
      return false;
    llvm::SmallVector<Warp *, 32> ready;
    for (Warp &warp : warps)
      if (warp.canRun())
        ready.push_back(&warp);
    if (ready.empty()) {
      resolveStall(random);
      continue;
    }
    Warp &warp = *ready[random() % ready.size()];
    unsigned ran = warp.run(1 + (random() % longestTurn));
    steps += ran;
    shared.idleSteps += polls != 0 ? ran : 0;
    if (steps > stepLimit || shared.idleSteps > stepLimit)
      warp.fault(0, "deadlock or endless loop: the block has not finished "
                    "after " +
                        llvm::Twine(stepLimit) + " steps");
  }
  if (!hasFault())
    checkExit();
  if (hasFault())
    return Error{ErrorKind::Simulation, faultMessage};
  shared.idleSteps = 0;
  return true;
}

} // namespace tilec::sim
