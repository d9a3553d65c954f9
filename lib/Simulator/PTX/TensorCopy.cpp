// TMA: copies of a box of a tensor between global and shared memory.
//
// inputs[0] is the mbarrier of a load, inputs[1] the address in shared memory,
// inputs[2] that of the tensor map, inputs[3] the blocks of a multicast, and
// the rest are the box's first coordinates. In shared memory, the rows of the
// box follow each other. `immediate` says whether the chip is a Blackwell.

#include "Core/Block.h"
#include "Core/TensorMap.h"
#include "Core/Traffic.h"
#include "PTX/Asynchronous.h"

#include "llvm/Support/FormatVariadic.h"

namespace tilec::sim::ptx {

constexpr unsigned firstCoordinate = 4;
constexpr unsigned boxAlignment = 128;

namespace {

/// The `details` of a load.
struct Targets {
  bool isMulticast;
  /// Whether the mbarrier may be in the other block of a pair.
  bool isForPair;
};

/// One lane's copy.
class BoxCopy {
public:
  BoxCopy(Warp &warp, const Instruction &inst, unsigned lane)
      : warp(warp), inst(inst), lane(lane), memory(warp.block.memory) {}

  void load();
  void store();

private:
  /// One chunk in shared memory, and as much of it as lies inside the tensor.
  using Visitor =
      llvm::function_ref<bool(const Location &shared, const Location &global)>;

  uint64_t input(unsigned i) { return warp.regs.data(inst.inputs[i])[lane]; }
  int64_t corner(unsigned axis) {
    return static_cast<int32_t>(input(firstCoordinate + axis));
  }
  unsigned rowBytes() const { return map.box[0] * map.elementBytes; }
  bool readMap();
  bool checkBox();
  std::optional<uint64_t> findRow(uint64_t row);
  /// Returns the bytes of the box, or 0 after a fault.
  uint64_t forEachChunk(unsigned rank, Visitor visit);
  void loadInto(unsigned rank, const Location &mbarrier);

  bool isCounted = false;

