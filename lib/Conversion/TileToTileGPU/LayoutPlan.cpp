#include "LayoutPlan.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

constexpr unsigned maxRebuildDepth = 48;

static bool isElementwise(Operation *op) {
  return op->hasTrait<OpTrait::Elementwise>();
}

static bool isRelabelling(Operation *op) {
  return isa<tile::ReshapeOp, tile::PermuteOp>(op);
}

RegisterLayout tilegpu::getOperandLayout(Operation *op,
                                         const RegisterLayout &result) {
  return isa<tile::PermuteOp, tile::BroadcastOp>(op)
             ? result.transform(getSourceMap(op))
             : result;
}

RegisterLayout tilegpu::getResultLayout(Operation *op,
                                        const RegisterLayout &source) {
  if (isRelabelling(op))
    return source.transform(invertPermutation(getSourceMap(op)));
  return source.transform(
      getProjection(getTileType(op->getOperand(0)).getShape(),
                    getTileType(op->getResult(0)).getShape()));
}

LayoutPlan::LayoutPlan(tile::KernelOp kernel, BlockShape block) {
  struct Anchor {
    Value tile;
    RegisterLayout layout;
    std::tuple<int, int64_t, int, int> priority;
  };
  SmallVector<Anchor> anchors;
  // Products come first. Among the rest large tiles go before small ones, which
  // are cheaper to convert, and wide vectors before narrow ones or none.
  auto addAnchor = [&](Value tile, const RegisterLayout &layout, int rank,
                       int vectorBits) {
    int earliness = -int(anchors.size());
    anchors.push_back(
        {tile,
         layout,
         {rank, getTileType(tile).getNumElements(), vectorBits, earliness}});
  };
  auto addTiles = [&](ValueRange values) {
    for (Value tile : llvm::make_filter_range(values, isTile)) {
      groups.insert(tile);
      LinearMap order =
          LinearMap::ofBits(getTileType(tile).getNumElements() - 1);
      addAnchor(tile, getBlockedLayout(order, 2, block),
                isRebuilt(tile) ? 0 : 1, -1);
    }
  };

  tile::IndexFacts facts(kernel);
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    classify(op);
    addTiles(op->getResults());
    for (Region &region : op->getRegions())
      addTiles(region.getArguments());
    join(op);
    if (auto product = dyn_cast<tile::MmaOp>(op)) {
      products[op] = planProduct(product, block);
      addAnchor(product, products[op].acc, 2, 0);
      for (auto [scales, layout] :
           llvm::zip(product.getScales(), products[op].scales))
        addAnchor(scales, layout, 2, 0);
      for (unsigned operand : {0, 1})
        if (auto [load, layout] = findTransposingLayout(product, operand); load)
          addAnchor(load, layout, 2, 0);
    } else if (auto moves = dyn_cast<tile::AccessOpInterface>(op)) {
      const Coalescing &access =
          accesses.try_emplace(op, moves, facts, block).first->second;
      addAnchor(moves.getMovedTile(), access.getBestLayout(), 1,
                access.getVector().size());
    }
  });

  kernel.walk([&](tile::AccessOpInterface op) {
    if (auto [tile, layout] = findUnpackedLayout(op); tile)
      addAnchor(tile, layout, 1, int(getAccess(op).getVector().size()));
  });

  llvm::sort(anchors, [](const Anchor &a, const Anchor &b) {
    return a.priority > b.priority;
  });
  for (const Anchor &next : anchors)
    anchor(next.tile, next.layout);
}

/// Where no instruction can transpose it, a thread that loads an operand across
/// k should have a few neighbours along k too. It can then write vectors that
/// others read whole.
std::pair<Value, RegisterLayout>
LayoutPlan::findTransposingLayout(tile::MmaOp product, unsigned operand) const {
  Value tile = product.getOperand(operand);
  InstructionAttr instruction = getProduct(product).instruction;
  unsigned elementBytes = tile::getElementBytes(tile.getType());
  if (!instruction ||
      (getTarget(product).has(Feature::LoadMatrix) &&
       (getProduct(product).transposes(getElementTypeOrSelf(tile)) ||
        (elementBytes == 4 && !instruction.isAsync()))))
    return {};
  LinearMap run =
      LinearMap::ofBits(getAxisBits(getTileType(tile).getShape(), 1 - operand))
          .take(llvm::Log2_32(8 / elementBytes));
  Operation *op = tile.getDefiningOp();
  for (; op && (isRelabelling(op) ||
                (isElementwise(op) && op->getNumOperands() == 1));
       op = op->getOperand(0).getDefiningOp())
    run = getSourceMap(op)(run);
  if (!op || !isa<tile::LoadOp, tile::GatherOp>(op) || !op->hasOneUse())
    return {};
  RegisterLayout best = getAccess(op).getBestLayout();
  LinearMap vector = best.getRunInRegisters(getAccess(op).getVector());
  if (best.hasCopies() || (vector.getSupport() & run.getSupport()))
    return {};
  LinearMap kept = vector + run.take(best.registers.size() - vector.size());
  LinearMap rest =
      (best.getThreads() + best.registers).without(kept.getSupport());
  return {op->getResult(0),
          getBlockedLayout(kept + rest, kept.size(),
                           {best.lanes.size(), best.warps.size()})};
}

