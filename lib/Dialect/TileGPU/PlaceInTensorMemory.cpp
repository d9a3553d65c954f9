#include "tilec/Dialect/TileGPU/LoopEditor.h"
#include "tilec/Dialect/TileGPU/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include "mlir/IR/Matchers.h"

namespace tilec::tilegpu {
#define GEN_PASS_DEF_PLACEINTENSORMEMORY
#include "tilec/Dialect/TileGPU/Passes.h.inc"
} // namespace tilec::tilegpu

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

static void moveToBuffers(MmaOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  RegisterLayout threads = getLayout(op);
  BlockShape block{threads.lanes.size(), threads.warps.size()};
  auto place = [&](Value tile, const TensorLayout &layout) -> Value {
    Value buffer = AllocOp::create(
        b, b.getType<SharedType>(getTileType(tile), layout.offsets,
                                 /*inTensorMemory=*/true));
    WriteOp::create(b, tile, buffer);
    return buffer;
  };
  auto placeRows = [&](Value tile) {
    RankedTensorType type = getTileType(tile);
    return place(tile,
                 *TensorLayout::ofRows(type.getDimSize(0), type.getDimSize(1),
                                       tile::getElementBytes(type), block));
  };

  // The operand first, which leaves its registers to the sums.
  Value lhs = isTile(op.getLhs()) ? placeRows(op.getLhs()) : op.getLhs();
  SmallVector<Value> scales;
  for (auto [side, tile] : llvm::enumerate(op.getScales())) {
    ArrayRef<int64_t> shape = getTileType(tile).getShape();
    scales.push_back(
        place(tile, TensorLayout::ofScales(shape[side], shape[1 - side],
                                           side == 0, block)));
  }
  Value acc = placeRows(op.getAcc());
  TensorMmaOp::create(b, lhs, op.getRhs(), acc,
                      getConstant(b, 1, b.getI1Type()), scales,
                      op.getInstructionAttr());
  op.replaceAllUsesWith(ReadOp::create(b, op.getType(), acc).getResult());
  op.erase();
}

static bool isSum(Value buffer) {
  return isInTensorMemory(buffer) &&
         llvm::any_of(buffer.getUses(), [](OpOperand &use) {
           auto product = dyn_cast<TensorMmaOp>(use.getOwner());
           return product && &use == &product.getAccMutable();
         });
}

/// The buffer of sums whose life, all within `block`, ends by giving `tile`.
static AllocOp findSource(Value tile, Block *block) {
  auto read = tile.getDefiningOp<ReadOp>();
  if (!read || !isSum(read.getSource()))
    return {};
  AllocOp buffer = getAllocation(read.getSource());
  return buffer->getBlock() == block &&
                 findSpan(getAccessors(buffer), block).second == read
             ? buffer
             : AllocOp();
}

/// Sums that go straight on into another product stay in their buffer.
static void joinChains(Block &block) {
  for (WriteOp write : block.getOps<WriteOp>()) {
    AllocOp from = findSource(write.getValue(), &block),
            to = getAllocation(write.getTarget());
    if (from && isSum(to) && to->getBlock() == &block &&
        findSpan(getAccessors(to), &block).first == write)
      to.replaceAllUsesWith(from.getResult());
  }
}

static void keepRoundLoop(scf::ForOp loop) {
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  for (auto [initial, carried, next, result] :
       llvm::zip(loop.getInitArgs(), loop.getRegionIterArgs(),
                 loop.getYieldedValues(), loop.getResults())) {
    AllocOp buffer = findSource(next, loop.getBody());
    if (!buffer)
      continue;
    buffer->moveBefore(loop);
    b.setInsertionPoint(loop);
    WriteOp::create(b, initial, buffer);
    b.setInsertionPointToStart(loop.getBody());
    carried.replaceAllUsesWith(ReadOp::create(b, carried.getType(), buffer));
    b.setInsertionPointAfter(loop);
    result.replaceAllUsesWith(ReadOp::create(b, result.getType(), buffer));
  }
}

static void keepThroughBranch(scf::IfOp branch) {
  ImplicitLocOpBuilder b(branch.getLoc(), branch);
  for (OpResult result : branch.getResults()) {
    AllocOp buffer;
    SmallVector<scf::YieldOp, 2> others;
    for (scf::YieldOp yield : {branch.thenYield(), branch.elseYield()}) {
      AllocOp own = findSource(yield.getOperand(result.getResultNumber()),
                               yield->getBlock());
      if (!own) {
        others.push_back(yield);
      } else if (buffer) {
        own.replaceAllUsesWith(buffer.getResult());
      } else {
        buffer = own;
        buffer->moveBefore(branch);
      }
    }
    if (!buffer)
      continue;
    for (scf::YieldOp yield : others) {
      b.setInsertionPoint(yield);
      WriteOp::create(b, yield.getOperand(result.getResultNumber()), buffer);
    }
    b.setInsertionPointAfter(branch);
    result.replaceAllUsesWith(ReadOp::create(b, result.getType(), buffer));
  }
}