  Warp &warp;
  const Instruction &inst;
  unsigned lane;
  Memory &memory;
  TensorMap map;
};

} // namespace

bool BoxCopy::readMap() {
  // On a GPU the arguments start at a well aligned address.
  uint64_t address = input(2);
  const std::vector<uint8_t> &arguments = warp.block.launch.arguments;
  uint64_t offset = address - reinterpret_cast<uintptr_t>(arguments.data());
  if ((offset < arguments.size() ? offset : address) % TensorMap::alignment)
    return warp.fault(lane, "misaligned access: a tensor map must lie at a "
                            "multiple of 64");

  std::array<uint8_t, sizeof(TensorMap)> bytes;
  for (unsigned i = 0; i < bytes.size(); i += chunkBytes) {
    Packet packet;
    if (!memory.load(warp, lane, {Space::Constant, address + i, chunkBytes, 1},
                     packet))
      return false;
    llvm::copy(packet.data, &bytes[i]);
  }
  map = std::bit_cast<TensorMap>(bytes);
  return (map.tag == TensorMap::validTag && map.check()) ||
         warp.fault(lane, "invalid tensor map: cuTensorMapEncodeTiled did not "
                          "make these bytes");
}

bool BoxCopy::checkBox() {
  if (size_t rank = inst.inputs.size() - firstCoordinate; rank != map.rank)
    return warp.fault(lane,
                      llvm::formatv("invalid tensor map: its rank is {0}, not "
                                    "{1}",
                                    unsigned{map.rank}, rank));
  if (map.interleaveBytes || map.converts || rowBytes() < map.swizzleBytes)
    return warp.fault(lane, "unsupported: a tensor map that interleaves or "
                            "converts, or whose rows are narrower than its "
                            "swizzle");
  if (inst.immediate && map.flags & TensorMap::reachesFar &&
      !memory.getGlobal().isSpanned(map.address, TensorMap::reach))
    return warp.fault(lane, "invalid tensor map: on Blackwell its bit 85 must "
                            "be clear unless 128 KiB lie behind its address");
  if (input(1) % boxAlignment)
    return warp.fault(
        lane, llvm::formatv("misaligned access: a box at byte {0} of shared "
                            "memory; the address must be a multiple of {1}",
                            static_cast<uint32_t>(input(1)), boxAlignment));
  if (corner(0) * map.elementBytes % chunkBytes)
    return warp.fault(
        lane, llvm::formatv("misaligned access: a box that starts at byte {0} "
                            "of a row, which must be a multiple of 16",
                            corner(0) * map.elementBytes));
  return true;
}

static uint64_t takenAlong(const TensorMap &map, unsigned axis) {
  return llvm::divideCeil(map.box[axis], map.steps[axis]);
}

/// The address of the tensor's row that holds row `row` of the box, if it has
/// one.
std::optional<uint64_t> BoxCopy::findRow(uint64_t row) {
  uint64_t address = map.address;
  for (unsigned axis = 1; axis < map.rank; ++axis) {
    uint64_t count = takenAlong(map, axis);
    uint64_t index = corner(axis) + (row % count * map.steps[axis]);
    if (index >= map.extents[axis])
      return std::nullopt;
    address += index * map.strides[axis - 1];
    row /= count;
  }
  return address;
}

uint64_t BoxCopy::forEachChunk(unsigned rank, Visitor visit) {
  if (!readMap() || !checkBox())
    return 0;
  uint64_t rows = 1;
  for (unsigned axis = 1; axis < map.rank; ++axis)
    rows *= takenAlong(map, axis);
  uint64_t tensorRowBytes = map.extents[0] * map.elementBytes;

  Traffic traffic(warp, chunkBytes);
  auto next = static_cast<uint32_t>(input(1));
  for (uint64_t row = 0; row < rows; ++row) {
    std::optional<uint64_t> start = findRow(row);
    for (unsigned i = 0; i < rowBytes(); i += chunkBytes, next += chunkBytes) {
      Location global{Space::Global, 0, 0, chunkBytes};
      if (uint64_t byte = (corner(0) * map.elementBytes) + i;
          start && byte < tensorRowBytes) {
        global.address = *start + byte;
        global.size = std::min<uint64_t>(chunkBytes, tensorRowBytes - byte);
        traffic.add(lane, global);
      }
      if (!visit(Location{Space::Shared, swizzle(next, map.swizzleBytes),
                          chunkBytes, chunkBytes}
                     .in(rank),
                 global))
        return 0;
    }
  }
  // A multicast reads its box once.
  if (!std::exchange(isCounted, true)) {
    traffic.countSectors();
    ++warp.block.counters->tensorCopies;
  }
  return rows * rowBytes();
}

void BoxCopy::load() {
  std::optional<Location> mbarrier = locateMBarrier(warp, inst, lane);
  if (!mbarrier)
    return;
  auto [isMulticast, isForPair] = std::any_cast<Targets>(inst.details);
  unsigned target = static_cast<uint32_t>(input(1)) >> rankShift;
  if (isMulticast) {
    for (unsigned rank : readBlockMask(warp, lane, inst.inputs[3]))
      loadInto(rank,
               mbarrier->in(isForPair ? (rank & ~1U) | (mbarrier->getRank() & 1)
                                      : rank));
  } else if ((target ^ mbarrier->getRank()) > unsigned{isForPair} ||
             (target != warp.rank && !mbarrier->isInCluster)) {
    warp.fault(lane,
               "wrong barrier: it is not in the block that the box goes to");
  } else {
    loadInto(target, *mbarrier);
  }
}

void BoxCopy::loadInto(unsigned rank, const Location &mbarrier) {
  MBarrier *barrier = warp.block.mbarriers.find(warp, lane, mbarrier);
  if (!barrier)
    return;
  uint64_t bytes =
      forEachChunk(rank, [&](const Location &shared, const Location &global) {
        Packet packet;
        // Repeated, this is a NaN in each of the floating-point types.
        for (unsigned i = 0; map.fillsWithNaN && i < chunkBytes; i += 2)
          packet.set(i, 2, {0x7ff7});
        return (!global.size || memory.load(warp, lane, global, packet)) &&
               memory.store(warp, lane, shared, packet, barrier->getLoads());
      });
  if (bytes)
    barrier->addLoad(warp, lane, bytes);
}

void BoxCopy::store() {
  for (unsigned axis = 0; firstCoordinate + axis < inst.inputs.size(); ++axis) {
    if (corner(axis) < 0) {
      warp.fault(lane, "out-of-bounds access: a TMA store at the negative "
                       "coordinate " +
                           llvm::Twine(corner(axis)));
      return;
    }
  }
  forEachChunk(warp.rank, [&](const Location &shared, const Location &global) {
    Packet packet;
    return memory.load(warp, lane, shared, packet, Agent::StoreRead) &&
           (!global.size ||
            memory.store(warp, lane, global, packet, Agent::StoreWrite));
  });
}

template <void (BoxCopy::*Copy)()>
static void executeCopy(Warp &warp, const Instruction &inst) {
  if (hasDefinedInputs(warp, inst))
    for (unsigned lane : Lanes{warp.active})
      (BoxCopy(warp, inst, lane).*Copy)();
}

static void copyBox(Decoder &d) {
  d.require({"tensor"});
  unsigned rank = 1 + d.require({"1d", "2d", "3d", "4d", "5d"});
  d.take("tile");
  d.require({"global"});
  bool isInCluster = d.require({"shared::cta", "shared::cluster"}) == 1;
  bool isLoad = d.require({"bulk_group", "mbarrier::complete_tx::bytes"}) == 1;
  Targets targets{isLoad && isInCluster && d.take("multicast::cluster"),
                  isLoad &&
                      d.takeOneOf({"cta_group::1", "cta_group::2"}) == 1U};
  if (d.take("L2::cache_hint"))
    d.operand(isLoad ? 3 + targets.isMulticast : 2);
  Regs inputs{isLoad ? d.readAddress(2) : reg::zero,
              d.readAddress(isLoad ? 0 : 1)};
  inputs.append(d.readTensorAddress(isLoad ? 1 : 0, rank));
  inputs.insert(&inputs[firstCoordinate - 1],
                targets.isMulticast ? d.read(3) : reg::zero);
  Instruction &inst = d.append(isLoad ? executeCopy<&BoxCopy::load>
                                      : executeCopy<&BoxCopy::store>,
                               inputs);
  inst.space = isInCluster ? Space::Cluster : Space::Shared;
  inst.details = targets;
  inst.immediate = d.target().starts_with("sm_1");
}

void decodeBulkCopy(Decoder &d) {
  if (d.take("commit_group")) {
    appendCommit(d, Agent::StoreRead);
    appendCommit(d, Agent::StoreWrite);
  } else if (d.take("wait_group")) {
    appendWait(d, Agent::StoreRead, d.literal(0));
    if (!d.take("read"))
      appendWait(d, Agent::StoreWrite, d.literal(0));
  } else {
    copyBox(d);
  }
}

/// Fetching a map early changes no result.
static void prefetch(Decoder &d) {
  d.require({"tensormap"});
  d.takeOneOf({"param", "const"});
  d.readAddress(0);
}

llvm::ArrayRef<Opcode> tensorCopyOpcodes() {
  static constexpr Opcode opcodes[] = {{"prefetch", prefetch}};
  return opcodes;
}

} // namespace tilec::sim::ptx