/// Where an operand is unpacked, each element of a load becomes a few. They are
/// best left in the thread that has loaded it as part of a vector.
std::pair<Value, RegisterLayout>
LayoutPlan::findUnpackedLayout(Operation *load) const {
  constexpr int64_t maxPacking = 8;
  RegisterLayout layout = getAccess(load).getBestLayout();
  if (layout.hasCopies() || !feedsProductInLoop(load))
    return {};
  std::pair<Value, RegisterLayout> last;
  int64_t packing = 1;
  for (Value tile = load->getResult(0); !tile.use_empty();) {
    Operation *user = *tile.user_begin();
    if (isRelabelling(user)) {
      layout = getResultLayout(user, layout);
    } else if (auto broadcast = dyn_cast<tile::BroadcastOp>(user)) {
      LinearMap kept =
          LinearMap::ofBits(getSourceMap(user).invert(layout.getSupport()));
      LinearMap added = LinearMap::ofBits(
          (broadcast.getType().getNumElements() - 1) & ~kept.getSupport());
      layout = layout.transform(kept);
      layout.registers = added.contains(1) ? added + layout.registers
                                           : layout.registers + added;
      packing *= added.getNumInputs();
    } else if (isElementwise(user)) {
      last = {user->getResult(0), layout};
    } else {
      break;
    }
    tile = user->getResult(0);
  }
  return packing > 1 && packing <= maxPacking ? last : decltype(last)();
}

void LayoutPlan::classify(Operation *op) {
  if (op->getNumResults() != 1 || !isTile(op->getResult(0)))
    return;
  Recipe recipe{1, true};
  for (Value operand : llvm::make_filter_range(op->getOperands(), isTile)) {
    Recipe input = rebuilt.lookup(operand);
    recipe = {std::max(recipe.depth, input.depth + 1),
              recipe.isLight && input.isLight};
  }
  recipe.isLight |= isa<tile::BroadcastOp>(op);
  bool isCheap =
      isa<arith::ConstantOp, tile::IotaOp, tile::SplatOp, tile::BroadcastOp>(
          op) ||
      isRelabelling(op) || (isElementwise(op) && recipe.isLight);
  if (isCheap && recipe.depth <= maxRebuildDepth)
    rebuilt[op->getResult(0)] = recipe;
}

void LayoutPlan::join(Operation *op) {
  if (isa<tile::InlinePTXOp>(op))
    for (Value result : llvm::make_filter_range(op->getResults(), isTile))
      groups.unionSets(op->getResult(0), result);
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isTile(operand.get()))
      continue;
    SmallVector<Value, 2> partners = getSuccessors(operand);
    auto product = dyn_cast<tile::MmaOp>(op);
    if (isElementwise(op) || isa<tile::InlinePTXOp>(op) ||
        (product && &operand == &product.getAccMutable()))
      partners.push_back(op->getResult(0));
    // A light tile would tie together users that have nothing else in common.
    if (!rebuilt.lookup(operand.get()).isLight)
      partners.push_back(operand.get());
    for (Value partner : partners)
      groups.unionSets(partners.front(), partner);
  }
}

void LayoutPlan::suggest(ValueRange values, const RegisterLayout &layout) {
  for (Value tile : llvm::make_filter_range(values, isTile))
    if (!homes.contains(groups.getLeaderValue(tile)))
      suggestions.emplace_back(tile, layout);
}

void LayoutPlan::anchor(Value tile, const RegisterLayout &layout) {
  for (suggest(tile, layout); !suggestions.empty(); suggestions.pop_front()) {
    const auto &[next, suggested] = suggestions.front();
    if (homes.try_emplace(groups.getLeaderValue(next), suggested).second)
      for (Value member : groups.members(next))
        spread(member, suggested);
  }
}

/// Suggests to the neighbours of `tile` the layouts that need no conversion.
void LayoutPlan::spread(Value tile, const RegisterLayout &layout) {
  if (Operation *op = tile.getDefiningOp()) {
    if (isGlobalAccess(op))
      suggest(op->getOperands(), getAccess(op).chooseLayout(layout));
    else if (isElementwise(op) || isRelabelling(op) ||
             isa<tile::BroadcastOp>(op))
      suggest(op->getOperands(), getOperandLayout(op, layout));
  }
  for (Operation *user : tile.getUsers()) {
    if (isa<tile::ScatterOp>(user) && user->getOperand(0) == tile)
      suggest(user->getOperands(), getAccess(user).chooseLayout(layout));
    else if (isa<tile::ReduceOp, tile::ExtractOp>(user) ||
             (isRelabelling(user) && !rebuilt.lookup(tile).isLight))
      suggest(user->getResults(), getResultLayout(user, layout));
  }
}