/// Whether the buffer still holds what `write` has read from it.
static bool changesNothing(WriteOp write) {
  auto read = write.getValue().getDefiningOp<ReadOp>();
  if (!read || read.getSource() != write.getTarget())
    return false;
  SmallVector<Operation *> writers =
      llvm::filter_to_vector(write.getTarget().getUsers(), [&](Operation *op) {
        return op != write && !isa<ReadOp>(op);
      });
  for (Operation *op = write; op != read;) {
    bool leavesBlock = !op->getPrevNode();
    op = leavesBlock ? op->getParentOp() : op->getPrevNode();
    if ((!leavesBlock || !isa<scf::IfOp>(op)) &&
        llvm::any_of(writers,
                     [&](Operation *writer) { return op->isAncestor(writer); }))
      return false;
  }
  return true;
}

/// Has the products in `op` add to `buffer` only if one has run before, as
/// `hasSums` says at the start. Returns the same for the end.
static Value threadFlag(Operation *op, Value buffer, Value hasSums) {
  if (llvm::none_of(buffer.getUsers(),
                    [&](Operation *user) { return op->isAncestor(user); }))
    return hasSums;
  auto through = [&](Block *block, Value flag) {
    if (block)
      for (Operation &inner : llvm::make_early_inc_range(*block))
        flag = threadFlag(&inner, buffer, flag);
    return flag;
  };
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    Value whenTrue = through(branch.thenBlock(), hasSums);
    return addResult(branch, whenTrue, through(branch.elseBlock(), hasSums));
  }
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    LoopEditor editor(loop);
    Value carried = editor.carry(hasSums)[0];
    editor.setNext(carried, through(editor.loop.getBody(), carried));
    return editor.loop.getResults().back();
  }
  cast<TensorMmaOp>(op).getAddsMutable().assign(hasSums);
  ImplicitLocOpBuilder b(op->getLoc(), op);
  return getConstant(b, 1, b.getI1Type());
}

/// What would see the zeros of `write` or sums that start from them, up to the
/// first product that is sure to run. Nothing if a flag cannot stand for them.
static std::optional<SmallVector<Operation *>> findFollowers(WriteOp write) {
  Value buffer = write.getTarget();
  SmallVector<Operation *> followers;
  for (Operation *op = write->getNextNode(); op; op = op->getNextNode()) {
    for (Operation *user : buffer.getUsers()) {
      if (!op->isAncestor(user))
        continue;
      if (user == op && isa<WriteOp>(op))
        return followers;
      if (auto around = user->getParentOfType<scf::WhileOp>();
          user != op &&
          (!isa<TensorMmaOp>(user) || (around && op->isAncestor(around))))
        return std::nullopt;
      if (!llvm::is_contained(followers, op))
        followers.push_back(op);
      if (isa<TensorMmaOp>(op))
        return followers;
    }
  }
  return buffer.getParentBlock() == write->getBlock() ? std::optional(followers)
                                                      : std::nullopt;
}

static void skipZeros(WriteOp write) {
  Value zeros = write.getValue(), buffer = write.getTarget();
  if (!isSum(buffer) ||
      !(matchPattern(zeros, m_Zero()) || matchPattern(zeros, m_PosZeroFloat())))
    return;
  std::optional<SmallVector<Operation *>> followers = findFollowers(write);
  if (!followers)
    return;
  ImplicitLocOpBuilder b(write.getLoc(), write);
  Value hasSums = getConstant(b, 0, b.getI1Type());
  write.erase();
  for (Operation *op : *followers) {
    if (!isa<ReadOp>(op)) {
      hasSums = threadFlag(op, buffer, hasSums);
      continue;
    }
    b.setInsertionPoint(op);
    auto branch =
        scf::IfOp::create(b, zeros.getType(), hasSums, /*withElseRegion=*/true);
    op->replaceAllUsesWith(branch);
    op->moveBefore(branch.thenBlock(), branch.thenBlock()->end());
    for (auto [block, tile] :
         {std::pair(branch.thenBlock(), Value(op->getResult(0))),
          {branch.elseBlock(), zeros}}) {
      b.setInsertionPointToEnd(block);
      scf::YieldOp::create(b, tile);
    }
  }
}

template <typename Op>
static SmallVector<Op> findAccesses(tile::KernelOp kernel) {
  SmallVector<Op> found;
  kernel.walk([&](Op op) {
    if (llvm::any_of(op->getOperands(), isInTensorMemory))
      found.push_back(op);
  });
  return found;
}

void tilegpu::placeInTensorMemory(tile::KernelOp kernel) {
  bool hasAny = false;
  kernel.walk([&](MmaOp op) {
    hasAny |= op.isInTensorMemory();
    if (op.isInTensorMemory())
      moveToBuffers(op);
  });
  if (!hasAny)
    return;

  kernel.walk([](Operation *op) {
    for (Region &region : op->getRegions())
      llvm::for_each(region, joinChains);
    if (auto loop = dyn_cast<scf::ForOp>(op))
      keepRoundLoop(loop);
    else if (auto branch = dyn_cast<scf::IfOp>(op))
      keepThroughBranch(branch);
  });
  for (WriteOp write : findAccesses<WriteOp>(kernel))
    if (changesNothing(write))
      write.erase();
  removeDeadCode(kernel);
  llvm::for_each(findAccesses<WriteOp>(kernel), skipZeros);
  llvm::for_each(llvm::reverse(findAccesses<ReadOp>(kernel)), sink);
  removeDeadCode(kernel);
}

namespace {

struct PlaceInTensorMemoryPass
    : tilegpu::impl::PlaceInTensorMemoryBase<PlaceInTensorMemoryPass> {
  void runOnOperation() override { placeInTensorMemory(getOperation()); }
};

} // namespace
