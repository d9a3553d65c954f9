// Loads, stores and asynchronous copies.

#include "Core/Block.h"
#include "Core/Traffic.h"
#include "PTX/Asynchronous.h"

namespace tilec::sim::ptx {

/// Decodes what ld and st share, and returns the number of elements too.
static std::pair<Access, unsigned> decodeAccess(Decoder &d, unsigned address) {
  constexpr std::array spaces{Space::Global,   Space::Shared,   Space::Shared,
                              Space::Cluster,  Space::Local,    Space::Constant,
                              Space::Constant, Space::Constant, Space::Generic};
  Access access{
      spaces[d.takeOneOf({"global", "shared", "shared::cta", "shared::cluster",
                          "local", "const", "param", "param::entry"})
                 .value_or(spaces.size() - 1)],
      d.takeType()};
  d.takeOneOf({"weak", "volatile"});
  d.takeOneOf({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  if (d.take("L2::cache_hint"))
    d.operand(2);
  d.ignoreAll("L1::");
  d.ignoreAll("L2::");
  d.readAddress(address, access);

  std::optional<unsigned> vector = d.takeOneOf({"v2", "v4", "v8"});
  unsigned count = vector ? 2 << *vector : 1;
  access.alignment = uint64_t{count} * access.element.bytes();
  return {access, count};
}

static void load(Decoder &d) {
  if (d.takeOneOf({"relaxed", "acquire"}))
    return decodeAtomicLoad(d);
  auto [access, count] = decodeAccess(d, 1);
  if (access.space == Space::Global && d.take("nc"))
    access.space = Space::NonCoherent;
  Regs results = d.destinationVector(0, count);
  d.load(access, results);
  // The destination may be a wider register.
  if (access.element.isSigned() && access.element.bits < 64)
    for (Reg result : results)
      d.assign(result, d.emit(IntOp::Convert, {s64, access.element}, result));
}

static void store(Decoder &d) {
  if (d.takeOneOf({"relaxed", "release"}))
    return decodeAtomicStore(d);
  if (d.take("param"))
    return decodeArgumentStore(d);
  auto [access, count] = decodeAccess(d, 0);
  d.store(access, d.readVector(1, count, access.element));
}

/// Copies `alignment` bytes to shared memory at inputs[0]: inputs[2] of them
/// from global memory at inputs[1], and then zeros.
static void executeCopy(Warp &warp, const Instruction &inst) {
  if (!hasDefinedInputs(warp, inst))
    return;
  Memory &memory = warp.block.memory;
  unsigned size = inst.alignment;
  Traffic traffic(warp, size);
  for (unsigned lane : Lanes{warp.active}) {
    auto input = [&](unsigned i) {
      return warp.regs.data(inst.inputs[i])[lane];
    };
    Location to = Location::resolve(Space::Shared, input(0), size, size);
    Location from{Space::Global, input(1), static_cast<uint32_t>(input(2)),
                  size};
    if (from.size > size) {
      warp.fault(lane, "the source size, " + llvm::Twine(from.size) +
                           ", exceeds the size of the copy");
      return;
    }
    Packet packet;
    if (from.size) {
      if (!memory.load(warp, lane, from, packet))
        return;
      traffic.add(lane, from);
    }
    if (!memory.store(warp, lane, to, packet, Agent::Copy))
      return;
    traffic.add(lane, to);
  }
  ++warp.block.counters->asyncCopies;
  traffic.count(warp.block.counters->globalLoads);
}

static void startCopy(Decoder &d) {
  bool bypassesL1 = d.require({"ca", "cg"}) == 1;
  d.require({"shared", "shared::cta"});
  d.require({"global"});
  uint64_t size = d.literal(2);
  if (size != 16 && (bypassesL1 || (size != 4 && size != 8)))
    d.fail("a copy moves 16 bytes, or with .ca 4 or 8");

  size_t operands = d.operandCount();
  if (d.take("L2::cache_hint"))
    d.operand(--operands);
  d.ignoreAll("L2::");
  Reg sourceSize = d.constant(size);
  if (operands > 3)
    sourceSize = d.isPredicate(3) ? d.select(d.read(3), reg::zero, sourceSize)
                                  : d.read(3);
  d.append(executeCopy, {d.readAddress(0), d.readAddress(1), sourceSize})
      .alignment = size;
}

static void asyncCopy(Decoder &d) {
  d.require({"async"});
  if (d.take("bulk")) {
    decodeBulkCopy(d);
  } else if (d.take("mbarrier")) {
    decodeArrivalOfCopies(d);
  } else if (d.take("commit_group")) {
    appendCommit(d, Agent::Copy);
  } else if (d.take("wait_group")) {
    appendWait(d, Agent::Copy, d.literal(0));
  } else if (d.take("wait_all")) {
    appendCommit(d, Agent::Copy);
    appendWait(d, Agent::Copy, 0);
  } else {
    startCopy(d);
  }
}

/// A cache policy changes no result, so any value will do.
static void createPolicy(Decoder &d) {
  d.require({"fractional"});
  d.require({"b64"});
  d.ignoreAll("L2::");
  if (d.operandCount() > 1)
    d.operand(1);
  d.write(0, reg::zero);
}

llvm::ArrayRef<Opcode> memoryOpcodes() {
  static constexpr Opcode opcodes[] = {
      {"ld", load},           {"st", store},
      {"atom", decodeAtomic}, {"red", decodeReduction},
      {"cp", asyncCopy},      {"createpolicy", createPolicy}};
  return opcodes;
}

} // namespace tilec::sim::ptx
