// Branches, barriers, and exchanges within a warp.

#include "Core/Block.h"
#include "Core/Handlers.h"
#include "Core/Lanewise.h"
#include "PTX/Decoder.h"

namespace tilec::sim::ptx {

constexpr LaneMask wholeWarp = 0xffff'ffff;

static void branch(Decoder &d) {
  d.take("uni");
  d.branch(d.labelOf(d.operand(0)));
}

static void branchByIndex(Decoder &d) {
  d.require({"idx"});
  d.take("uni");
  const Statement *list = d.statementAt(d.operand(1));
  if (!list || list->opcode != ".branchtargets") {
    d.fail("expected the label of a .branchtargets list");
    return;
  }
  for (auto [index, target] : llvm::enumerate(list->operands)) {
    Reg matches = d.compare(u32, relation::equal, d.read(0), d.constant(index));
    Instruction &inst = d.branch(d.labelOf(target));
    inst.guard = matches;
    inst.guardValue = true;
  }
  d.append(Flow::Trap);
}

static void leave(Decoder &d) {
  d.take("uni");
  d.append(Flow::Exit);
}

static void barrier(Decoder &d) {
  if (d.take("cluster"))
    return decodeClusterBarrier(d);
  bool onlyArrives = d.require({"sync", "arrive"}) == 1;
  if (!onlyArrives && d.take("warp")) {
    if ((d.literal(0) & wholeWarp) != wholeWarp)
      d.fail("unsupported: a barrier for part of a warp");
    d.append(executeWarpBarrier);
    return;
  }
  d.take("cta");
  d.take("aligned");
  Reg threads = onlyArrives || d.operandCount() > 1
                    ? d.read(1)
                    : d.constant(Barriers::wholeBlock);
  d.append(executeFence);
  d.append(executeBarrier, {d.read(0), threads}).immediate = onlyArrives;
}

static void executeProxyFence(Warp &warp, const Instruction &) {
  warp.block.ordering.fenceProxy(warp.index, warp.active);
}

/// Only a proxy fence for shared memory orders anything that the race detector
/// follows: the others need a barrier beside them, which is enough by itself.
static void fence(Decoder &d) {
  if (d.take("proxy")) {
    d.require({"async"});
    if (d.takeOneOf({"global", "shared::cta", "shared::cluster"}) != 0U)
      d.append(executeProxyFence);
  } else if (d.take("mbarrier_init")) {
    d.require({"release"});
    d.require({"cluster"});
    d.append(executeFence);
  } else {
    d.takeOneOf({"sc", "acq_rel", "acquire", "release"});
    d.require({"cta", "cluster", "gl", "gpu", "sys"});
  }
}

/// Every lane must be in the mask inputs[0], and all in it must be there.
static void executeMemberCheck(Warp &warp, const Instruction &inst) {
  for (unsigned lane : Lanes{warp.active}) {
    LaneMask members = warp.regs.data(inst.inputs[0])[lane];
    if (!(members & laneBit(lane)))
      warp.fault(lane, "the thread is not in its own member mask");
    warp.requireActive(members & warp.live);
  }
}

enum class ShuffleMode : uint8_t { Up, Down, Butterfly, Index };

/// The lane that lane `a` reads, for the operands b and c and the mode d. Bit 5
/// is set if it was out of range, and so the lane reads itself.
static uint64_t shuffleSource(Inputs x, Mode) {
  auto lane = static_cast<int>(x.a);
  auto operand = static_cast<int>(x.b & 31);
  auto segment = static_cast<int>(x.c >> 8 & 31);
  int limit = (lane & segment) | (static_cast<int>(x.c & 31) & ~segment);
  std::array sources{lane - operand, lane + operand, lane ^ operand,
                     (lane & segment) | (operand & ~segment)};
  int source = sources[x.d];
  bool isInRange = static_cast<ShuffleMode>(x.d) == ShuffleMode::Up
                       ? source >= limit
                       : source <= limit;
  return isInRange ? source : lane + 32;
}

static void shuffle(Decoder &d) {
  d.require({"sync"});
  d.require({"b32"});
  Reg mode = d.constant(d.require({"up", "down", "bfly", "idx"}));
  d.append(executeMemberCheck, d.read(4));
  Reg source = d.emit(lanewise<shuffleSource>, u32,
                      {reg::lane, d.read(2), d.read(3), mode});
  Reg value = d.shuffle(d.read(1), source);

  const Operand &target = d.operand(0);
  if (target.kind != Operand::Pair) {
    d.write(0, value);
    return;
  }
  d.assign(d.destination(target.parts[0]), value);
  d.assign(d.destination(target.parts[1]),
           d.compare(u32, relation::less, source, d.constant(32)));
}

static void vote(Decoder &d) {
  d.require({"sync"});
  d.takeType();
  Reg members = d.read(2);
  d.append(executeMemberCheck, members);
  auto ballot = [&](Reg condition) {
    return d.emit(IntOp::And, u32, {d.ballot(condition), members});
  };
  Reg yes = ballot(d.read(1));
  if (d.take("ballot"))
    d.write(0, yes);
  else if (d.require({"any", "all"}) == 0)
    d.write(0, d.compare(u32, relation::greater, yes, reg::zero));
  else
    d.write(0, d.compare(u32, relation::equal, yes, ballot(d.constant(1))));
}

static void reduceOverWarp(Decoder &d) {
  using enum IntOp;
  static constexpr std::array operations{Add, Min, Max, And, Or, Xor};
  d.require({"sync"});
  IntOp op = operations[d.require({"add", "min", "max", "and", "or", "xor"})];
  Mode mode = d.require({"s32", "u32", "b32"}) == 0 ? s32 : u32;
  Reg value = d.read(1), members = d.read(2), total = value;
  d.append(executeMemberCheck, members);
  for (unsigned lane = 0; lane < 32; ++lane) {
    Reg isMember = d.compare(
        u32, relation::greater,
        d.emit(And, u32, {members, d.constant(laneBit(lane))}), reg::zero);
    Reg source = d.select(isMember, d.constant(lane), reg::lane);
    total = d.select(d.compare(u32, relation::equal, source, reg::lane), total,
                     d.emit(op, mode, {total, d.shuffle(value, source)}));
  }
  d.write(0, total);
}

/// The lowest lane of the mask is elected.
static void elect(Decoder &d) {
  d.require({"sync"});
  const Operand &target = d.operand(0);
  if (target.kind != Operand::Pair) {
    d.fail("expected a destination of the form lane|predicate");
    return;
  }
  Reg members = d.read(1);
  d.append(executeMemberCheck, members);
  Reg present = d.emit(IntOp::And, u32, {d.ballot(d.constant(1)), members});
  Reg leader = d.emit(IntOp::CountTrailingZeros, u32, present);
  d.assign(d.destination(target.parts[1]),
           d.compare(u32, relation::equal, leader, reg::lane));
  d.move(d.destination(target.parts[0]), leader);
}

static void activeMask(Decoder &d) {
  d.require({"b32"});
  d.write(0, d.ballot(d.constant(1)));
}

llvm::ArrayRef<Opcode> controlOpcodes() {
  static constexpr Opcode opcodes[] = {
      {"bra", branch},
      {"brx", branchByIndex},
      {"call", decodeCall},
      {"ret", leave},
      {"exit", leave},
      {"trap", [](Decoder &d) { d.append(Flow::Trap); }},
      {"bar", barrier},
      {"barrier", barrier},
      {"fence", fence},
      {"membar", fence},
      {"shfl", shuffle},
      {"vote", vote},
      {"elect", elect},
      {"activemask", activeMask},
      {"redux", reduceOverWarp},
  };
  return opcodes;
}

} // namespace tilec::sim::ptx
