#include "Core/Handlers.h"

#include "Core/Block.h"
#include "Core/Traffic.h"

namespace tilec::sim {

static bool hasDefinedPlace(Warp &warp, const Instruction &inst) {
  return warp.requireDefined(inst.inputs[1], "the size of an access") &&
         warp.requireDefined(inst.inputs[0], "an address");
}

static Location locate(Warp &warp, const Instruction &inst, unsigned lane,
                       unsigned width) {
  return Location::resolve(
      inst.space, warp.regs.data(inst.inputs[0])[lane] + inst.immediate,
      std::min<uint64_t>(width, warp.regs.data(inst.inputs[1])[lane]),
      inst.alignment);
}

void executeLoad(Warp &warp, const Instruction &inst) {
  if (!hasDefinedPlace(warp, inst))
    return;
  unsigned bytes = inst.mode.result.bytes();
  unsigned width = bytes * inst.outputs.size();
  Traffic traffic(warp, width);
  for (unsigned lane : Lanes{warp.active}) {
    Packet packet;
    if (Location at = locate(warp, inst, lane, width); at.size) {
      if (!warp.block.memory.load(warp, lane, at, packet))
        return;
      traffic.add(lane, at);
    }
    for (unsigned i = 0; i < inst.outputs.size(); ++i)
      warp.regs.set(inst.outputs[i], lane, packet.get(i * bytes, bytes));
  }
  traffic.count(warp.block.counters->globalLoads);
}

void executeStore(Warp &warp, const Instruction &inst) {
  if (!hasDefinedPlace(warp, inst))
    return;
  auto values = llvm::ArrayRef(inst.inputs).drop_front(2);
  unsigned bytes = inst.mode.result.bytes();
  unsigned width = bytes * values.size();
  Traffic traffic(warp, width);
  for (unsigned lane : Lanes{warp.active}) {
    Location at = locate(warp, inst, lane, width);
    if (!at.size)
      continue;
    Packet packet;
    for (unsigned i = 0; i < values.size(); ++i)
      packet.set(i * bytes, bytes, warp.regs.get(values[i], lane));
    if (!warp.block.memory.store(warp, lane, at, packet))
      return;
    traffic.add(lane, at);
  }
  traffic.count(warp.block.counters->globalStores);
}

void executeShuffle(Warp &warp, const Instruction &inst) {
  ++warp.block.counters->shuffles;
  std::array<Word, maxLanes> received;
  for (unsigned lane : Lanes{warp.active}) {
    Word source = warp.regs.get(inst.inputs[1], lane);
    unsigned from = source.bits % warp.size;
    bool isDefined = !source.poison && (warp.active & laneBit(from));
    received[lane] =
        warp.regs.get(isDefined ? inst.inputs[0] : reg::poison, from);
  }
  for (unsigned lane : Lanes{warp.active})
    warp.regs.set(inst.outputs[0], lane, received[lane]);
}

void executeBallot(Warp &warp, const Instruction &inst) {
  Word ballot;
  for (unsigned lane : Lanes{warp.active}) {
    Word vote = warp.regs.get(inst.inputs[0], lane);
    ballot.bits |= (vote.bits & 1) << lane;
    ballot.poison |= (vote.poison & 1) << lane;
  }
  for (unsigned lane : Lanes{warp.active})
    warp.regs.set(inst.outputs[0], lane, ballot);
}

void executeBarrier(Warp &warp, const Instruction &inst) {
  if (!warp.requireActive(warp.live))
    return;
  auto number = warp.readUniform(inst.inputs[0], "a barrier");
  auto threads = warp.readUniform(inst.inputs[1], "a count of threads");
  if (number && threads)
    warp.block.barriers.arrive(warp, *number, *threads, !inst.immediate);
}

void executeFence(Warp &warp, const Instruction &) {
  warp.block.ordering.fence(warp.index);
}

void executeWarpBarrier(Warp &warp, const Instruction &) {
  if (warp.requireActive(warp.live))
    warp.block.ordering.synchronizeWarp(warp.index);
}

} // namespace tilec::sim
