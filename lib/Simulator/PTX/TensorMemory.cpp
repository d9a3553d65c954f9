// The tcgen05 instructions but for products: allocation, loads, stores and
// copies, and what orders them.

#include "Core/Block.h"
#include "Core/TensorMap.h"
#include "PTX/Asynchronous.h"
#include "PTX/SharedMatrix.h"

namespace tilec::sim::ptx {

using Use = TensorMemory::Use;

/// The value of an input of an instruction that the whole warp must execute.
static std::optional<uint32_t> readTogether(Warp &warp, const Instruction &inst,
                                            unsigned input) {
  if (!warp.requireActive(lowMask(warp.size)))
    return std::nullopt;
  warp.block.ordering.synchronizeWarp(warp.index);
  // The bits above a register's 32 are of no account.
  uint64_t *words = warp.regs.data(inst.inputs[input]);
  for (unsigned lane = 0; lane < warp.size; ++lane)
    words[lane] = static_cast<uint32_t>(words[lane]);
  return warp.readUniform(inst.inputs[input], "an address or a size");
}

static void requireAligned(Decoder &d) {
  d.require({"sync"});
  d.require({"aligned"});
}

/// Allocates inputs[1] columns, and stores their address at inputs[0].
static void executeAllocation(Warp &warp, const Instruction &inst) {
  std::optional<uint32_t> to = readTogether(warp, inst, 0),
                          columns = readTogether(warp, inst, 1);
  if (auto address = to && columns
                         ? warp.block.tensorMemory.allocate(warp, *columns)
                         : std::nullopt) {
    Packet packet;
    packet.set(0, 4, {*address});
    warp.block.memory.store(warp, 0, {Space::Shared, *to, 4, 4}, packet);
  }
}

static void executeRelease(Warp &warp, const Instruction &inst) {
  std::optional<uint32_t> address = readTogether(warp, inst, 0),
                          columns = readTogether(warp, inst, 1);
  if (address && columns)
    warp.block.tensorMemory.release(warp, *address, *columns);
}

static void executeRelinquish(Warp &warp, const Instruction &) {
  if (warp.requireActive(lowMask(warp.size)))
    warp.block.tensorMemory.relinquish(warp);
}

namespace {

/// The `details` of a load or a store, after the PTX ISA's figures of
/// fragments.
struct Fragment {
  enum Shape : uint8_t { Lanes32, TwoHalves, Bits64, Bits128, Bits256 };

  /// The words that a lane has of one repeat, and the columns of that.
  unsigned countWords() const { return std::array{1, 1, 1, 2, 4}[shape]; }
  unsigned countColumns() const { return std::array{1, 1, 2, 4, 8}[shape]; }

  /// The lane and the column of a thread's word, from those of the address.
  /// In the second of two halves, `split` comes on top.
  std::pair<unsigned, unsigned> locate(unsigned thread, unsigned word) const {
    switch (shape) {
    case Lanes32:
      return {thread, word};
    case TwoHalves:
      return {thread % 16, word};
    case Bits64:
      return {(thread / 4) + (thread % 2 * 8), (2 * word) + (thread / 2 % 2)};
    case Bits128:
      return {(thread / 4) + (word % 2 * 8), (word / 2 * 4) + (thread % 4)};
    default:
      return {(thread / 4) + (word / 2 % 2 * 8),
              (word / 4 * 8) + (thread % 4 * 2) + (word % 2)};
    }
  }

