#include "tilec/Dialect/TileGPU/Passes.h"

namespace tilec::tilegpu {
#define GEN_PASS_DEF_ALLOCATESHARED
#include "tilec/Dialect/TileGPU/Passes.h.inc"
} // namespace tilec::tilegpu

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

/// Layouts are free of bank conflicts only from the start of a line, and the
/// hardware swaps the pieces of panels by their address.
static uint64_t getAlignment(uint64_t bytes) {
  return std::clamp<uint64_t>(llvm::bit_floor(bytes), 128,
                              Panels::maxBytes * Panels::patternRows);
}

/// Scratch may raise a kernel's need for shared memory up to this much; beyond
/// it, rounds cost less than the blocks that would no longer fit.
constexpr uint64_t freeScratchBytes = 32768;

namespace {
/// A half-open range of bytes, or of operations in program order.
struct Range {
  uint64_t begin;
  uint64_t end;

  bool overlaps(Range other) const {
    return begin < other.end && other.begin < end;
  }
};

class Allocator {
public:
  explicit Allocator(tile::KernelOp kernel) : target(getTarget(kernel)) {
    uint64_t now = 0;
    kernel.walk([&](Operation *op, const WalkStage &stage) {
      if (stage.isBeforeAllRegions())
        times[op].begin = now++;
      times[op].end = now;
    });
  }

  LogicalResult place(AllocOp alloc) {
    // A use inside a loop may come round again, so it lasts as long as the
    // loop.
    Range life = times[alloc];
    SmallVector<Operation *> users(alloc->getUsers());
    while (!users.empty()) {
      Operation *user = users.pop_back_val();
      life.end = std::max(
          life.end, times[alloc->getBlock()->findAncestorOpInBlock(*user)].end);
      if (isa<StageOp>(user))
        llvm::append_range(users, user->getUsers());
    }
    return place(alloc, life);
  }

  LogicalResult addScratch(ConvertOp convert) {
    RankedTensorType tile = getTileType(convert);
    unsigned elementBytes = tile::getElementBytes(tile);
    uint64_t needed = tile.getNumElements() * elementBytes, bytes = needed;
    auto fits = [&] {
      uint64_t end = findGap(times[convert], bytes) + bytes;
      return end <= target.getBlockShared() &&
             (end <= peak || bytes <= freeScratchBytes);
    };
    while (bytes > minScratchBytes / 2 && !fits())
      bytes /= 2;

    RegisterLayout from = getLayout(convert.getSource()),
                   to = getLayout(convert);
    LinearMap offsets = chooseSharedLayout(
        {from, target.has(Feature::StoreMatrix)},
        {to, target.has(Feature::LoadMatrix)}, elementBytes,
        chooseRounds(from, to, llvm::Log2_64(needed / bytes)));
    OpBuilder builder(convert);
    auto scratch = AllocOp::create(builder, convert.getLoc(),
                                   builder.getType<SharedType>(tile, offsets));
    convert.getScratchMutable().assign(scratch);
    return place(scratch, times[convert]);
  }

private:
  struct Placement {
    Range life;
    Range bytes;
  };

  /// The lowest offset at which `bytes` are free throughout `life`.
  uint64_t findGap(Range life, uint64_t bytes) const {
    uint64_t offset = 0;
    for (const Placement &other : placements)
      if (other.life.overlaps(life) &&
          other.bytes.overlaps({offset, offset + bytes}))
        offset = llvm::alignTo(other.bytes.end, getAlignment(bytes));
    return offset;
  }

  LogicalResult place(AllocOp alloc, Range life) {
    uint64_t offset = findGap(life, alloc.getBytes()),
             end = offset + alloc.getBytes();
    if (end > target.getBlockShared())
      return emitError(alloc.getLoc(), "this needs ")
             << end << " bytes of shared memory, and the target has "
             << target.getBlockShared() << "; use smaller tiles";
    alloc.setOffset(offset);
    peak = std::max(peak, end);
    auto next = llvm::find_if(placements, [&](const Placement &other) {
      return other.bytes.begin > offset;
    });
    placements.insert(next, {life, {offset, end}});
    return success();
  }

  TargetAttr target;
  DenseMap<Operation *, Range> times;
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
    // Scratch comes last, since it alone can shrink to fit.
    Allocator allocator(kernel);
    auto placeTile = [&](AllocOp alloc) {
      return WalkResult(allocator.place(alloc));
    };
    auto addScratch = [&](ConvertOp convert) {
      bool isDone = convert.getScratch() || !convert.crossesThreads();
      return WalkResult(isDone ? success() : allocator.addScratch(convert));
    };
    if (kernel.walk(placeTile).wasInterrupted() ||
        kernel.walk(addScratch).wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
