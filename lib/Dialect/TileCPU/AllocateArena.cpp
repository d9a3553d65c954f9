#include "Arena.h"
#include "tilec/Dialect/Tile/Remarks.h"
#include "tilec/Dialect/TileCPU/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace tilec::tilecpu {
#define GEN_PASS_DEF_ALLOCATEARENA
#include "tilec/Dialect/TileCPU/Passes.h.inc"
} // namespace tilec::tilecpu

using namespace mlir;
using namespace tilec;
using namespace tilec::tilecpu;

/// Few processors have a larger second-level cache.
constexpr uint64_t cachedBytes = 2 << 20;

namespace {
/// A tile that crosses the boundary of a region has a place there, its *home*,
/// which whoever passes it fills.
class Allocator {
public:
  explicit Allocator(tile::KernelOp kernel);

  uint64_t getSize() const { return arena.getSize(); }

private:
  void findLastUse(Value tile);
  void visit(Operation *op);
  void visitControlFlow(Operation *op);
  int64_t allocate(Value tile, Time last);
  int64_t allocateOver(Value result, ArrayRef<Input> inputs);
  void setAsideClobbered(Operation *sender, ArrayRef<int64_t> homes);

  Timeline timeline;
  Arena arena;
  Time now = 0;
  DenseMap<Value, Time> lastUses;
  DenseMap<Value, int64_t> offsets;
};
} // namespace

static uint64_t getElementBytes(Value tile) {
  return tile::getElementBytes(getElementTypeOrSelf(tile));
}

/// Where a product holds a few of its streamed weights.
static uint64_t getScratchBytes(ProductOp op) {
  uint64_t vector = getTarget(op).getBits() / 8;
  uint64_t column = getShape(op.getLhs())[1] * getElementBytes(op);
  return std::max(ProductOp::heldVectors * vector,
                  ProductOp::stagedColumns *
                      std::min(column, ProductOp::stagedVectors * vector));
}

static SmallVector<Input> getProductInputs(ProductOp op) {
  SmallVector<Value> factors(op->getOperands().drop_front());
  if (PackOp pack = op.getJoinedPack())
    factors.push_back(pack.getSource());
  SmallVector<Input> inputs = getInputs(op.getAcc());
  for (Input input : getInputs(factors))
    inputs.push_back({input.tile, /*isAligned=*/false});
  return inputs;
}

static void setOffsets(Operation *op, ArrayRef<int64_t> offsets) {
  if (!offsets.empty())
    op->setAttr(offsetsName, DenseI64ArrayAttr::get(op->getContext(), offsets));
}

Allocator::Allocator(tile::KernelOp kernel) : timeline(kernel) {
  visitBackwards(kernel, [&](Value tile) { findLastUse(tile); });
  // These tables last from block to block.
  kernel.walk([&](tile::AtomicOp op) {
    if (auto sums = op->getAttrOfType<IntegerAttr>(combinedName))
      setOffsets(op, int64_t(arena.allocate(sums.getInt() * getElementBytes(op),
                                            0, timeline.getEndTime(kernel))));
  });
  for (Operation &op : kernel.getOps())
    visit(&op);
}

void Allocator::findLastUse(Value tile) {
  Time last = 0;
  for (OpOperand &use : tile.getUses()) {
    Operation *user = use.getOwner();
    bool isFused = user->getNumResults() == 1 && getFusedOp(user->getResult(0));
    last = std::max({last, timeline.getTimeAfterLoops(use),
                     isFused ? lastUses.lookup(user->getResult(0))
                             : timeline.getTime(getHost(user))});
  }
  lastUses[tile] = last;
}

int64_t Allocator::allocate(Value tile, Time last) {
  return offsets[tile] =
             int64_t(arena.allocate(getStoredBytes(tile), now, last));
}

/// Takes the place of an input that can be overwritten as `result` is computed.
int64_t Allocator::allocateOver(Value result, ArrayRef<Input> inputs) {
  for (Input input : inputs) {
    bool isReadElsewhere = llvm::any_of(inputs, [&](Input other) {
      return other.tile == input.tile && !other.isAligned;
    });
    if (getFusedOp(input.tile) || isReadElsewhere ||
        lastUses.lookup(input.tile) != now ||
        getElementBytes(input.tile) != getElementBytes(result))
      continue;
    int64_t offset = offsets.at(input.tile);
    arena.extend(offset, lastUses.lookup(result));
    return offsets[result] = offset;
  }
  return allocate(result, lastUses.lookup(result));
}

