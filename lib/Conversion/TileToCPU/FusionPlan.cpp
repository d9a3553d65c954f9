#include "FusionPlan.h"

#include "tilec/Dialect/Tile/FloatOps.h"
#include "tilec/Dialect/Tile/Pointers.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace tilec::cpu {

/// Operations that may be duplicated instead of storing their result. Index
/// arithmetic gets more, since most of it leaves the inner loop or folds away.
constexpr unsigned cheapOperations = 3;
constexpr unsigned cheapIndexOperations = 12;
constexpr unsigned slowOperation = 16;

/// Runs of this many elements fill the widest vector of any elementwise loop.
constexpr int64_t shortestRun = 16;

/// Bounds the recursion over fused tiles, and the size of a loop's body.
constexpr unsigned maxFusedDepth = 64;

/// More streams than this in one loop outrun a core's write buffers.
constexpr unsigned maxJoinedStores = 4;

static bool isView(Operation *op) {
  return isa<tile::ReshapeOp, tile::PermuteOp, tile::BroadcastOp,
             tile::ExtractOp>(op);
}

static bool canFuse(Operation *op) {
  return op->getNumResults() == 1 && isTile(op->getResult(0)) &&
         op->getNumRegions() == 0 && !isa<tile::MmaOp, tile::AtomicOp>(op);
}

static bool isSlowOperation(Operation *op) {
  using namespace arith;
  return isa<DivFOp, RemFOp, DivSIOp, RemSIOp, FloorDivSIOp, CeilDivSIOp,
             tile::RoundedOp>(op) ||
         (isa<math::MathDialect>(op->getDialect()) &&
          !isa<math::AbsFOp, math::AbsIOp, math::CeilOp, math::CopySignOp,
               math::FloorOp, math::FmaOp, math::IsNaNOp, math::RoundOp,
               math::RoundEvenOp, math::TruncOp>(op));
}

BitRange getUnitStrideBits(Value tile, Value array) {
  ArrayRef<tile::Quantity> strides =
      cast<tile::ArrayType>(array.getType()).getStrides();
  BitRange found;
  for (auto [bits, stride] : llvm::zip_equal(getAxisBits(tile), strides))
    if (stride.is(1) && bits.count != 0)
      found = bits;
  return found;
}

