#include "LoopEditor.h"
#include "tilec/Dialect/TileGPU/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Transforms/RegionUtils.h"

namespace tilec::tilegpu {
#define GEN_PASS_DEF_OVERLAPPRODUCTS
#include "tilec/Dialect/TileGPU/Passes.h.inc"
} // namespace tilec::tilegpu

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

namespace {
/// An asynchronous product in a loop, whose operands in shared memory stay as
/// they are until it releases them.
struct Product {
  /// Null, as is `fill`, if all of those operands come from before the loop.
  AwaitOp await;
  MmaOp mma;
  FinishOp finish;
  FillOp fill;
  /// Whether `finish` is for the previous iteration's `mma`.
  bool isDelayed = false;

  Operation *getStart() { return await ? await : mma.getOperation(); }
};
} // namespace

static std::optional<Product> findProduct(MmaOp mma, scf::ForOp loop) {
  if (!mma.isAsync() || !mma->hasOneUse())
    return std::nullopt;
  Product product{dyn_cast_if_present<AwaitOp>(mma->getPrevNode()), mma,
                  dyn_cast<FinishOp>(mma->getNextNode())};
  if (!product.finish)
    return std::nullopt;
  for (FillOp fill : loop.getOps<FillOp>())
    if (product.await && fill.getSignals() == product.await.getSignals())
      product.fill = fill;
  auto isSteady = [&](Value operand) {
    if (!isa<SharedType>(operand.getType()) ||
        loop.isDefinedOutsideOfLoop(operand))
      return true;
    return product.fill &&
           llvm::any_of(product.fill.getOps<CopyBulkOp>(), [&](CopyBulkOp op) {
             return getAllocation(op.getTarget()) == getAllocation(operand);
           });
  };
  if (!isSteady(mma.getLhs()) || !isSteady(mma.getRhs()))
    return std::nullopt;
  return product;
}

/// What puts `tile` in its registers: the value behind any renaming of them.
static Value findOrigin(Value tile) {
  while (isa_and_present<ConvertOp, SliceOp, tile::ReshapeOp, tile::PermuteOp,
                         tile::BroadcastOp, arith::BitcastOp>(
      tile.getDefiningOp()))
    tile = tile.getDefiningOp()->getOperand(0);
  return tile;
}

/// A product that only goes round the loop finishes in the next iteration, just
/// before its registers are touched; or, if they only pass to the same product
/// again, once that has started.
static void delay(Product &product, LoopEditor &editor) {
  scf::ForOp loop = editor.loop;
  Block *body = loop.getBody();
  Value done = product.finish.getResult(0);
  if (!done.hasOneUse() || *done.user_begin() != body->getTerminator())
    return;
  unsigned position = done.use_begin()->getOperandNumber();
  Value carried = loop.getRegionIterArg(position);

  SmallVector<Operation *> touching(carried.getUsers());
  if (Value lhs = findOrigin(product.mma.getLhs());
      !isa<SharedType>(lhs.getType()) && !loop.isDefinedOutsideOfLoop(lhs)) {
    if (!lhs.getDefiningOp())
      return;
    touching.push_back(lhs.getDefiningOp());
  }
  bool onlyAccumulates =
      touching.size() == 1 && product.mma.getAcc() == carried;
  Operation *first = product.getStart();
  for (Operation *op : touching) {
    op = body->findAncestorOpInBlock(*op);
    // The old value would need registers of its own, and be copied to them
    // while it is in flight.
    if (product.mma->isBeforeInBlock(op))
      return;
    if (op->isBeforeInBlock(first))
      first = op;
  }

  ImplicitLocOpBuilder &b = editor.b;
  FinishOp old = product.finish;
  b.setInsertionPointAfter(loop);
  Value result = loop.getResult(position);
  auto last = FinishOp::create(b, result, old.getBuffers());
  result.replaceAllUsesExcept(last.getResult(0), last);

  b.setInsertionPoint(onlyAccumulates ? old : first);
  product.finish = FinishOp::create(b, onlyAccumulates ? Value() : carried,
                                    old.getBuffers());
  if (!onlyAccumulates)
    carried.replaceAllUsesExcept(product.finish.getResult(0), product.finish);
  if (FillOp fill = product.fill) {
    // Not until the tensor cores have work again.
    b.setInsertionPoint(fill);
    Value counter = loop.getInductionVar();
    Value hasPrevious = arith::CmpIOp::create(b, arith::CmpIPredicate::ne,
                                              counter, loop.getLowerBound());
    product.fill = editor.cloneAt(fill, editor.advance(counter, -1));
    b.setInsertionPoint(product.fill);
    product.fill.getEnabledMutable().assign(
        arith::AndIOp::create(b, product.fill.getEnabled(), hasPrevious));
    fill.erase();
  }
  done.replaceAllUsesWith(product.mma);
  old.erase();
  product.isDelayed = true;
}

