#include "Core/Warp.h"

#include "Core/Block.h"

#include "llvm/Support/FormatVariadic.h"

namespace tilec::sim {

Warp::Warp(Block &block, unsigned index)
    : block(block), index(index), size(block.program.warpSize),
      rank(index / block.warpsPerBlock),
      indexInBlock(index % block.warpsPerBlock),
      regs(block.program.registerCount, size) {}

void Warp::setRegister(Reg reg, llvm::ArrayRef<uint64_t> words) {
  if (words.size() == 1)
    std::fill_n(regs.data(reg), size, words.front());
  else
    std::copy_n(words.begin(), size, regs.data(reg));
  regs.markDefined(reg, ~LaneMask{0});
}

void Warp::restart(const Dim3 &position) {
  const Launch &launch = block.launch;
  regs.poisonAll();
  for (const auto &[reg, words] : block.program.constants)
    setRegister(reg, words);
  setRegister(reg::zero, uint64_t{0});
  setRegister(reg::warp, uint64_t{indexInBlock});
  setRegister(reg::rank, uint64_t{rank});
  setRegister(reg::sharedBase, uint64_t{rank} << rankShift);
  setRegister(reg::arguments,
              reinterpret_cast<uintptr_t>(launch.arguments.data()));
  for (unsigned axis = 0; axis < 3; ++axis) {
    uint64_t blocks = axis == 0 ? block.program.clusterSize : 1,
             own = rank % blocks;
    setRegister(reg::block + axis, (position[axis] * blocks) + own);
    setRegister(reg::cluster + axis, uint64_t{position[axis]});
    setRegister(reg::clusterCount + axis, launch.grid[axis] / blocks);
    setRegister(reg::blockInCluster + axis, own);
    setRegister(reg::clusterSize + axis, blocks);
    setRegister(reg::blockSize + axis, uint64_t{launch.block[axis]});
    setRegister(reg::gridSize + axis, uint64_t{launch.grid[axis]});
  }
  unsigned first = indexInBlock * size;
  for (unsigned lane = 0; lane < size; ++lane) {
    regs.set(reg::lane, lane, {lane});
    Dim3 coordinates = delinearize(first + lane, launch.block);
    for (unsigned axis = 0; axis < 3; ++axis)
      regs.set(reg::thread + axis, lane, {coordinates[axis]});
  }

  live = lowMask(std::min<uint64_t>(size, volume(launch.block) - first));
  paths.assign(1, {0, static_cast<uint32_t>(block.program.code.size()), live});
  isAtBarrier = false;
  poll.reset();
  locks = {};
  firstConflicts.clear();
}

bool Warp::fault(unsigned lane, const llvm::Twine &message) {
  block.fault(message + "\n  " + block.describe(thread(lane), pc));
  return false;
}

bool Warp::requireDefined(Reg reg, const char *use) {
  LaneMask poisoned = regs.poisonedLanes(reg) & active;
  return !poisoned || fault(*Lanes{poisoned},
                            llvm::Twine("uninitialized value used as ") + use);
}

std::optional<uint64_t> Warp::readUniform(Reg reg, const char *use) {
  if (!requireDefined(reg, use))
    return std::nullopt;
  const uint64_t *words = regs.data(reg);
  uint64_t first = words[*Lanes{active}];
  for (unsigned lane : Lanes{active}) {
    if (words[lane] != first) {
      fault(lane, llvm::Twine("the lanes of a warp disagree on ") + use);
      return std::nullopt;
    }
  }
  return first;
}

bool Warp::isPolling() const {
  return poll && poll->phase == poll->barrier->getPhase();
}

void Warp::startPolling(MBarrier &barrier) {
  poll = {&barrier, barrier.getPhase()};
  // A path can run if none of its lanes are on a later one. Taking the earliest
  // of these gives each its turn.
  Path *next = &paths.back();
  LaneMask later = 0;
  for (Path &path : llvm::reverse(paths)) {
    if (!(path.lanes & later))
      next = &path;
    later |= path.lanes;
  }
  std::rotate(next, next + 1, &paths.back() + 1);
}

bool Warp::requireActive(LaneMask lanes) {
  LaneMask missing = lanes & ~active;
  return !missing ||
         fault(
             *Lanes{active},
             llvm::formatv("deadlock: lanes {0:x} of the warp do not reach an "
                           "instruction that needs them",
                           missing));
}

bool Warp::applyGuard(const Instruction &inst) {
  if (!requireDefined(inst.guard, "a condition"))
    return false;
  const uint64_t *guard = regs.data(inst.guard);
  LaneMask set = 0;
  for (unsigned lane = 0; lane < size; ++lane)
    set |= (guard[lane] & 1) << lane;
  active &= inst.guardValue ? set : ~set;
  return true;
}

void Warp::branch(const Instruction &inst) {
  Path &path = paths.back();
  LaneMask rest = path.lanes & live & ~active;
  if (!rest) {
    path.pc = inst.target;
    return;
  }
  path.pc = inst.join;
  for (Path side :
       {Path{inst.target, inst.join, active}, Path{pc + 1, inst.join, rest}}) {
    // Lanes that only have to exit do so now, or a barrier on the other side
    // would miss them.
    const Instruction &first = block.program.code[side.pc];
    if (first.flow == Flow::Exit && !first.isGuarded())
      live &= ~side.lanes;
    else
      paths.push_back(side);
  }
}

unsigned Warp::run(unsigned limit) {
  unsigned count = 0;
  poll.reset();
  while (count < limit && live && !isAtBarrier && !poll && !block.hasFault()) {
    Path &path = paths.back();
    active = path.lanes & live;
    if (!active || path.pc == path.join) {
      paths.pop_back();
      continue;
    }
    pc = path.pc++;
    ++count;
    const Instruction &inst = block.program.code[pc];
    block.counters =
        &block.countersByLine[block.program.getLine(inst.statement)];
    block.counters->instructions += inst.startsStatement;
    if (inst.isGuarded() && (!applyGuard(inst) || !active))
      continue;

    switch (inst.flow) {
    case Flow::Next:
      if (!locks.isInUse() || locks.checkAccess(*this, inst))
        inst.handler(*this, inst);
      break;
    case Flow::Branch:
      branch(inst);
      break;
    case Flow::Exit:
      live &= ~active;
      break;
    case Flow::Trap:
      fault(*Lanes{active}, "the kernel trapped");
      break;
    }
  }
  return count;
}

} // namespace tilec::sim
