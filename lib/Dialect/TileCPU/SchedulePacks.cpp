#include "Forecast.h"
#include "tilec/Dialect/TileCPU/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

namespace tilec::tilecpu {
#define GEN_PASS_DEF_SCHEDULEPACKS
#include "tilec/Dialect/TileCPU/Passes.h.inc"
} // namespace tilec::tilecpu

using namespace mlir;
using namespace tilec;
using namespace tilec::tilecpu;

/// What a thread keeps of all of a kernel's packs: about a core's share of the
/// caches. Only the pages that are filled take memory.
constexpr int64_t keptBytes = 4 << 20;

/// A smaller tile is packed in little more time than its key is compared.
constexpr int64_t leastKeptBytes = 4 << 10;

constexpr size_t longestKey = 8;

/// Bounds each search for what a value is computed from.
constexpr size_t mostVisits = 256;

using Key = llvm::SmallSetVector<Value, longestKey>;

/// Whether a scalar or an array is the same in all of a launch.
static bool isFixed(Value value) {
  llvm::SmallSetVector<Value, 8> reached;
  reached.insert(value);
  for (size_t i = 0; i < reached.size(); ++i) {
    Value next = reached[i];
    Operation *op = next.getDefiningOp();
    if (i == mostVisits ||
        (op ? !Scalars::isMovable(op) || isa<tile::BlockIdOp>(op)
            : !isa<tile::KernelOp>(next.getParentRegion()->getParentOp())))
      return false;
    if (op)
      reached.insert_range(op->getOperands());
  }
  return true;
}

/// The integers that decide every element of `tile`, if some do.
static std::optional<Key> findKey(Value tile, tile::KernelOp kernel) {
  Key key;
  llvm::SmallSetVector<Value, 16> reached;
  reached.insert(tile);
  for (size_t i = 0; i < reached.size(); ++i) {
    Value value = reached[i];
    if (!isTile(value) && isFixed(value))
      continue;
    if (value.getType().isInteger()) {
      key.insert(value);
      continue;
    }
    Operation *op = value.getDefiningOp();
    if (i >= mostVisits ||
        !(getFusedOp(value) || isa_and_present<BufferOp, tile::SubarrayOp>(op)))
      return std::nullopt;
    if (Value array = tile::getReadArray(op);
        array && tile::mayBeWritten(array, kernel))
      return std::nullopt;
    reached.insert_range(op->getOperands());
  }
  return key.size() <= longestKey ? std::optional(key) : std::nullopt;
}

/// Whether `value` is a multiple of the counter that moves when `loop` starts
/// again, plus something else. Then it is never the same twice running.
static bool followsCounter(Value value, scf::ForOp loop, unsigned depth = 0) {
  auto outer = loop ? loop->getParentOfType<scf::ForOp>() : loop;
  Operation *op = value.getDefiningOp();
  if (!op)
    return outer && value == outer.getInductionVar();
  if (auto id = dyn_cast<tile::BlockIdOp>(op))
    return !outer && id.getAxis() == 0;
  return depth < 6 &&
         isa<arith::AddIOp, arith::MulIOp, arith::ShLIOp, arith::ExtSIOp,
             arith::ExtUIOp>(op) &&
         llvm::any_of(
             op->getOperands(),
             [&](Value operand) {
               return followsCounter(operand, loop, depth + 1);
             });
}

/// Each iteration of the loop around `pack` gets a slot, while `bytes` last.
static void keep(Scalars &scalars, PackOp pack, const Key &key, int64_t bytes) {
  auto loop = pack->getParentOfType<scf::ForOp>();
  int64_t slots = bytes / getStoredBytes(pack);
  Value slot = scalars.getConstant(0);
  if (!loop) {
    slots = std::min<int64_t>(slots, 1);
  } else {
    if (std::optional<APInt> trips = loop.getStaticTripCount())
      slots = int64_t(trips->getLimitedValue(slots));
    slot = scalars.build<arith::SubIOp>(loop.getInductionVar(),
                                        loop.getLowerBound());
    // Other steps may be zero, where the loop does not run.
    APInt step;
    if (!matchPattern(loop.getStep(), m_ConstantInt(&step)) || step.isZero())
      return;
    slot = scalars.build<arith::DivUIOp>(slot, loop.getStep());
  }

  // The first iteration speaks for all.
  Forecast now(scalars), later(scalars);
  later.advancePast(loop);
  if (loop) {
    now.restart(loop);
    later.restart(loop);
  }
  Value isShared =
      scalars.getConstant(1, IntegerType::get(pack.getContext(), 1));
  SmallVector<Value> words;
  for (Value part : key) {
    isShared = scalars.build<arith::AndIOp>(
        isShared,
        scalars.build<arith::CmpIOp>(arith::CmpIPredicate::eq, now.find(part),
                                     later.find(part)));
    words.push_back(scalars.resize(part, 64));
  }
  slot = scalars.resize(slot, 64);
  auto isAvailable = [&](Value value) {
    return scalars.isAvailable(value, pack);
  };
  if (slots == 0 || !isAvailable(slot) || !isAvailable(isShared) ||
      !llvm::all_of(words, isAvailable))
    return;
  pack.getSlotMutable().assign(slot);
  pack.setSlots(slots);
  pack.getIsSharedMutable().assign(isShared);
  pack.getKeyMutable().assign(words);
}

static void keepRightOperands(tile::KernelOp kernel,
                              ArrayRef<ProductOp> products) {
  SmallVector<std::pair<PackOp, Key>> kept;
  for (ProductOp op : products) {
    auto pack = op.getPacked().getDefiningOp<PackOp>();
    if (!pack || pack->getParentOfType<scf::WhileOp>() ||
        getStoredBytes(pack) < leastKeptBytes)
      continue;
    std::optional<Key> key = findKey(pack.getSource(), kernel);
    auto loop = pack->getParentOfType<scf::ForOp>();
    if (key && llvm::none_of(*key, [&](Value part) {
          return followsCounter(part, loop);
        }))
      kept.emplace_back(pack, *key);
  }
  if (kept.empty())
    return;
  Scalars scalars(kernel);
  for (const auto &[pack, key] : kept)
    keep(scalars, pack, key, keptBytes / int64_t(kept.size()));
}

static void joinLeftOperand(ProductOp op) {
  Operation *pack = op.getLhs().getDefiningOp();
  if (!isPackableByRows(op) || !pack->hasOneUse() ||
      pack->getBlock() != op->getBlock())
    return;
  for (Operation *next = pack; next != op; next = next->getNextNode())
    if (!isa<PackOp>(next) && !isMemoryEffectFree(next))
      return;
  pack->moveBefore(op);
  pack->setAttr(joinedName, UnitAttr::get(op.getContext()));
}

namespace {
struct SchedulePacksPass : tilecpu::impl::SchedulePacksBase<SchedulePacksPass> {
  void runOnOperation() override {
    tile::KernelOp kernel = getOperation();
    if (failed(requireTarget(kernel)))
      return signalPassFailure();
    SmallVector<ProductOp> products;
    kernel.walk([&](ProductOp op) {
      if (op.getPacked())
        products.push_back(op);
    });
    keepRightOperands(kernel, products);
    llvm::for_each(products, joinLeftOperand);
  }
};
} // namespace