static unsigned countRegisters(Value tile) {
  if (isa<SharedType>(tile.getType()))
    return 0;
  return getLayout(tile).registers.getNumInputs() *
         tile::getElementBytes(tile.getType()) / 4;
}

static bool canAdvance(Product &product, Product &later, LoopEditor &editor) {
  unsigned registers = spareRegisters;
  for (MmaOp mma : {product.mma, later.mma})
    registers += countRegisters(mma) + countRegisters(mma.getLhs());
  auto kernel = editor.loop->getParentOfType<tile::KernelOp>();
  return product.await && !product.isDelayed && later.isDelayed &&
         succeeded(editor.findProducers(product.mma)) &&
         registers <= countRegistersPerThread(kernel);
}

/// Starts a product that depends on no earlier iteration one iteration early,
/// ahead of the delayed one. That then runs beside all the work in between:
///
///     for i:                      s = first(0)
///       s = first(i)              for i:
///       p = f(s)          ->        p = f(s), while second(i - 1) runs
///       second(i, p)                s = first(i + 1); second(i, p)
///
/// The last iteration repeats `first(i)`, which is harmless and needs no
/// branch.
static void advance(Product &product, Product &later, LoopEditor &editor) {
  ImplicitLocOpBuilder &b = editor.b;
  Product old = product;
  auto end = [&](Value counter) {
    product.finish = FinishOp::create(b, product.mma, old.finish.getBuffers());
    product.fill = editor.cloneAt(old.fill, counter);
    return product.finish.getResult(0);
  };

  b.setInsertionPoint(editor.loop);
  Value first = editor.loop.getLowerBound();
  auto guard = scf::IfOp::create(b, old.mma.getType(), editor.isInRange(first),
                                 /*withElseRegion=*/true);
  b.setInsertionPointToStart(guard.thenBlock());
  editor.cloneAt(old.await, first);
  product.mma = editor.cloneAt(old.mma, first);
  scf::YieldOp::create(b, end(first));
  b.setInsertionPointToStart(guard.elseBlock());
  RankedTensorType type = old.mma.getType();
  scf::YieldOp::create(
      b, arith::ConstantOp::create(b, type, b.getZeroAttr(type)).getResult());
  BlockArgument carried = editor.carry(guard.getResults())[0];

  // The waits for copies end basic blocks. That keeps ptxas from waiting for
  // the later product too early, and from preparing its operands too late.
  b.setInsertionPoint(later.finish->isBeforeInBlock(later.mma)
                          ? later.finish
                          : later.getStart());
  Value counter = editor.loop.getInductionVar();
  Value remains = arith::CmpIOp::create(
      b, arith::CmpIPredicate::ugt,
      arith::SubIOp::create(b, editor.loop.getUpperBound(), counter),
      editor.loop.getStep());
  Value following = editor.advance(counter, 1);
  Value next = arith::SelectOp::create(b, remains, following, counter);
  product.await = editor.cloneAt(old.await, next);
  b.setInsertionPoint(later.mma);
  product.mma = editor.cloneAt(old.mma, next);
  b.setInsertionPointAfter(later.fill ? later.fill : later.mma.getOperation());
  editor.setNext(carried, end(following));

  old.finish.getResult(0).replaceAllUsesWith(carried);
  for (Operation *op :
       std::array<Operation *, 4>{old.fill, old.finish, old.mma, old.await})
    op->erase();
}

/// Products finish in the order in which they start.
static unsigned countLaterProducts(Product &product) {
  unsigned count = 0;
  for (MmaOp other : product.mma->getBlock()->getOps<MmaOp>()) {
    if (!other.isAsync())
      continue;
    bool follows = product.mma->isBeforeInBlock(other);
    bool precedes = other->isBeforeInBlock(product.finish);
    count += product.isDelayed ? follows + precedes : follows && precedes;
  }
  return count;
}

static void overlap(scf::ForOp loop) {
  SmallVector<Product> products;
  for (MmaOp mma : loop.getOps<MmaOp>())
    if (std::optional<Product> product = findProduct(mma, loop))
      products.push_back(*product);
  LoopEditor editor(loop);
  for (Product &product : products)
    delay(product, editor);
  if (products.size() == 2 && canAdvance(products[0], products[1], editor))
    advance(products[0], products[1], editor);
  for (Product &product : products)
    product.finish.setPending(countLaterProducts(product));
}

namespace {
struct OverlapProductsPass
    : tilegpu::impl::OverlapProductsBase<OverlapProductsPass> {
  void runOnOperation() override {
    bool hasAsync = getOperation()
                        .walk([](FinishOp) { return WalkResult::interrupt(); })
                        .wasInterrupted();
    if (!hasAsync)
      return;
    getOperation().walk(overlap);
    IRRewriter rewriter(&getContext());
    (void)runRegionDCE(rewriter, getOperation()->getRegions());
  }
};
} // namespace
