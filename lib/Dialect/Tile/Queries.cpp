// Small things that the passes of every target ask or build.

#include "tilec/Dialect/Tile/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace tilec;

bool tile::containsAny(Operation *root,
                       function_ref<bool(Operation *)> matches) {
  return root
      ->walk([&](Operation *op) {
        return matches(op) ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

bool tile::isKernelArgument(Value value) {
  return isa<BlockArgument>(value) &&
         isa<KernelOp>(value.getParentBlock()->getParentOp());
}

SmallVector<Value, 2> tile::getSuccessors(OpOperand &operand) {
  Operation *op = operand.getOwner(), *parent = op->getParentOp();
  unsigned position = operand.getOperandNumber();
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return {loop.getTiedLoopRegionIterArg(&operand),
            loop.getTiedLoopResult(&operand)};
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return {loop.getBeforeArguments()[position]};
  if (isa<scf::ConditionOp>(op))
    return {cast<scf::WhileOp>(parent).getAfterArguments()[position - 1],
            parent->getResult(position - 1)};
  if (!isa<scf::YieldOp>(op))
    return {};
  if (auto loop = dyn_cast<scf::WhileOp>(parent))
    return {loop.getBeforeArguments()[position]};
  if (auto loop = dyn_cast<scf::ForOp>(parent))
    return {loop.getResult(position), loop.getRegionIterArg(position)};
  return {parent->getResult(position)};
}

Value tile::getConstant(ImplicitLocOpBuilder &b, int64_t value, Type type) {
  return arith::ConstantOp::create(b, b.getIntegerAttr(type, value));
}

Value tile::resize(ImplicitLocOpBuilder &b, Value value, Type type) {
  if (value.getType() == type)
    return value;
  if (value.getType().getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth())
    return b.createOrFold<arith::ExtSIOp>(type, value);
  return b.createOrFold<arith::TruncIOp>(type, value);
}
