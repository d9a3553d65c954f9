#include "OperandLoad.h"

#include "Channel.h"
#include "Producers.h"
#include "tilec/Dialect/Tile/Remarks.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

/// Packed weights have fewer elements than their operand, but scales far fewer.
constexpr int64_t maxPacking = 8;

static bool isDirectlyIn(Operation *op, scf::ForOp loop) {
  while (isa<scf::IfOp>(op->getParentOp()))
    op = op->getParentOp();
  return op->getParentOp() == loop;
}

/// Adds the loads that `operand` is computed from, and whether they are main.
static void collectLoads(Value operand, bool isFactor, scf::ForOp loop,
                         llvm::MapVector<Operation *, bool> &loads) {
  llvm::SetVector<Value> reached;
  reached.insert(operand);
  SmallVector<Operation *> found;
  bool isAuxiliary = !isFactor;
  for (size_t i = 0; i < reached.size(); ++i) {
    Operation *op = reached[i].getDefiningOp();
    if (!op || !isDirectlyIn(op, loop) ||
        !isa<RankedTensorType, SharedType>(reached[i].getType()))
      continue;
    if (isa<tile::LoadOp, tile::GatherOp>(op)) {
      found.push_back(op);
    } else if (isa<MmaOp, MmaWaitOp>(op)) {
      isAuxiliary = true;
    } else if (isa<AllocOp>(op)) {
      for (Operation *user : op->getUsers())
        if (auto write = dyn_cast<WriteOp>(user))
          reached.insert(write.getValue());
    } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
      unsigned position = cast<OpResult>(reached[i]).getResultNumber();
      reached.insert(branch.thenYield().getOperand(position));
      reached.insert(branch.elseYield().getOperand(position));
    } else if (!isa<LoopLikeOpInterface>(op) && isMemoryEffectFree(op)) {
      reached.insert_range(op->getOperands());
    }
  }
  for (Operation *load : found)
    loads[load] |=
        !isAuxiliary &&
        getTileType(load->getResult(0)).getNumElements() * maxPacking >=
            getTileType(operand).getNumElements();
}

SmallVector<OperandLoad, 4> OperandLoad::findAll(scf::ForOp loop) {
  llvm::MapVector<Operation *, bool> candidates;
  loop.walk([&](MmaOp product) {
    if (isDirectlyIn(product, loop))
      for (OpOperand &operand : product->getOpOperands())
        collectLoads(operand.get(), operand.getOperandNumber() < 2, loop,
                     candidates);
  });
  if (candidates.empty())
    return {};

  Lookahead all(loop);
  SmallVector<OperandLoad, 4> loads;
  loop.walk([&](tile::AccessOpInterface op) {
    if (!candidates.contains(op))
      return;
    if (std::string reason = all.add(op); reason.empty())
      loads.push_back(OperandLoad(op, candidates[op]));
    else if (candidates[op])
      tile::missed(op, "This load is not pipelined because " + reason + ".");
  });
  // Such a load is repeated for the others, which need it in registers.
  llvm::erase_if(loads,
                 [&](OperandLoad &load) { return all.contains(load.op); });
  for (OperandLoad &load : loads)
    load.chooseMeans();
  return loads;
}

SmallVector<OperandLoad, 4> OperandLoad::findOthers(tile::KernelOp kernel) {
  SmallVector<OperandLoad, 4> loads;
  kernel.walk([&](tile::LoadOp op) {
    if (OperandLoad load(op, /*isMain=*/true);
        load.tryTMAToProduct() && !load.isReadBack())
      loads.push_back(load);
  });
  return loads;
}

OperandLoad::OperandLoad(tile::AccessOpInterface op, bool isMain)
    : op(op), isMain(isMain) {
  Value tile = op.getMovedTile();
  views.push_back(
      {tile, LinearMap::ofBits(getTileType(tile).getNumElements() - 1)});
  for (size_t i = 0; i < views.size(); ++i) {
    View view = views[i];
    for (Operation *user : view.tile.getUsers()) {
      if (isa<tile::ReshapeOp, tile::PermuteOp, ConvertOp>(user))
        views.push_back({user->getResult(0), view.source(getSourceMap(user))});
      auto write = dyn_cast<WriteOp>(user);
      if (!write || !write.getTarget().getDefiningOp<AllocOp>())
        continue;
      // Of several readers, one that is asynchronous is the most particular.
      MmaOp product;
      for (Operation *reader : write.getTarget().getUsers())
        if (isa<MmaOp>(reader) && !(product && product.isAsync()))
          product = cast<MmaOp>(reader);
      if (product)
        handovers.push_back({view, write, product});
    }
  }
}

