#include "tilec/Dialect/TileGPU/LoopEditor.h"
#include "tilec/Dialect/Tile/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;
using arith::CmpIPredicate;

/// A loop over the same range with the body of `loop`, which is left empty.
static scf::ForOp moveBody(scf::ForOp loop, ValueRange initial) {
  OpBuilder builder(loop);
  auto moved =
      scf::ForOp::create(builder, loop.getLoc(), loop.getLowerBound(),
                         loop.getUpperBound(), loop.getStep(), initial);
  moved.getRegion().takeBody(loop.getRegion());
  moved->setDiscardableAttrs(loop->getDiscardableAttrDictionary());
  return moved;
}

Value LoopEditor::getConstant(int64_t value, Type type) {
  return tile::getConstant(b, value, type ? type : b.getI32Type());
}

Value LoopEditor::advance(Value counter, Value iterations) {
  return b.createOrFold<arith::AddIOp>(
      counter, b.createOrFold<arith::MulIOp>(iterations, loop.getStep()));
}

Value LoopEditor::advance(Value counter, int iterations) {
  return advance(counter, getConstant(iterations, counter.getType()));
}

Value LoopEditor::countTrips() {
  if (trips)
    return trips;
  OpBuilder::InsertionGuard guard(b);
  Operation *next = &*b.getInsertionPoint();
  b.setInsertionPoint(loop->getBlock()->findAncestorOpInBlock(*next));
  Value first = loop.getLowerBound();
  Value end = b.createOrFold<arith::MaxSIOp>(loop.getUpperBound(), first);
  return trips = b.createOrFold<arith::CeilDivUIOp>(
             b.createOrFold<arith::SubIOp>(end, first), loop.getStep());
}

Value LoopEditor::reaches(Value number) {
  return b.createOrFold<arith::CmpIOp>(CmpIPredicate::ult, number,
                                       countTrips());
}

Value LoopEditor::isEntered() {
  return b.createOrFold<arith::CmpIOp>(CmpIPredicate::slt, loop.getLowerBound(),
                                       loop.getUpperBound());
}

Value LoopEditor::isFollowedBy(unsigned count) {
  Type type = loop.getStep().getType();
  if (count == 1)
    return arith::CmpIOp::create(
        b, CmpIPredicate::ugt,
        b.createOrFold<arith::SubIOp>(loop.getUpperBound(),
                                      loop.getInductionVar()),
        loop.getStep());
  if (APInt step; matchPattern(loop.getStep(), m_ConstantInt(&step)) &&
                  step.countl_zero() > llvm::Log2_32_Ceil(count))
    return arith::CmpIOp::create(
        b, CmpIPredicate::ugt,
        b.createOrFold<arith::SubIOp>(loop.getUpperBound(),
                                      loop.getInductionVar()),
        getConstant(step.getSExtValue() * count, type));

  if (!remaining) {
    remaining = carry(countTrips())[0];
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(loop.getBody()->getTerminator());
    setNext(
        remaining,
        arith::SubIOp::create(b, remaining, getConstant(1, type)).getResult());
  }
  return arith::CmpIOp::create(b, CmpIPredicate::ugt, remaining,
                               getConstant(count, type));
}

LoopEditor::Position LoopEditor::getPosition(unsigned stages) {
  if (Position known = positions.lookup(stages); known.stage)
    return known;
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(loop);
  Value zero = getConstant(0), one = getConstant(1),
        count = getConstant(stages);
  if (stages == 1) {
    Value parity = carry(zero)[0];
    b.setInsertionPoint(loop.getBody()->getTerminator());
    setNext(parity, arith::XOrIOp::create(b, parity, one).getResult());
    return positions[stages] = {zero, parity};
  }

  SmallVector<Value> carried = carry({zero, zero});
  b.setInsertionPoint(loop.getBody()->getTerminator());
  Value next = arith::AddIOp::create(b, carried[0], one);
  Value wraps = arith::CmpIOp::create(b, CmpIPredicate::eq, next, count);
  Value stage = arith::SelectOp::create(b, wraps, zero, next);
  Value parity = arith::XOrIOp::create(
      b, carried[1], arith::ExtUIOp::create(b, b.getI32Type(), wraps));
  setNext(carried, {stage, parity});
  return positions[stages] = {carried[0], carried[1]};
}

SmallVector<Value> LoopEditor::carry(ValueRange initial) {
  if (initial.empty())
    return {};
  SmallVector<Value> all(loop.getInitArgs()), added;
  llvm::append_range(all, initial);
  bool wasBefore = b.getInsertionBlock() == loop->getBlock() &&
                   b.getInsertionPoint() == loop->getIterator();
  scf::ForOp old = std::exchange(loop, moveBody(loop, all));
  old.replaceAllUsesWith(loop.getResults().take_front(old.getNumResults()));
  old.erase();
  if (wasBefore)
    b.setInsertionPoint(loop);

  Block *body = loop.getBody();
  for (Value value : initial)
    added.push_back(body->addArgument(value.getType(), value.getLoc()));
  cast<scf::YieldOp>(body->getTerminator()).getResultsMutable().append(added);
  return added;
}

