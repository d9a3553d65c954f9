#include "Tails.h"
#include "tilec/Dialect/TileCPU/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace tilec::tilecpu {
#define GEN_PASS_DEF_TRIMPADDING
#include "tilec/Dialect/TileCPU/Passes.h.inc"
} // namespace tilec::tilecpu

using namespace mlir;
using namespace tilec;
using namespace tilec::tilecpu;

/// To find the end of a sum this short costs more than the sum.
constexpr int64_t shortestSum = 32;

namespace {
/// For each axis of a tile, the position from which nothing depends on it.
using Need = SmallVector<Limit, 2>;

class Trimmer {
public:
  Trimmer(tile::KernelOp kernel, ArrayRef<Operation *> ops)
      : ops(ops), scalars(kernel), tails(ops, scalars) {}

  void run();

private:
  Need getNeed(Value tile) const;
  Need findNeed(OpOperand &use);
  Need findNeedOfFused(OpOperand &use);
  Need findNeedOfReduction(tile::ReduceOp op);
  Need findNeedOfScattered(OpOperand &use);
  Limit findDepth(ProductOp op);
  Limit findOnePast(const Limit &start, int64_t length);
  bool require(Value tile, Need need);
  void trim(OpOperand &use);
  void setLimit(OpOperand &use, const Limit &limit);

  ArrayRef<Operation *> ops;
  Scalars scalars;
  Tails tails;
  DenseMap<Value, Need> needs;
};
} // namespace

static Need needAll(Value tile) {
  return Need(getShape(tile).size(), Limit::whole());
}

Need Trimmer::getNeed(Value tile) const {
  auto found = needs.find(tile);
  return found == needs.end() ? Need(getShape(tile).size()) : found->second;
}

/// Takes in the first element of a tail, which stands for all of it.
Limit Trimmer::findOnePast(const Limit &start, int64_t length) {
  if (start.isWhole())
    return start;
  Value next = scalars.build<arith::AddIOp>(start.build(scalars, length),
                                            scalars.getConstant(1));
  return {scalars.build<arith::MinSIOp>(next, scalars.getConstant(length)),
          length};
}

/// Whether many equal elements are combined as easily as one.
static bool canRepeat(tile::ReduceOp op) {
  using namespace arith;
  Operation *combiner = getPlainCombiner(op);
  return isa_and_present<MaxNumFOp, MinNumFOp, MaximumFOp, MinimumFOp, MaxSIOp,
                         MinSIOp, MaxUIOp, MinUIOp, AndIOp, OrIOp>(combiner) ||
         (isa_and_present<AddFOp, AddIOp>(combiner) &&
          combiner->getResult(0).getType().getIntOrFloatBitWidth() >= 32);
}

Need Trimmer::findNeedOfReduction(tile::ReduceOp op) {
  Value source = op.getSources().front();
  Need need(getShape(source).size());
  for (Value result : op.getResults())
    for (auto [all, one] : llvm::zip_equal(need, getNeed(result)))
      all.join(one);
  for (int64_t axis : op.getAxes()) {
    int64_t length = getShape(source)[axis];
    need[axis] = canRepeat(op) && length > shortestSum
                     ? findOnePast(tails.get(source, axis).start, length)
                     : Limit::whole();
  }
  return need;
}

/// Zero times a number that no longer changes is zero or NaN every time, so one
/// such term does what all of them would.
Limit Trimmer::findDepth(ProductOp op) {
  Tail left = tails.get(op.getLhs(), 1), right = tails.get(op.getPacked(), 0);
  int64_t length = getShape(op.getLhs())[1];
  if (length <= shortestSum || (!left.isZero && !right.isZero))
    return Limit::whole();
  left.start.join(right.start);
  return left.isZero && right.isZero ? left.start
                                     : findOnePast(left.start, length);
}

/// Coordinates and masks are needed wherever a nest may come, since one that
/// was left uncomputed could name any address.
Need Trimmer::findNeedOfScattered(OpOperand &use) {
  auto op = cast<tile::AccessOpInterface>(use.getOwner());
  Need need = needAll(use.get());
  Value mask = op.getMaskOrNull();
  if (use.getOperandNumber() != 0 || !mask || !op->use_empty())
    return need;
  for (auto [axis, limit] : llvm::enumerate(need))
    if (Tail tail = tails.get(mask, axis); tail.isZero)
      limit = tail.start;
  return need;
}

Need Trimmer::findNeedOfFused(OpOperand &use) {
  Operation *op = use.getOwner();
  Value source = use.get(), result = op->getResult(0);
  if (auto gather = dyn_cast<tile::GatherOp>(op);
      gather && &use != &gather.getPaddingMutable())
    return needAll(source);

  // A product may search a table for its smallest entry.
  if (auto lookup = dyn_cast<LookupOp>(op);
      lookup && &use == &lookup.getTableMutable())
    return needAll(source);

  Need outer = getNeed(result), need;
  BitMap map = getResultBits(op, source);
  for (BitRange bits : getAxisBits(source)) {
    std::optional<AxisMatch> match = matchAxis(bits, map, result);
    need.push_back(match ? outer[match->axis].rescale(scalars, match->resultLow,
                                                      match->sourceLow,
                                                      bits.getLength())
                         : Limit::whole());
  }
  if (isa<arith::SelectOp>(op) && use.getOperandNumber() == 1)
    for (auto [axis, limit] : llvm::enumerate(need))
      if (Tail mask = tails.get(op->getOperand(0), axis);
          mask.isZero && limit.isWhole())
        limit = mask.start;
  return need;
}

