#include "tilec/Dialect/Tile/Remarks.h"
#include "tilec/Dialect/TileGPU/Passes.h"
#include "tilec/Dialect/TileGPU/Pressure.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <map>

namespace tilec::tilegpu {
#define GEN_PASS_DEF_ALLOCATESHARED
#include "tilec/Dialect/TileGPU/Passes.h.inc"
} // namespace tilec::tilegpu

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

/// Scratch may raise a kernel's need for shared memory up to this much; beyond
/// it, rounds cost less than the blocks that would no longer fit.
constexpr uint64_t freeScratchBytes = 32768;

namespace {
class Allocator {
public:
  Allocator(tile::KernelOp kernel, bool inTensorMemory)
      : target(getTarget(kernel)), lifetimes(kernel),
        room(countSharedPerBlock(kernel)), inTensorMemory(inTensorMemory) {}

  LogicalResult place(AllocOp alloc) {
    return place(alloc, lifetimes.getLife(alloc));
  }

  LogicalResult addScratch(ConvertOp convert) {
    RankedTensorType tile = getTileType(convert);
    unsigned elementBytes = tile::getElementBytes(tile);
    uint64_t needed = tile.getNumElements() * elementBytes, bytes = needed;
    auto fits = [&] {
      uint64_t end = findGap(lifetimes.getTime(convert), bytes) + bytes;
      return end <= peak || (end <= room && bytes <= freeScratchBytes);
    };
    while (bytes > minScratchBytes / 2 && !fits())
      bytes /= 2;

    RegisterLayout from = getLayout(convert.getSource()),
                   to = getLayout(convert);
    LinearMap offsets = chooseSharedLayout(
        {from, target.has(Feature::StoreMatrix)},
        {to, target.has(Feature::LoadMatrix)}, elementBytes,
        chooseRounds(from, to, llvm::Log2_64(needed / bytes)));
    auto loop = convert->getParentOfType<scf::ForOp>();
    // With roles, an epilogue's loop has left its inner one to the others.
    bool isEpilogue = loop && (!loop.getOps<scf::ForOp>().empty() ||
                               (loop->getParentOfType<RolesOp>() &&
                                containsAny(loop, [](Operation *op) {
                                  return bool(tile::getWrittenArray(op));
                                })));
    if (loop && !isEpilogue && needed >= minScratchBytes)
      tile::missed(
          convert,
          "In each iteration, a tile of " + Twine(tile.getNumElements()) +
              " elements changes its layout through shared memory. Move "
              "transpositions out of the loop where you can.");
    OpBuilder builder(convert);
    auto scratch = AllocOp::create(builder, convert.getLoc(),
                                   builder.getType<SharedType>(tile, offsets));
    convert.getScratchMutable().assign(scratch);
    return place(scratch, lifetimes.getTime(convert));
  }

private:
  struct Placement {
    Interval life;
    Interval bytes;
  };

  /// The lowest offset at which `bytes` are free throughout `life`.
  uint64_t findGap(Interval life, uint64_t bytes) const {
    uint64_t offset = 0;
    for (const Placement &other : placements)
      if (other.life.overlaps(life) &&
          other.bytes.overlaps({offset, offset + bytes}))
        offset = llvm::alignTo(other.bytes.end, getAlignment(bytes));
    return offset;
  }

  LogicalResult place(AllocOp alloc, Interval life) {
    uint64_t offset = findGap(life, alloc.getBytes()),
             end = offset + alloc.getBytes();
    if (uint64_t limit =
            inTensorMemory ? tensorLaneBytes : target.getBlockShared();
        end > limit)
      return emitError(alloc.getLoc(), "this needs ")
             << end
             << (inTensorMemory ? " bytes in each lane of tensor"
                                : " bytes of shared")
             << " memory, and the target has " << limit
             << "; use smaller tiles";
    alloc.setOffset(offset);
    peak = std::max(peak, end);
    auto next = llvm::find_if(placements, [&](const Placement &other) {
      return other.bytes.begin > offset;
    });
    placements.insert(next, {life, {offset, end}});
    return success();
  }

  TargetAttr target;
  SharedLifetimes lifetimes;
  /// What the kernel's occupancy allows.
  uint64_t room;
  bool inTensorMemory;
  /// In order of offset.
  SmallVector<Placement> placements;
  uint64_t peak = 0;
};

struct AllocateSharedPass
    : tilegpu::impl::AllocateSharedBase<AllocateSharedPass> {
  void runOnOperation() override {
    tile::KernelOp kernel = getOperation();
    if (!getTarget(kernel))
      return;
    // The largest first leaves the fewest gaps. Scratch comes last, since it
    // alone can shrink to fit.
    Allocator allocator(kernel, false), ofTensorMemory(kernel, true);
    std::multimap<uint64_t, AllocOp, std::greater<>> tiles;
    kernel.walk([&](AllocOp alloc) { tiles.emplace(alloc.getBytes(), alloc); });
    for (auto [bytes, alloc] : tiles)
      if (failed((isInTensorMemory(alloc) ? ofTensorMemory : allocator)
                     .place(alloc)))
        return signalPassFailure();
    // The scratch of one role is live beside another's, so that which cannot
    // shrink has the first choice.
    std::multimap<int64_t, ConvertOp> conversions;
    kernel.walk([&](ConvertOp convert) {
      if (!convert.getScratch() && convert.crossesThreads())
        conversions.emplace(convert.getType().getNumElements(), convert);
    });
    for (auto [elements, convert] : conversions)
      if (failed(allocator.addScratch(convert)))
        return signalPassFailure();
  }
};
} // namespace