/// Homes are filled as if at once, so a tile that is computed from what another
/// will overwrite is stored first.
void Allocator::setAsideClobbered(Operation *sender, ArrayRef<int64_t> homes) {
  now = timeline.getTime(sender);
  SmallVector<std::pair<OpOperand *, int64_t>> moved;
  for (OpOperand &use : sender->getOpOperands()) {
    if (!isTile(use.get()))
      continue;
    int64_t home = homes.consume_front();
    if (Value stored = findStored(use.get());
        !stored || offsets.at(stored) != home)
      moved.emplace_back(&use, home);
  }
  for (auto [use, home] : moved) {
    auto isClobbered = [&](Input input) {
      return !getFusedOp(input.tile) && llvm::any_of(moved, [&](auto other) {
        return offsets.at(input.tile) == other.second &&
               (other.first != use || !input.isAligned);
      });
    };
    if (llvm::none_of(getInputs(use->get()), isClobbered))
      continue;
    ImplicitLocOpBuilder b(sender->getLoc(), sender);
    auto buffer = BufferOp::create(b, use->get(), "set aside");
    setOffsets(buffer, allocate(buffer, now));
    use->set(buffer);
  }
}

void Allocator::visitControlFlow(Operation *op) {
  // Homes last to the end of `op`, and for as long as they are then read.
  auto allocateHomes = [&](ValueRange values) {
    SmallVector<int64_t> homes;
    for (Value tile : llvm::make_filter_range(values, isTile))
      homes.push_back(allocate(
          tile, std::max(timeline.getEndTime(op), lastUses.lookup(tile))));
    return homes;
  };
  auto loop = dyn_cast<scf::WhileOp>(op);
  SmallVector<int64_t> results = allocateHomes(op->getResults()),
                       first = loop ? allocateHomes(loop.getBeforeArguments())
                                    : results;
  setAsideClobbered(op, first);
  for (Region &region : op->getRegions()) {
    for (Block &block : region) {
      bool isTest = loop && &block == loop.getBeforeBody();
      for (auto [tile, home] :
           llvm::zip(llvm::make_filter_range(block.getArguments(), isTile),
                     isTest ? first : results))
        offsets[tile] = home;
      for (Operation &nested : block.without_terminator())
        visit(&nested);
      setAsideClobbered(block.getTerminator(), isTest ? results : first);
    }
  }
  if (loop)
    results.append(first);
  setOffsets(op, results);
}

void Allocator::visit(Operation *op) {
  if (isa<scf::SCFDialect>(op->getDialect())) {
    now = timeline.getTime(op);
    return visitControlFlow(op);
  }
  SmallVector<int64_t> places;
  for (Value result : llvm::make_filter_range(op->getResults(), isTile)) {
    if (getFusedOp(result) || (isa<tile::AtomicOp>(op) && op->use_empty()))
      return;
    now = timeline.getTime(getHost(op));
    SmallVector<Input> inputs;
    if (isa<BufferOp>(op))
      inputs = getInputs(op->getOperands());
    if (auto product = dyn_cast<ProductOp>(op))
      inputs = getProductInputs(product);
    places.push_back(allocateOver(result, inputs));
  }
  if (auto product = dyn_cast<ProductOp>(op); product && product.getStreamed())
    places.push_back(
        int64_t(arena.allocate(getScratchBytes(product), now, now)));
  setOffsets(op, places);
}

/// Puts the slots of kept packs after the `size` bytes that each block uses,
/// and returns their end. A pack's keys come first, after a count of them.
static int64_t appendSlots(tile::KernelOp kernel, int64_t size) {
  kernel.walk([&](PackOp op) {
    if (!op.getSlot())
      return;
    int64_t keys = size,
            words = 1 + op.getSlots() * int64_t(op.getKey().size());
    int64_t slots = keys + int64_t(llvm::alignTo(8 * words, lineBytes));
    size = slots + op.getSlots() * getStoredBytes(op);
    setOffsets(op, {op->getAttrOfType<DenseI64ArrayAttr>(offsetsName)[0], keys,
                    slots});
  });
  return size;
}

namespace {
struct AllocateArenaPass : tilecpu::impl::AllocateArenaBase<AllocateArenaPass> {
  void runOnOperation() override {
    tile::KernelOp kernel = getOperation();
    if (failed(requireTarget(kernel)))
      return signalPassFailure();
    uint64_t bytes = Allocator(kernel).getSize();
    kernel->setAttr(arenaName, Builder(kernel).getI64IntegerAttr(
                                   appendSlots(kernel, int64_t(bytes))));
    if (bytes > cachedBytes)
      tile::missed(kernel, "A block stores " + Twine(bytes >> 10) +
                               " KiB of tiles, which is more than a core's "
                               "cache holds. Use smaller tiles.");
  }
};
} // namespace