SharedType OperandLoad::seeAs(const View &view) const {
  return SharedType::get(type.getContext(), getTileType(view.tile),
                         type.getOffsets()(view.source));
}

/// wgmma needs the very layout that was chosen for it. Threads can read any,
/// but should not have to take it in pieces of less than a word.
bool OperandLoad::canUseStage(Handover handover) const {
  Value own = handover.write.getTarget();
  SharedType stage = seeAs(handover.view);
  MmaOp product = handover.product;
  if (stage == own.getType())
    return true;
  if (product.isAsync() || !getTarget(product).has(Feature::LoadMatrix))
    return false;
  unsigned elementBytes = tile::getElementBytes(stage.getTile());
  SharedAccess access = planSharedAccess(
      {getStepLayout(product, /*isLeft=*/product.getLhs() == own), true},
      stage.getOffsets(), elementBytes);
  return access.elements.getNumInputs() * elementBytes >= 4;
}

SmallVector<AllocOp> OperandLoad::getReplacedBuffers() const {
  SmallVector<AllocOp> buffers;
  for (Handover handover : handovers)
    if (canUseStage(handover))
      buffers.push_back(getAllocation(handover.write.getTarget()));
  return buffers;
}

bool OperandLoad::isReadBack() const {
  size_t uses = 0;
  for (const View &view : views)
    uses += view.tile.getNumUses();
  return !type || uses > views.size() - 1 + getReplacedBuffers().size();
}

bool OperandLoad::hasAsyncReader() const {
  return llvm::any_of(handovers, [&](Handover handover) {
    return handover.product.isAsync() && canUseStage(handover);
  });
}

void OperandLoad::moveToStages(Operation *start, unsigned stages) {
  ImplicitLocOpBuilder b(op.getLoc(), start);
  buffer = AllocOp::create(b, type, stages);
  Value unknown = arith::ConstantOp::create(b, b.getI32IntegerAttr(0));
  auto getStage = [&](const View &view) {
    return StageOp::create(b, seeAs(view), buffer, unknown).getResult();
  };
  for (Handover handover : handovers) {
    if (!canUseStage(handover))
      continue;
    AllocOp own = getAllocation(handover.write.getTarget());
    handover.write.erase();
    own.getResult().replaceUsesWithIf(
        buffer, [](OpOperand &use) { return isa<MmaWaitOp>(use.getOwner()); });
    b.setInsertionPoint(own);
    own.replaceAllUsesWith(getStage(handover.view));
    own.erase();
  }

  SmallVector<ReadOp> reads;
  for (View &view : llvm::reverse(views)) {
    Operation *maker = view.tile.getDefiningOp();
    auto convert = dyn_cast<ConvertOp>(maker);
    if (!view.tile.use_empty() &&
        (maker == op || (convert && convert.crossesThreads()))) {
      b.setInsertionPoint(maker);
      reads.push_back(ReadOp::create(b, view.tile.getType(), getStage(view)));
      view.tile.replaceAllUsesWith(reads.back());
    }
    if (view.tile.use_empty() && maker != op)
      maker->erase();
  }
  llvm::for_each(reads, sink);
  views.clear();
  handovers.clear();
}

void OperandLoad::moveToBuffer(unsigned sharedBy) {
  moveToStages(op, 1);
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value always = arith::ConstantOp::create(b, b.getBoolAttr(true));
  setWantedStages(buffer, op, isMain);
  if (means == Means::AsyncCopy) {
    wrapInCopy(op, buffer, always);
    return;
  }
  TMALoadOp::create(
      b, op.getArray(), op.getIndices(), buffer, always, op.countsElements(),
      findBox(op.getArray().getType(), type, sharedBy) ? sharedBy : 0);
  op.erase();
}

void OperandLoad::setStage(Value stage) {
  for (Operation *user : buffer->getUsers())
    if (auto view = dyn_cast<StageOp>(user))
      view.getIndexMutable().assign(stage);
}
