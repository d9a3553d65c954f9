#include "Lookahead.h"
#include "tilec/Dialect/TileGPU/Passes.h"
#include "tilec/Dialect/TileGPU/Pressure.h"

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
/// The two ends of a TMA pipeline within a loop's body.
struct Source {
  MBarrierWaitOp wait;
  TMAIssueOp issue;
};

/// An asynchronous product in a loop's body, whose operands in shared memory
/// can stay as they are into the next iteration.
struct Product {
  MmaOp mma;
  MmaWaitOp wait;
  SmallVector<Source, 2> sources;
  /// Whether an operand comes by cp.async, and so not before its iteration.
  bool readsCopies = false;
  /// Whether `wait` is for the previous iteration's `mma`.
  bool isDelayed = false;

  Operation *getStart() {
    SmallVector<Operation *> ops = {mma};
    for (Source source : sources)
      ops.push_back(source.wait);
    return findSpan(ops, mma->getBlock()).first;
  }
};

class Overlapper {
public:
  explicit Overlapper(scf::ForOp loop) : editor(loop), b(editor.b) {}
  void run();

private:
  std::optional<Product> findProduct(MmaOp mma);
  void delay(Product &product);
  void delay(TMAIssueOp issue);
  void advance(Product &product, Product &later);

  LoopEditor editor;
  ImplicitLocOpBuilder &b;
  DenseSet<Operation *> delayedIssues;
  unsigned freeRegisters = 0;
};
} // namespace

template <typename Op>
static Op findUser(Value value, Block *body) {
  for (Operation *user : value.getUsers())
    if (auto op = dyn_cast<Op>(user); op && op->getBlock() == body)
      return op;
  return {};
}

std::optional<Product> Overlapper::findProduct(MmaOp mma) {
  Block *body = mma->getBlock();
  Product product{mma, findUser<MmaWaitOp>(mma, body)};
  if (!product.wait || !mma->hasOneUse())
    return std::nullopt;
  for (Value operand : {mma.getLhs(), mma.getRhs()}) {
    if (isTile(operand) || editor.loop.isDefinedOutsideOfLoop(operand))
      continue;
    AllocOp buffer = getAllocation(operand);
    if (auto wait = findUser<WaitOp>(buffer, body);
        wait && wait.getKeepsPrevious()) {
      product.readsCopies = true;
      continue;
    }
    SmallVector<Operation *> accessors = getAccessors(buffer);
    Operation **load = llvm::find_if(accessors, [&](Operation *op) {
      return isa<TMALoadOp>(op) && op->getParentOp()->getBlock() == body;
    });
    // One stage must be refilled before the next iteration waits for it.
    if (load == accessors.end() || buffer.getStages() == 1)
      return std::nullopt;
    auto issue = cast<TMAIssueOp>((*load)->getParentOp());
    if (product.sources.empty() || product.sources[0].issue != issue)
      product.sources.push_back(
          {findUser<MBarrierWaitOp>(issue.getMbarriers(), body), issue});
  }
  return product;
}

/// Whether `carried` becomes the accumulator of `mma` and keeps its registers.
/// If it went anywhere else too, it might be copied there while in flight.
static bool staysInPlace(Value carried, MmaOp mma) {
  for (OpOperand &use : carried.getUses()) {
    Operation *user = use.getOwner();
    auto convert = dyn_cast<ConvertOp>(user);
    bool onlyReads = isa<WriteOp, tile::AccessOpInterface>(user) ||
                     (convert && convert.crossesThreads()) ||
                     (user->hasTrait<OpTrait::Elementwise>() &&
                      !isa<arith::SelectOp, arith::BitcastOp>(user));
    if (!onlyReads && &use != &mma.getAccMutable())
      return false;
  }
  llvm::SetVector<Value> sources;
  sources.insert(mma.getAcc());
  for (size_t i = 0; i < sources.size(); ++i)
    if (Operation *op = sources[i].getDefiningOp();
        op && op->hasTrait<OpTrait::Elementwise>())
      sources.insert_range(op->getOperands());
  return sources.contains(carried);
}

