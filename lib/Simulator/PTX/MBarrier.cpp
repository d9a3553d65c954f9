// The mbarrier instructions. In each, inputs[0] is the barrier's address. The
// opaque state that an arrival returns is the number of its phase.

#include "Core/Block.h"
#include "PTX/Asynchronous.h"

namespace tilec::sim::ptx {

std::optional<Location> locateMBarrier(Warp &warp, const Instruction &inst,
                                       unsigned lane) {
  Location at =
      Location::resolve(inst.space, warp.regs.data(inst.inputs[0])[lane],
                        mbarrierBytes, mbarrierBytes);
  if (at.space == Space::Shared)
    return at;
  warp.fault(lane, "the address is not in shared memory");
  return std::nullopt;
}

static MBarrier *findMBarrier(Warp &warp, const Instruction &inst,
                              unsigned lane) {
  std::optional<Location> at = locateMBarrier(warp, inst, lane);
  return at ? warp.block.mbarriers.find(warp, lane, *at) : nullptr;
}

static uint32_t argument(Warp &warp, const Instruction &inst, unsigned lane) {
  return warp.regs.data(inst.inputs[1])[lane];
}

using LaneStep = void (*)(Warp &, const Instruction &, unsigned lane);

template <LaneStep Step>
static void forEachLane(Warp &warp, const Instruction &inst) {
  if (hasDefinedInputs(warp, inst))
    for (unsigned lane : Lanes{warp.active})
      if (!warp.block.hasFault())
        Step(warp, inst, lane);
}

static void initialize(Warp &warp, const Instruction &inst, unsigned lane) {
  if (std::optional<Location> at = locateMBarrier(warp, inst, lane))
    warp.block.mbarriers.initialize(warp, lane, *at,
                                    argument(warp, inst, lane));
}

static void invalidate(Warp &warp, const Instruction &inst, unsigned lane) {
  if (std::optional<Location> at = locateMBarrier(warp, inst, lane))
    warp.block.mbarriers.invalidate(warp, lane, *at);
}

static void expectBytes(Warp &warp, const Instruction &inst, unsigned lane) {
  if (MBarrier *barrier = findMBarrier(warp, inst, lane))
    barrier->expectBytes(warp, lane, argument(warp, inst, lane));
}

/// The argument is a count of arrivals or, if `immediate` is set, of bytes.
static void arrive(Warp &warp, const Instruction &inst, unsigned lane) {
  MBarrier *barrier = findMBarrier(warp, inst, lane);
  if (!barrier)
    return;
  uint32_t count = argument(warp, inst, lane);
  warp.regs.set(inst.outputs[0], lane, {barrier->getPhase()});
  if (inst.immediate)
    barrier->expectBytes(warp, lane, std::exchange(count, 1));
  barrier->arrive(warp, lane, count);
}

static void arriveAfterCopies(Warp &warp, const Instruction &inst,
                              unsigned lane) {
  if (MBarrier *barrier = findMBarrier(warp, inst, lane))
    barrier->arriveAfterCopies(warp, lane, inst.immediate != 0);
}

/// Whether the phase of the state or parity inputs[1] has ended. As on a GPU,
/// only its parity counts, so the phase after the current one seems to have.
static void executeTest(Warp &warp, const Instruction &inst) {
  if (!hasDefinedInputs(warp, inst))
    return;
  llvm::SmallDenseMap<MBarrier *, LaneMask> passed;
  MBarrier *awaited = nullptr;
  for (unsigned lane : Lanes{warp.active}) {
    MBarrier *barrier = findMBarrier(warp, inst, lane);
    if (!barrier)
      return;
    uint32_t phase = argument(warp, inst, lane);
    if (inst.immediate && phase > 1) {
      warp.fault(lane,
                 "wrong phase: a parity is 0 or 1, not " + llvm::Twine(phase));
      return;
    }
    bool hasEnded = phase % 2 != barrier->getPhase() % 2;
    warp.regs.set(inst.outputs[0], lane, {hasEnded});
    if (hasEnded)
      passed[barrier] |= laneBit(lane);
    else
      awaited = barrier;
  }
  for (auto [barrier, lanes] : passed)
    warp.block.ordering.acquire(warp.index, lanes, barrier->observe());
  if (awaited)
    warp.startPolling(*awaited);
}

static Instruction &append(Decoder &d, Handler handler,
                           llvm::ArrayRef<Reg> inputs,
                           llvm::ArrayRef<Reg> outputs = {}) {
  d.require({"b64"});
  d.takeOneOf({"cta", "cluster"});
  Instruction &inst = d.append(handler, inputs, outputs);
  inst.space = std::array{Space::Shared, Space::Shared, Space::Cluster,
                          Space::Generic}
      [d.takeOneOf({"shared", "shared::cta", "shared::cluster"}).value_or(3)];
  return inst;
}

static void decodeArrival(Decoder &d) {
  d.take("release");
  bool expects = d.take("expect_tx");
  Reg count = expects || d.operandCount() > 2 ? d.read(2) : d.constant(1);
  append(d, forEachLane<arrive>, {d.readAddress(1), count},
         d.destination(d.operand(0)))
      .immediate = expects;
}

static void decodeTest(Decoder &d) {
  d.take("acquire");
  if (d.operandCount() > 3)
    d.operand(3); // How long the thread may be suspended.
  bool isParity = d.take("parity");
  append(d, executeTest, {d.readAddress(1), d.read(2)},
         d.destination(d.operand(0)))
      .immediate = isParity;
}

static void mbarrier(Decoder &d) {
  if (d.take("init")) {
    append(d, forEachLane<initialize>, {d.readAddress(0), d.read(1)});
  } else if (d.take("inval")) {
    append(d, forEachLane<invalidate>, d.readAddress(0));
  } else if (d.take("arrive")) {
    decodeArrival(d);
  } else if (d.take("expect_tx")) {
    d.take("relaxed");
    append(d, forEachLane<expectBytes>, {d.readAddress(0), d.read(1)});
  } else {
    d.require({"try_wait", "test_wait"});
    decodeTest(d);
  }
}

void decodeArrivalOfCopies(Decoder &d) {
  d.require({"arrive"});
  bool counts = d.take("noinc");
  append(d, forEachLane<arriveAfterCopies>, d.readAddress(0)).immediate =
      counts;
}

llvm::ArrayRef<Opcode> mbarrierOpcodes() {
  static constexpr Opcode opcodes[] = {{"mbarrier", mbarrier}};
  return opcodes;
}

} // namespace tilec::sim::ptx