Need Trimmer::findNeed(OpOperand &use) {
  Operation *op = use.getOwner();
  Need need(getShape(use.get()).size());
  if (auto store = dyn_cast<tile::StoreOp>(op)) {
    for (auto [axis, limit] : llvm::enumerate(need))
      limit = tails.findEnd(store, axis);
    return need;
  }
  if (auto product = dyn_cast<ProductOp>(op)) {
    need = getNeed(product);
    if (&use == &product.getAccMutable())
      return need;
    unsigned step = llvm::Log2_32(ProductOp::depthStep);
    int64_t depth = getShape(product.getLhs())[1];
    need[&use == &product.getLhsMutable()] =
        depth <= ProductOp::depthStep
            ? Limit::whole()
            : findDepth(product).rescale(scalars, step, step, depth);
    return need;
  }
  if (auto reduction = dyn_cast<tile::ReduceOp>(op))
    return findNeedOfReduction(reduction);
  if (isa<tile::ScatterOp, tile::AtomicOp>(op))
    return findNeedOfScattered(use);
  if (isa<BufferOp, PackOp>(op))
    return getNeed(op->getResult(0));
  if (op->getNumResults() == 1 && getFusedOp(op->getResult(0)))
    return findNeedOfFused(use);

  auto scan = dyn_cast<tile::ScanOp>(op);
  SmallVector<Value, 2> successors =
      scan ? SmallVector<Value, 2>(op->getResults()) : tile::getSuccessors(use);
  if (successors.empty())
    return needAll(use.get());
  for (Value successor : successors)
    for (auto [all, one] : llvm::zip_equal(need, getNeed(successor)))
      all.join(one);
  if (scan)
    need[scan.getAxis()] = Limit::whole();
  return need;
}

/// A limit counts only if it is known before the tile is. One that a loop
/// computes thus says nothing of what the loop carries.
bool Trimmer::require(Value tile, Need need) {
  Operation *op = tile.getDefiningOp();
  if (!op)
    op = tile.getParentBlock()->getParentOp();
  Need &known = needs.try_emplace(tile, need.size()).first->second;
  bool changed = false;
  for (auto [all, one] : llvm::zip_equal(known, need))
    changed |= all.join(one.isAvailable(scalars, op) ? one : Limit::whole());
  return changed;
}

void Trimmer::trim(OpOperand &use) {
  Need need = findNeed(use);
  if (llvm::all_of(need, std::mem_fn(&Limit::isWhole)))
    return;
  SmallVector<Value> limits;
  for (auto [limit, length] : llvm::zip_equal(need, getShape(use.get())))
    limits.push_back(limit.build(scalars, length));
  ImplicitLocOpBuilder b(use.getOwner()->getLoc(), use.getOwner());
  use.set(TrimOp::create(b, use.get(), limits));
}

void Trimmer::setLimit(OpOperand &use, const Limit &limit) {
  if (limit.isWhole())
    return;
  Operation *length = use.get().getDefiningOp();
  use.set(limit.build(scalars, /*length=*/0));
  if (length && isOpTriviallyDead(length))
    length->erase();
}

void Trimmer::run() {
  // Only the arguments of a loop are met before all that use them.
  for (bool isSettled = false; !isSettled;) {
    isSettled = true;
    for (Operation *op : llvm::reverse(ops))
      for (OpOperand &use : op->getOpOperands())
        if (isTile(use.get()) && require(use.get(), findNeed(use)) &&
            isa<BlockArgument>(use.get()))
          isSettled = false;
  }

  for (Operation *op : llvm::reverse(ops)) {
    if (auto product = dyn_cast<ProductOp>(op)) {
      Need need = getNeed(product);
      setLimit(product.getRowsMutable(), need[0]);
      setLimit(product.getColumnsMutable(), need[1]);
      setLimit(product.getDepthMutable(), findDepth(product));
      trim(product.getAccMutable());
    } else if (isa<BufferOp, PackOp, tile::ReduceOp, tile::ScanOp,
                   tile::ScatterOp, tile::AtomicOp>(op) ||
               isa<scf::SCFDialect>(op->getDialect())) {
      for (OpOperand &use : op->getOpOperands())
        if (isTile(use.get()))
          trim(use);
    }
  }
}

namespace {
struct TrimPaddingPass : tilecpu::impl::TrimPaddingBase<TrimPaddingPass> {
  void runOnOperation() override {
    SmallVector<Operation *> ops;
    getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (llvm::any_of(op->getOperands(), isTile) ||
          llvm::any_of(op->getResults(), isTile))
        ops.push_back(op);
    });
    Trimmer(getOperation(), ops).run();
  }
};
} // namespace