/// The stage is released, and refilled, at the same place an iteration later.
void Overlapper::delay(TMAIssueOp issue) {
  if (!delayedIssues.insert(issue).second)
    return;
  SmallVector<OpOperand *> uses;
  issue.walk([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands())
      if (&use == &issue.getEnabledMutable() ||
          use.get().getParentBlock() == issue->getBlock())
        uses.push_back(&use);
  });
  DenseMap<Value, Value> previous;
  for (OpOperand *use : uses) {
    Value &carried = previous[use->get()];
    if (!carried) {
      b.setInsertionPoint(editor.loop);
      carried = editor.carry(editor.getConstant(0, use->get().getType()))[0];
      editor.setNext(carried, use->get());
    }
    use->set(carried);
  }
}

/// A product that only goes round the loop is waited for in the next iteration,
/// just before its registers are touched; or, if they only pass to the same
/// product again, once that has started.
void Overlapper::delay(Product &product) {
  scf::ForOp loop = editor.loop;
  Block *body = loop.getBody();
  Value done = product.wait.getResult(0);
  if (!done.hasOneUse() || *done.user_begin() != body->getTerminator())
    return;
  unsigned position = done.use_begin()->getOperandNumber();
  Value carried = loop.getRegionIterArg(position);
  if (!staysInPlace(carried, product.mma))
    return;

  SmallVector<Operation *> touching(carried.getUsers());
  unsigned heldLonger = 0;
  if (Value lhs = findRegisterOrigin(product.mma.getLhs());
      isTile(lhs) && !loop.isDefinedOutsideOfLoop(lhs)) {
    heldLonger = countRegisters(product.mma.getLhs());
    if (!lhs.getDefiningOp() || heldLonger > freeRegisters)
      return;
    touching.push_back(lhs.getDefiningOp());
  }
  bool onlyAccumulates =
      touching.size() == 1 && product.mma.getAcc() == carried;
  touching.push_back(product.getStart());
  auto [first, last] = findSpan(touching, body);
  // The old value would need registers of its own, and be copied to them while
  // it is in flight.
  if (product.mma->isBeforeInBlock(last))
    return;
  freeRegisters -= heldLonger;

  MmaWaitOp old = product.wait;
  b.setInsertionPointAfter(loop);
  Value result = loop.getResult(position);
  auto final = MmaWaitOp::create(b, result, old.getBuffers());
  result.replaceAllUsesExcept(final.getResult(0), final);

  b.setInsertionPoint(onlyAccumulates ? old : first);
  product.wait = MmaWaitOp::create(b, onlyAccumulates ? Value() : carried,
                                   old.getBuffers());
  if (!onlyAccumulates)
    carried.replaceAllUsesExcept(product.wait.getResult(0), product.wait);
  done.replaceAllUsesWith(product.mma);
  old.erase();
  for (Source source : product.sources)
    delay(source.issue);
  product.isDelayed = true;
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
void Overlapper::advance(Product &product, Product &later) {
  if (product.isDelayed || product.readsCopies || !later.isDelayed ||
      product.sources.size() != 1)
    return;
  Source source = product.sources[0];
  for (TMALoadOp load : source.issue.getOps<TMALoadOp>())
    for (Operation *op : getAccessors(getAllocation(load.getTarget())))
      if (!isa<TMALoadOp>(op) && op != product.mma && op != product.wait)
        return;
  std::array<Operation *, 4> moved = {source.issue, product.wait, product.mma,
                                      source.wait};
  Lookahead lookahead(editor.loop);
  for (Operation *op : moved)
    if (op != product.wait && !lookahead.add(op).empty())
      return;

  Product old = product;
  auto end = [&](Iteration &iteration) {
    product.wait = MmaWaitOp::create(b, product.mma, old.wait.getBuffers());
    iteration.clone(source.issue);
    return product.wait.getResult(0);
  };
  b.setInsertionPoint(editor.loop);
  Value always = arith::ConstantOp::create(b, b.getBoolAttr(true));
  RankedTensorType type = old.mma.getType();
  auto guard = scf::IfOp::create(b, type, editor.isEntered(),
                                 /*withElseRegion=*/true);
  b.setInsertionPointToStart(guard.thenBlock());
  Iteration first(b, lookahead, editor.loop.getLowerBound(),
                  lookahead.getInitialState(), always);
  first.clone(source.wait);
  product.mma = cast<MmaOp>(first.clone(old.mma));
  scf::YieldOp::create(b, end(first));
  b.setInsertionPointToStart(guard.elseBlock());
  scf::YieldOp::create(
      b, arith::ConstantOp::create(b, type, b.getZeroAttr(type)).getResult());
  Value carried = editor.carry(guard.getResults())[0];

  // The waits for loads end basic blocks. That keeps ptxas from waiting for the
  // later product too early, and from preparing its operands too late.
  b.setInsertionPoint(
      later.wait->isBeforeInBlock(later.mma) ? later.wait : later.getStart());
  Value counter = editor.loop.getInductionVar(),
        remains = editor.isFollowedBy(1);
  SmallVector<Value> state =
      Iteration(b, lookahead, counter, lookahead.getState(), always)
          .getNextState();
  for (auto [next, now] : llvm::zip(state, lookahead.getState()))
    next = arith::SelectOp::create(b, remains, next, now);
  Iteration next(
      b, lookahead,
      arith::SelectOp::create(b, remains, editor.advance(counter, 1), counter),
      state, always);
  next.clone(source.wait);
  next.prepare(old.mma);
  b.setInsertionPoint(later.mma);
  product.mma = cast<MmaOp>(next.clone(old.mma));
  SmallVector<Operation *> ends = {later.mma};
  for (Source other : later.sources)
    ends.push_back(other.issue);
  b.setInsertionPointAfter(findSpan(ends, editor.loop.getBody()).second);
  editor.setNext(carried, end(next));

  old.wait.getResult(0).replaceAllUsesWith(carried);
  for (Operation *op : moved)
    op->erase();
}

/// Products end in the order in which they start.
static unsigned countLaterProducts(Product &product) {
  unsigned count = 0;
  for (MmaOp other : product.mma->getBlock()->getOps<MmaOp>()) {
    if (!other.isAsync())
      continue;
    bool follows = product.mma->isBeforeInBlock(other);
    bool precedes = other->isBeforeInBlock(product.wait);
    count += product.isDelayed ? follows + precedes : follows && precedes;
  }
  return count;
}

void Overlapper::run() {
  SmallVector<Product> products;
  unsigned all = 0;
  for (MmaOp mma : editor.loop.getOps<MmaOp>()) {
    ++all;
    if (std::optional<Product> product = findProduct(mma))
      products.push_back(*product);
  }
  if (products.empty())
    return;
  unsigned limit =
      countRegistersPerThread(editor.loop->getParentOfType<tile::KernelOp>());
  freeRegisters = limit - std::min(limit, estimateRegisters(editor.loop));
  for (Product &product : products)
    delay(product);
  if (all == 2 && products.size() == 2)
    advance(products[0], products[1]);
  for (Product &product : products)
    product.wait.setPending(countLaterProducts(product));
}

namespace {
struct OverlapProductsPass
    : tilegpu::impl::OverlapProductsBase<OverlapProductsPass> {
  void runOnOperation() override {
    if (!getTarget(getOperation()) || getOperation().getWarpRoles() ||
        !containsAny(getOperation(), llvm::IsaPred<MmaWaitOp>))
      return;
    getOperation().walk([](scf::ForOp loop) { Overlapper(loop).run(); });
    removeDeadCode(getOperation());
  }
};
} // namespace