void LoopEditor::setNext(ValueRange carried, ValueRange next) {
  for (auto [argument, value] : llvm::zip_equal(carried, next))
    loop.getTiedLoopYieldedValue(cast<BlockArgument>(argument))->set(value);
}

/// A branch on the same condition with the regions of `branch`, and the results
/// that those now yield.
static scf::IfOp moveBranches(scf::IfOp branch) {
  OpBuilder builder(branch);
  auto moved = scf::IfOp::create(builder, branch.getLoc(),
                                 branch.thenYield().getOperandTypes(),
                                 branch.getCondition());
  moved.getThenRegion().takeBody(branch.getThenRegion());
  moved.getElseRegion().takeBody(branch.getElseRegion());
  return moved;
}

Value tilegpu::addResult(scf::IfOp branch, Value whenTrue, Value whenFalse) {
  OpBuilder builder(branch);
  scf::IfOp::ensureTerminator(branch.getElseRegion(), builder, branch.getLoc());
  branch.thenYield().getResultsMutable().append(whenTrue);
  branch.elseYield().getResultsMutable().append(whenFalse);
  scf::IfOp moved = moveBranches(branch);
  branch.replaceAllUsesWith(moved.getResults().drop_back());
  branch.erase();
  return moved.getResults().back();
}

static bool removeDeadResults(scf::IfOp branch) {
  BitVector dead;
  SmallVector<Value> kept;
  for (Value result : branch.getResults()) {
    dead.push_back(result.use_empty());
    if (!result.use_empty())
      kept.push_back(result);
  }
  if (dead.none())
    return false;
  branch.thenYield()->eraseOperands(dead);
  branch.elseYield()->eraseOperands(dead);
  scf::IfOp moved = moveBranches(branch);
  for (auto [old, result] : llvm::zip(kept, moved.getResults()))
    old.replaceAllUsesWith(result);
  branch.erase();
  return true;
}

/// The carried values of `loop` on which nothing but each other depends.
static BitVector findDeadCarries(scf::ForOp loop) {
  BitVector dead(loop.getNumResults(), true);
  llvm::SetVector<Value> needed;
  auto needAllOf = [&](Operation *op) {
    needed.insert_range(op->getOperands());
    getUsedValuesDefinedAbove(op->getRegions(), needed);
  };
  auto keep = [&](unsigned position) {
    dead.reset(position);
    needed.insert(loop.getYieldedValues()[position]);
  };
  for (OpResult result : loop.getResults())
    if (!result.use_empty())
      keep(result.getResultNumber());
  if (dead.none())
    return dead;
  for (Operation &op : loop.getBody()->without_terminator())
    if (!wouldOpBeTriviallyDead(&op))
      needAllOf(&op);
  for (size_t i = 0; i < needed.size(); ++i) {
    Value value = needed[i];
    if (value.getParentBlock() != loop.getBody())
      continue;
    if (Operation *op = value.getDefiningOp())
      needAllOf(op);
    else if (value != loop.getInductionVar())
      keep(cast<BlockArgument>(value).getArgNumber() - 1);
  }
  return dead;
}

static bool removeDeadCarries(scf::ForOp loop) {
  BitVector dead = findDeadCarries(loop);
  if (dead.none())
    return false;
  SmallVector<Value> initial, results;
  for (auto [position, value] : llvm::enumerate(loop.getInitArgs())) {
    if (dead[position]) {
      loop.getRegionIterArg(position).replaceAllUsesWith(value);
      continue;
    }
    initial.push_back(value);
    results.push_back(loop.getResult(position));
  }
  loop.getBody()->getTerminator()->eraseOperands(dead);
  for (unsigned position = dead.size(); position-- > 0;)
    if (dead[position])
      loop.getBody()->eraseArgument(position + 1);
  scf::ForOp smaller = moveBody(loop, initial);
  for (auto [old, result] : llvm::zip(results, smaller.getResults()))
    old.replaceAllUsesWith(result);
  loop.erase();
  return true;
}

void tilec::tilegpu::removeDeadCode(Operation *root) {
  IRRewriter rewriter(root->getContext());
  for (bool changed = true; changed;) {
    (void)runRegionDCE(rewriter, root->getRegions());
    changed = false;
    root->walk([&](Operation *op) {
      if (auto loop = dyn_cast<scf::ForOp>(op))
        changed |= removeDeadCarries(loop);
      else if (auto branch = dyn_cast<scf::IfOp>(op))
        changed |= removeDeadResults(branch);
    });
  }
}
