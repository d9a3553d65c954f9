#include "Joins.h"
#include "Timeline.h"
#include "tilec/Dialect/Tile/IndexFacts.h"
#include "tilec/Dialect/Tile/Remarks.h"
#include "tilec/Dialect/TileCPU/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace tilec::tilecpu {
#define GEN_PASS_DEF_FUSE
#include "tilec/Dialect/TileCPU/Passes.h.inc"
} // namespace tilec::tilecpu

using namespace mlir;
using namespace tilec;
using namespace tilec::tilecpu;

/// Operations that may be duplicated instead of storing their result. Index
/// arithmetic gets more, since most of it leaves the inner loop or folds away.
constexpr unsigned cheapOperations = 3;
constexpr unsigned cheapIndexOperations = 12;

/// Runs of this many elements fill the widest vector of any elementwise loop.
constexpr int64_t shortestRun = 16;

namespace {
/// The price of one vector of a tile, if everything is fused into it.
struct Cost {
  unsigned operations = 1;
  bool readsMemory = true;
};

/// How a tile is consumed.
struct Demand {
  /// One of the operations whose loops compute it.
  Operation *consumer = nullptr;
  Time last = 0;
  /// The length of the longest chain of fused tiles down to a consumer.
  unsigned depth = 0;
  /// There are other consumers too.
  bool isShared = false;
  /// Its code is emitted more than once within one loop.
  bool isUnrolled = false;
  /// Its elements are computed many times: for a broadcast, or in a loop.
  bool isRepeated = false;
  bool isInInnerLoop = false;
};

class FusionPlan {
public:
  explicit FusionPlan(tile::KernelOp kernel);

  /// The tiles to store, with the reason for each.
  llvm::MapVector<Value, StringRef> stored;

private:
  void estimateCost(Operation *op);
  Demand getDemand(OpOperand &use) const;
  void collectDemand(Value tile);
  bool isOverwrittenBeforeUse(Operation *op) const;
  StringRef findReasonToStore(Operation *op) const;

  tile::IndexFacts facts;
  Timeline timeline;
  /// For each array, the times of the stores to it, in order. A null array
  /// stands for all of them, where the block synchronizes with others.
  DenseMap<Value, SmallVector<Time>> writes;
  DenseMap<Value, Cost> costs;
  DenseMap<Value, Demand> demands;
};
} // namespace

/// Whether a load or gather reads runs of consecutive elements.
static bool readsRuns(Operation *op, const tile::IndexFacts &facts) {
  Value tile = op->getResult(0);
  if (auto load = dyn_cast<tile::LoadOp>(op))
    return getUnitStrideBits(tile, load.getArray()).count != 0;

  auto gather = cast<tile::GatherOp>(op);
  ArrayRef<int64_t> shape = getShape(tile);
  while (shape.size() > 1 && shape.back() == 1)
    shape = shape.drop_back();
  int64_t length = std::min(shape.back(), shortestRun);
  return llvm::all_of(llvm::zip_equal(gather.getIndices(),
                                      gather.getArray().getType().getStrides()),
                      [&](auto axis) {
                        auto [index, stride] = axis;
                        tile::AxisFacts along =
                            facts.get(index).along(shape.size() - 1);
                        return along.constancy >= length ||
                               (stride.is(1) && along.contiguity >= length);
                      });
}

FusionPlan::FusionPlan(tile::KernelOp kernel)
    : facts(kernel), timeline(kernel) {
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (tile::isSynchronizing(op))
      writes[Value()].push_back(timeline.getTime(op));
    else if (Value array = tile::getWrittenArray(op))
      writes[array].push_back(timeline.getTime(op));
    if (op->getNumResults() == 1 && getFusedOp(op->getResult(0)))
      estimateCost(op);
  });
  visitBackwards(kernel, [&](Value tile) {
    collectDemand(tile);
    if (Operation *op = getFusedOp(tile))
      if (StringRef reason = findReasonToStore(op); !reason.empty())
        stored[tile] = reason;
  });
}

void FusionPlan::estimateCost(Operation *op) {
  Cost cost{isSlowOperation(op) ? slowOperation : 1,
            bool(tile::getReadArray(op))};
  if (isView(op) || isa<arith::ConstantOp, tile::SplatOp>(op))
    cost.operations = 0;
  if (cost.readsMemory && !readsRuns(op, facts))
    cost.operations = slowOperation;
  for (Value operand : llvm::make_filter_range(op->getOperands(), isTile)) {
    Cost input = costs.lookup(operand);
    // The indices of a run are computed for one lane only.
    if (isa<tile::GatherOp>(op) && !input.readsMemory)
      continue;
    cost.operations += std::min(input.operations, slowOperation);
    cost.readsMemory |= input.readsMemory;
  }
  // Its source will be stored, unless that is a plain load.
  if (isa<tile::BroadcastOp>(op) && cost.readsMemory)
    cost.operations = 1;
  costs[op->getResult(0)] = cost;
}