/// Whether a load or gather reads runs of consecutive elements.
static bool readsRuns(Operation *op, const tile::IndexFacts &facts) {
  Value tile = op->getResult(0);
  if (auto load = dyn_cast<tile::LoadOp>(op))
    return getUnitStrideBits(tile, load.getArray()).count != 0;

  auto gather = cast<tile::GatherOp>(op);
  ArrayRef<int64_t> shape = gather.getType().getShape();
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

FusionPlan::FusionPlan(tile::KernelOp kernel, const tile::IndexFacts &facts)
    : facts(facts) {
  Time next = 0;
  number(kernel, next);
  kernel.walk([&](Block *block) { joinStores(*block); });
  decide(kernel);
}

void FusionPlan::number(Operation *op, Time &next) {
  Time start = next++;
  if (tile::isSynchronizing(op))
    writes[Value()].push_back(start);
  else if (Value array = tile::getWrittenArray(op))
    writes[array].push_back(start);
  if (canFuse(op)) {
    estimateCost(op);
    fused.insert(op->getResult(0));
  }
  for (Region &region : op->getRegions())
    for (Operation &nested : region.getOps())
      number(&nested, next);
  spans[op] = {start, next - 1};
}

void FusionPlan::estimateCost(Operation *op) {
  Value result = op->getResult(0);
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
  costs[result] = cost;
}

bool FusionPlan::isSlow(Value tile) const {
  return costs.lookup(tile).operations >= slowOperation;
}

/// Such a tile is never transposed on the way: its operands already have been.
static bool isElementwise(Value tile) {
  Operation *op = tile.getDefiningOp();
  return op && op->hasTrait<OpTrait::Elementwise>();
}

tile::ReduceOp FusionPlan::getReductionOfFill(Value tile) const {
  if (!isElementwise(tile))
    return {};
  tile::ReduceOp first;
  for (Operation *user : tile.getUsers())
    if (auto op = dyn_cast<tile::ReduceOp>(user);
        op && op.getSources().size() == 1 &&
        op->getBlock() == tile.getParentBlock() &&
        (!first || getTime(op) < getTime(first)))
      first = op;
  return first;
}

/// Whether `first` and then `second` may be written a vector of each at a time.
/// Two tiles of one shape in one array are the same elements or have none in
/// common.
static bool canInterleave(tile::StoreOp first, tile::StoreOp second) {
  auto isPlain = [](tile::StoreOp op) {
    return isElementwise(op.getValue()) &&
           getUnitStrideBits(op.getValue(), op.getArray()).contains(0);
  };
  return isPlain(first) && isPlain(second) &&
         first.getValue().getType().getShape() ==
             second.getValue().getType().getShape() &&
         (first.getArray() == second.getArray()
              ? !first.getArray().getType().getSelfOverlap() &&
                    !first.getInElements() && !second.getInElements()
              : !tile::mayAlias(first.getArray(), second.getArray()) ||
                    tile::areSideBySide(first, second));
}

/// Lets neighbouring stores share their loops, and so what they both read.
void FusionPlan::joinStores(Block &block) {
  SmallVector<tile::StoreOp, maxJoinedStores> group;
  for (Operation &op : block) {
    auto store = dyn_cast<tile::StoreOp>(op);
    auto canPass = [&](tile::StoreOp earlier) {
      if (store)
        return group.size() < maxJoinedStores && canInterleave(earlier, store);
      if (auto load = dyn_cast<tile::LoadOp>(op))
        return !tile::mayAlias(load.getArray(), earlier.getArray());
      return op.getNumRegions() == 0 && isMemoryEffectFree(&op);
    };
    if (!llvm::all_of(group, canPass))
      group.clear();
    if (!store)
      continue;
    for (tile::StoreOp earlier : group)
      hosts[earlier] = store;
    group.push_back(store);
  }
}

SmallVector<tile::StoreOp> FusionPlan::getJoinedStores(tile::StoreOp op) const {
  SmallVector<tile::StoreOp> stores;
  if (hosts.contains(op))
    return stores;
  for (auto [guest, host] : hosts)
    if (host == op)
      stores.push_back(cast<tile::StoreOp>(guest));
  stores.push_back(op);
  return stores;
}

bool FusionPlan::isCheap(Value tile) const {
  Cost cost = costs.lookup(tile);
  return cost.operations <=
         (cost.readsMemory ? cheapOperations : cheapIndexOperations);
}

/// Goes backwards, so that each tile's users are settled before it is.
void FusionPlan::decide(Operation *op) {
  for (Region &region : llvm::reverse(op->getRegions())) {
    for (Block &block : region) {
      for (Operation &nested : llvm::reverse(block))
        decide(&nested);
      for (Value argument :
           llvm::make_filter_range(block.getArguments(), isTile))
        collectDemand(argument);
    }
  }
  for (Value result : llvm::make_filter_range(op->getResults(), isTile))
    collectDemand(result);
  if (canFuse(op) && mustStore(op))
    fused.erase(op->getResult(0));
}

FusionPlan::Demand FusionPlan::getDemand(OpOperand &use) const {
  Operation *user = use.getOwner();
  Operation *consumer = hosts.contains(user) ? hosts.lookup(user) : user;
  Demand demand{consumer, getTime(consumer)};
  if (canFuse(user) && isFused(user->getResult(0))) {
    demand = demands.lookup(user->getResult(0));
    ++demand.depth;
  }
  demand.isRepeated |= isa<tile::BroadcastOp>(user);

  // Products and transpositions unroll the code that feeds them, and a tile
  // that is also read through a permutation or an extraction is read at two
  // positions.
  if (auto store = dyn_cast<tile::StoreOp>(user))
    demand.isUnrolled =
        getUnitStrideBits(store.getValue(), store.getArray()).first != 0;
  if (auto product = dyn_cast<tile::MmaOp>(user))
    demand.isUnrolled = &use == &product.getAccMutable();
  demand.isUnrolled |= isa<tile::PermuteOp, tile::ExtractOp>(user);

  // What a loop reads from outside must last until the loop ends.
  Operation *scope = use.get().getParentRegion()->getParentOp();
  for (Operation *parent = user->getParentOp(); parent != scope;
       parent = parent->getParentOp()) {
    if (isa<LoopLikeOpInterface>(parent)) {
      demand.last = std::max(demand.last, getEndTime(parent) + 1);
      demand.isRepeated = demand.isInInnerLoop = true;
    }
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
           const Time *next = llvm::upper_bound(entry.second, getTime(op));
           return next != entry.second.end() &&
                  *next <= getLastUse(op->getResult(0)) &&
                  (!entry.first || tile::mayAlias(array, entry.first));
         });
}