  Shape shape;
  unsigned repeats;
  /// The columns that a register is spread over, 16 bits in each if two.
  unsigned parts;
  unsigned split = 0;
};

} // namespace

/// inputs[0] is the address. The registers are the outputs, or the other
/// inputs.
template <bool IsStore>
static void executeTransfer(Warp &warp, const Instruction &inst) {
  std::optional<uint32_t> address = readTogether(warp, inst, 0);
  if (!address)
    return;
  auto fragment = std::any_cast<Fragment>(inst.details);
  unsigned lane = *address >> 16, column = *address & 0xffff;
  unsigned lanes = fragment.shape == Fragment::Lanes32 ? 32 : 16;
  if (lane / TensorMemory::quarter != warp.indexInBlock % warpgroupWarps ||
      lane % lanes) {
    warp.fault(
        0, "out-of-bounds access: warp " + llvm::Twine(warp.indexInBlock) +
               " cannot reach tensor memory from lane " + llvm::Twine(lane));
    return;
  }

  TensorMemory &memory = warp.block.tensorMemory;
  unsigned columns =
      fragment.repeats * fragment.countColumns() * fragment.parts;
  for (unsigned half = 0;
       half < (fragment.shape <= Fragment::TwoHalves ? 2 : 1); ++half)
    if (!memory.access(warp, 0,
                       IsStore ? Agent::TensorStore : Agent::TensorLoad,
                       {warp.rank, lane + (half * (lanes - 16)),
                        column + (half * fragment.split), columns},
                       IsStore ? Use::Write : Use::Read))
      return;

  unsigned bits = 32 / fragment.parts;
  auto mask = static_cast<uint32_t>(lowMask(bits));
  for (auto [number, reg] : llvm::enumerate(
           IsStore ? llvm::ArrayRef(inst.inputs).drop_front() : inst.outputs))
    for (unsigned thread = 0; thread < warp.size; ++thread) {
      auto [down, across] = fragment.locate(thread, number);
      TensorMemory::Cell *cell = &memory.at(warp.rank, lane + down,
                                            column + (across * fragment.parts) +
                                                (thread / 16 * fragment.split));
      Word word = IsStore ? warp.regs.get(reg, thread) : Word();
      for (unsigned shift = 0; shift < 32; shift += bits, ++cell) {
        if (IsStore) {
          *cell = {static_cast<uint32_t>(word.bits >> shift),
                   static_cast<uint32_t>(word.poison >> shift) | ~mask};
        } else {
          word.bits |= (cell->bits & mask) << shift;
          word.poison |= (cell->poison & mask) << shift;
        }
      }
      if (!IsStore)
        warp.regs.set(reg, thread, word);
    }
}

template <bool IsStore>
static void transfer(Decoder &d) {
  requireAligned(d);
  d.require({"b32"});
  Fragment fragment{
      static_cast<Fragment::Shape>(
          d.require({"32x32b", "16x32bx2", "16x64b", "16x128b", "16x256b"})),
      1U << d.require({"x1", "x2", "x4", "x8", "x16", "x32", "x64", "x128"}),
      d.take(IsStore ? "unpack::16b" : "pack::16b") ? 2U : 1U};
  bool isSplit = fragment.shape == Fragment::TwoHalves;
  if (isSplit)
    fragment.split = d.literal(IsStore ? 1 : 2) & 0xffff;
  unsigned words = fragment.repeats * fragment.countWords();
  Regs inputs{d.readAddress(IsStore ? 0 : 1)}, outputs;
  if (IsStore)
    inputs.append(d.readVector(1 + isSplit, words));
  else
    outputs = d.destinationVector(0, words);
  d.append(executeTransfer<IsStore>, inputs, outputs).details = fragment;
}

namespace {

/// The `details` of a copy from shared memory. Fewer rows than lanes are
/// repeated.
struct Copy {
  unsigned blocks;
  unsigned rows;
  unsigned chunks;
};

} // namespace

/// inputs[0] is the address, and inputs[1] the descriptor of the source.
static bool copyRows(Warp &warp, const Instruction &inst, unsigned lane) {
  auto [blocks, rows, chunks] = std::any_cast<Copy>(inst.details);
  uint32_t column = warp.regs.data(inst.inputs[0])[lane];
  std::optional<Descriptor> source =
      Descriptor::decode(warp, lane, warp.regs.data(inst.inputs[1])[lane],
                         /*isForTensorMemory=*/true);
  TensorMemory &memory = warp.block.tensorMemory;
  if (!source || !memory.noteIssue(warp, lane, /*commits=*/false))
    return false;
  for (unsigned part = 0; part < blocks; ++part) {
    unsigned rank = warp.rank - (warp.rank % blocks) + part;
    for (unsigned row = 0; row < TensorMemory::laneCount; ++row) {
      if (row % TensorMemory::band == 0 &&
          !memory.access(warp, lane, Agent::TensorCore,
                         {rank, row, column, 4 * chunks}, Use::Write))
        return false;
      for (unsigned chunk = 0; chunk < chunks; ++chunk) {
        Location from{Space::Shared, source->locate(row % rows, chunk),
                      chunkBytes, chunkBytes};
        Packet packet;
        if (!warp.block.memory.load(warp, lane, from.in(rank), packet,
                                    Agent::TensorCore))
          return false;
        for (unsigned i = 0; i < 4; ++i) {
          Word word = packet.get(4 * i, 4);
          memory.at(rank, row, column + (4 * chunk) + i) = {
              static_cast<uint32_t>(word.bits),
              static_cast<uint32_t>(word.poison)};
        }
      }
    }
  }
  return true;
}

static void executeCopy(Warp &warp, const Instruction &inst) {
  if (hasDefinedInputs(warp, inst))
    for (unsigned lane : Lanes{warp.active})
      copyRows(warp, inst, lane);
}

static void copy(Decoder &d) {
  unsigned shape = d.require({"128x256b", "128x128b", "32x128b"});
  if (shape == 2)
    d.require({"warpx4"});
  Copy details{d.takeBlockGroup(), shape == 2 ? 32U : 128U,
               shape == 0 ? 2U : 1U};
  d.append(executeCopy, {d.readAddress(0), d.read(1)}).details = details;
}

/// Arrives at inputs[0], or at its place in each of the blocks inputs[1].
static void executeCommit(Warp &warp, const Instruction &inst) {
  if (!hasDefinedInputs(warp, inst))
    return;
  for (unsigned lane : Lanes{warp.active}) {
    std::optional<Location> at = locateMBarrier(warp, inst, lane);
    if (!at || !warp.block.tensorMemory.noteIssue(warp, lane, /*commits=*/true))
      return;
    auto arriveIn = [&](unsigned rank) {
      if (MBarrier *barrier =
              warp.block.mbarriers.find(warp, lane, at->in(rank)))
        barrier->arriveAfterProducts(warp, lane);
    };
    if (inst.inputs.size() == 1)
      arriveIn(at->getRank());
    else
      for (unsigned rank : readBlockMask(warp, lane, inst.inputs[1]))
        arriveIn(rank);
  }
}

static void commit(Decoder &d) {
  d.takeBlockGroup();
  d.require({"mbarrier::arrive::one"});
  d.require({"b64"});
  // Triton passes an address in shared memory where a generic one is due, so
  // the hardware reads only its lower half.
  d.take("shared::cluster");
  Regs inputs{d.readAddress(0)};
  if (d.take("multicast::cluster"))
    inputs.push_back(d.read(1));
  d.append(executeCommit, inputs).space = Space::Cluster;
}

static void executeFenceBefore(Warp &warp, const Instruction &) {
  warp.block.ordering.fenceBeforeSync(warp.index);
}

static void executeFenceAfter(Warp &warp, const Instruction &) {
  warp.block.ordering.fenceAfterSync(warp.index, warp.active);
}

/// Triton's code has no such fences at all, so only code that has some is held
/// to them.
static void executeImpliedFence(Warp &warp, const Instruction &inst) {
  if (!warp.block.program.fencesTensorMemory)
    executeFenceBefore(warp, inst);
}

static void wait(Decoder &d, Agent agent) {
  requireAligned(d);
  appendCommit(d, agent);
  appendWait(d, agent, 0);
  d.append(executeImpliedFence);
}

static void manage(Decoder &d) {
  unsigned action = d.require({"alloc", "dealloc", "relinquish_alloc_permit"});
  d.takeBlockGroup();
  requireAligned(d);
  if (action == 2) {
    d.append(executeRelinquish);
    return;
  }
  d.require({"b32"});
  if (action == 1) {
    d.append(executeRelease, {d.read(0), d.read(1)});
    return;
  }
  d.take("shared::cta");
  d.append(executeAllocation, {d.readAddress(0), d.read(1)});
}

static void tcgen05(Decoder &d) {
  d.requireTarget({"sm_100", "sm_103", "sm_110"});
  if (d.take("mma"))
    decodeTensorProduct(d);
  else if (d.take("ld"))
    transfer<false>(d);
  else if (d.take("st"))
    transfer<true>(d);
  else if (d.take("cp"))
    copy(d);
  else if (d.take("commit"))
    commit(d);
  else if (d.take("wait::ld"))
    wait(d, Agent::TensorLoad);
  else if (d.take("wait::st"))
    wait(d, Agent::TensorStore);
  else if (d.take("fence::before_thread_sync"))
    d.append(executeFenceBefore);
  else if (d.take("fence::after_thread_sync"))
    d.append(executeFenceAfter);
  else
    manage(d);
}

llvm::ArrayRef<Opcode> tensorMemoryOpcodes() {
  static constexpr Opcode opcodes[] = {{"tcgen05", tcgen05}};
  return opcodes;
}

} // namespace tilec::sim::ptx