Demand FusionPlan::getDemand(OpOperand &use) const {
  Operation *user = use.getOwner(), *consumer = getHost(user);
  Demand demand{consumer, timeline.getTime(consumer)};
  if (user->getNumResults() == 1 && getFusedOp(user->getResult(0)) &&
      !stored.contains(user->getResult(0))) {
    demand = demands.lookup(user->getResult(0));
    ++demand.depth;
  }
  demand.isRepeated |= isa<tile::BroadcastOp>(user);

  // Products and transpositions unroll the code that feeds them, and a tile
  // that is also read through a permutation or an extraction is read at two
  // positions. An interleaving may compute both sides and keep one.
  if (auto store = dyn_cast<tile::StoreOp>(user))
    demand.isUnrolled =
        getUnitStrideBits(store.getValue(), store.getArray()).first != 0;
  if (auto product = dyn_cast<tile::MmaOp>(user))
    demand.isUnrolled = &use == &product.getAccMutable();
  demand.isUnrolled |= isa<tile::ExtractOp, InterleaveOp>(user);
  demand.isUnrolled |= isa<tile::PermuteOp>(user) && !use.get().hasOneUse();

  if (Time after = timeline.getTimeAfterLoops(use)) {
    demand.last = std::max(demand.last, after);
    demand.isRepeated = demand.isInInnerLoop = true;
  }
  return demand;
}

void FusionPlan::collectDemand(Value tile) {
  Demand all;
  for (OpOperand &use : tile.getUses()) {
    Demand one = getDemand(use);
    all.isUnrolled |= one.isUnrolled;
    all.isShared |=
        one.isShared || (all.consumer && all.consumer != one.consumer);
    all.isRepeated |= one.isRepeated;
    all.isInInnerLoop |= one.isInInnerLoop;
    all.consumer = one.consumer;
    all.last = std::max(all.last, one.last);
    all.depth = std::max(all.depth, one.depth);
  }
  demands[tile] = all;
}

bool FusionPlan::isOverwrittenBeforeUse(Operation *op) const {
  Value array = tile::getReadArray(op);
  return array && llvm::any_of(writes, [&](const auto &entry) {
           const Time *next =
               llvm::upper_bound(entry.second, timeline.getTime(op));
           return next != entry.second.end() &&
                  *next <= demands.lookup(op->getResult(0)).last &&
                  (!entry.first || tile::mayAlias(array, entry.first));
         });
}

/// Whether `tile` goes only into a product's factor, and meets no other whole
/// tile on the way: as weights that are converted and scaled do.
static bool isOnlyMultiplied(Value tile) {
  for (unsigned depth = 0; tile.hasOneUse() && depth < maxFusedDepth; ++depth) {
    OpOperand &use = *tile.use_begin();
    Operation *user = use.getOwner();
    if (auto product = dyn_cast<tile::MmaOp>(user))
      return &use != &product.getAccMutable();
    if (!isa<tile::ReshapeOp, tile::PermuteOp>(user) &&
        (!user->hasTrait<OpTrait::Elementwise>() ||
         llvm::count_if(user->getOperands(), isRepetition) + 1 !=
             user->getNumOperands()))
      return false;
    tile = user->getResult(0);
  }
  return false;
}

/// Whether the only user of `tile` passes it on unchanged, or copies it whole
/// and so can transpose it on the way.
static bool isOnlyCopied(Value tile) {
  return tile.hasOneUse() &&
         isa<tile::ReshapeOp, tile::PermuteOp, tile::StoreOp>(
             *tile.user_begin());
}

StringRef FusionPlan::findReasonToStore(Operation *op) const {
  Value tile = op->getResult(0);
  Demand demand = demands.lookup(tile);
  Cost cost = costs.lookup(tile);
  if (demand.depth >= maxFusedDepth)
    return "far from its nest";
  if (isOverwrittenBeforeUse(op))
    return "overwritten before its last use";
  if (getContiguousBits(tile, /*seesThroughArithmetic=*/false).first != 0 &&
      !isOnlyCopied(tile) && !isOnlyMultiplied(tile))
    return "transposed";
  if (isView(op))
    return "";
  if (tile::getReadArray(op) && demand.isInInnerLoop)
    return "read in a loop";
  if (demand.isRepeated && cost.readsMemory)
    return cost.operations > 1 ? "repeated" : "";
  bool isCheap = cost.operations <=
                 (cost.readsMemory ? cheapOperations : cheapIndexOperations);
  return (demand.isShared || demand.isUnrolled || demand.isRepeated) && !isCheap
             ? "reused"
             : "";
}

static void remarkIfScalar(tile::AccessOpInterface op) {
  std::string reason = tile::blameArray(op.getArray(), 1);
  if (!reason.empty() && !isa<tile::AtomicOp>(*op) &&
      getAllBits(op.getMovedTile()).count != 0)
    tile::missed(op, "This " + op->getName().stripDialect() +
                         " is scalar because " + reason + ".");
}

namespace {
struct FusePass : tilecpu::impl::FuseBase<FusePass> {
  void runOnOperation() override {
    tile::KernelOp kernel = getOperation();
    kernel.walk(remarkIfScalar);
    kernel.walk([](Block *block) { joinStores(*block); });
    SmallVector<BufferOp> buffers;
    for (auto [tile, reason] : FusionPlan(kernel).stored) {
      ImplicitLocOpBuilder b(tile.getLoc(), &getContext());
      b.setInsertionPointAfterValue(tile);
      BufferOp buffer = buffers.emplace_back(BufferOp::create(b, tile, reason));
      tile.replaceAllUsesExcept(buffer, buffer);
    }
    llvm::for_each(buffers, joinReduction);
  }
};
} // namespace