/// Whether the only user of `tile` passes it on unchanged, or copies it whole
/// and so can transpose it on the way.
static bool isOnlyCopied(Value tile) {
  if (!tile.hasOneUse())
    return false;
  OpOperand &use = *tile.use_begin();
  if (auto product = dyn_cast<tile::MmaOp>(use.getOwner()))
    return &use != &product.getAccMutable();
  return isa<tile::ReshapeOp, tile::PermuteOp, tile::StoreOp>(use.getOwner());
}

bool FusionPlan::mustStore(Operation *op) const {
  Value tile = op->getResult(0);
  Demand demand = demands.lookup(tile);
  if (demand.depth >= maxFusedDepth || isOverwrittenBeforeUse(op))
    return true;
  if (getContiguousBits(tile).first != 0 && !isOnlyCopied(tile))
    return true;
  if (isView(op))
    return false;
  if (tile::getReadArray(op) && demand.isInInnerLoop)
    return true;
  if (Cost cost = costs.lookup(tile); demand.isRepeated && cost.readsMemory)
    return cost.operations > 1;
  return (demand.isShared || demand.isUnrolled || demand.isRepeated) &&
         !isCheap(tile);
}

SmallVector<FusionPlan::Input> FusionPlan::getInputs(ValueRange tiles,
                                                     Value computed) const {
  SmallVector<Input> inputs;
  SmallVector<Input> pending;
  for (Value tile : tiles)
    pending.push_back({tile, true});
  llvm::SmallDenseSet<std::pair<Value, unsigned>, 16> seen;
  while (!pending.empty()) {
    Input next = pending.pop_back_val();
    if (!isTile(next.tile) || !seen.insert({next.tile, next.isAligned}).second)
      continue;
    Operation *op = next.tile.getDefiningOp();
    if ((!isFused(next.tile) && next.tile != computed) ||
        isa<tile::LoadOp>(op)) {
      inputs.push_back(next);
      continue;
    }
    bool moves = isView(op) && !isa<tile::ReshapeOp>(op);
    for (Value operand : op->getOperands())
      pending.push_back({operand, next.isAligned && !moves});
  }
  return inputs;
}

/// Where the lowest bits of `source` are in the result of `permute`.
static BitRange permuteBits(tile::PermuteOp permute, BitRange source) {
  BitRanges from = getAxisBits(permute.getSource());
  BitRanges to = getAxisBits(permute.getResult());
  for (auto [bits, axis] : llvm::zip_equal(to, permute.getAxes()))
    if (from[axis].contains(source.first))
      return bits.above(source.first - from[axis].first).low(source.count);
  return {};
}

BitRange FusionPlan::getContiguousBits(Value tile, Value computed) const {
  auto getSource = [&](Value value) {
    return isFused(value) || value == computed ? value.getDefiningOp()
                                               : nullptr;
  };
  SmallVector<Operation *> views;
  Value source = tile;
  while (isa_and_present<tile::ReshapeOp, tile::PermuteOp>(getSource(source)) &&
         views.size() <= maxFusedDepth) {
    views.push_back(source.getDefiningOp());
    source = views.back()->getOperand(0);
  }

  BitRange bits;
  if (auto load = dyn_cast_if_present<tile::LoadOp>(getSource(source)))
    bits = getUnitStrideBits(source, load.getArray());
  if (bits.count == 0)
    bits = getInnermostBits(source);
  for (Operation *view : llvm::reverse(views))
    if (auto permute = dyn_cast<tile::PermuteOp>(view))
      bits = permuteBits(permute, bits);
  return bits;
}

} // namespace tilec::cpu
