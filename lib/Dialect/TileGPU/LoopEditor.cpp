#include "LoopEditor.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

bool tilegpu::isInvariantLoad(Operation *op, scf::ForOp loop) {
  Value array = tile::getReadArray(op);
  return array && !tile::mayBeWritten(array, loop);
}

bool tilegpu::checksBounds(Operation *load) {
  auto gather = dyn_cast<tile::GatherOp>(load);
  return !gather || !gather.getUnchecked();
}

FailureOr<SmallVector<Operation *>> LoopEditor::findProducers(Operation *op) {
  llvm::SetVector<Value> needed(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), needed);
  llvm::SetVector<Operation *> found;
  for (size_t i = 0; i < needed.size(); ++i) {
    if (needed[i] == loop.getInductionVar() ||
        loop.isDefinedOutsideOfLoop(needed[i]))
      continue;
    Operation *producer = needed[i].getDefiningOp();
    if (!producer || producer->getNumRegions() != 0 ||
        !(isMemoryEffectFree(producer) ||
          (isInvariantLoad(producer, loop) && checksBounds(producer))))
      return failure();
    found.insert(producer);
    needed.insert_range(producer->getOperands());
  }
  SmallVector<Operation *> producers(found.getArrayRef());
  llvm::sort(producers,
             [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  return producers;
}

Operation *LoopEditor::clone(Operation *op, Value counter) {
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), counter);
  FailureOr<SmallVector<Operation *>> producers = findProducers(op);
  for (Operation *producer : *producers)
    b.clone(*producer, mapping);
  return b.clone(*op, mapping);
}

Value LoopEditor::getConstant(int64_t value, Type type) {
  return arith::ConstantOp::create(
      b, b.getIntegerAttr(type ? type : b.getI32Type(), value));
}

Value LoopEditor::advance(Value counter, int iterations) {
  Value distance = b.createOrFold<arith::MulIOp>(
      loop.getStep(), getConstant(iterations, counter.getType()));
  return b.createOrFold<arith::AddIOp>(counter, distance);
}

Value LoopEditor::isInRange(Value counter) {
  return b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::slt, counter,
                                       loop.getUpperBound());
}

ArrayRef<BlockArgument> LoopEditor::carry(ValueRange initial) {
  IRRewriter rewriter(b.getContext());
  loop = cast<scf::ForOp>(*loop.replaceWithAdditionalIterOperands(
      rewriter, initial, /*replaceInitOperandUsesInLoop=*/false));
  return loop.getRegionIterArgs().take_back(initial.size());
}
