#include "tilec/Dialect/Tile/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace tilec;

template <typename Effect>
static Value getAffectedArray(Operation *op) {
  for (Value operand : op->getOperands())
    if (isa<tile::ArrayType>(operand.getType()) &&
        hasEffect<Effect>(op, operand))
      return operand;
  return {};
}

Value tile::getReadArray(Operation *op) {
  return getAffectedArray<MemoryEffects::Read>(op);
}

Value tile::getWrittenArray(Operation *op) {
  return getAffectedArray<MemoryEffects::Write>(op);
}

static bool isKernelArgument(Value value) {
  return isa<BlockArgument>(value) &&
         isa<tile::KernelOp>(value.getParentBlock()->getParentOp());
}

static Value getWholeArray(Value array) {
  while (auto part = array.getDefiningOp<tile::SubarrayOp>())
    array = part.getSource();
  return array;
}

/// An array that comes out of control flow may be a part of any argument that
/// has its elements.
static bool mayBeSame(Value first, Value second) {
  first = getWholeArray(first);
  second = getWholeArray(second);
  if (isKernelArgument(first) && isKernelArgument(second))
    return first == second;
  auto x = dyn_cast<tile::ArrayType>(first.getType()),
       y = dyn_cast<tile::ArrayType>(second.getType());
  return x && y && x.getElementType() == y.getElementType();
}

bool tile::mayAlias(Value first, Value second) {
  return mayBeSame(first, second) ||
         (cast<ArrayType>(first.getType()).getAliases() &
          cast<ArrayType>(second.getType()).getAliases());
}

bool tile::isSynchronizing(Operation *op) {
  auto atomic = dyn_cast<AtomicOp>(op);
  return atomic && atomic.getOrder() != MemoryOrder::Relaxed;
}

static bool hasAny(Operation *scope, function_ref<bool(Operation *)> matches) {
  return scope
      ->walk([&](Operation *op) {
        return matches(op) ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

bool tile::mayBeWritten(Value array, Operation *scope) {
  return hasAny(scope, [&](Operation *op) {
    Value written = getWrittenArray(op);
    return written && (isSynchronizing(op) || mayAlias(array, written));
  });
}

static bool isAtomicLoad(Operation *op) {
  auto atomic = dyn_cast<tile::AtomicOp>(op);
  return atomic && atomic.getKind() == tile::AtomicKind::Load;
}

/// The values that `array` may be, or be a part of, one step back.
static SmallVector<Value> getSources(Value array) {
  if (auto part = array.getDefiningOp<tile::SubarrayOp>())
    return {part.getSource()};
  if (auto select = array.getDefiningOp<arith::SelectOp>())
    return {select.getTrueValue(), select.getFalseValue()};

  auto argument = dyn_cast<BlockArgument>(array);
  unsigned index = argument ? argument.getArgNumber()
                            : cast<OpResult>(array).getResultNumber();
  Operation *op =
      argument ? argument.getOwner()->getParentOp() : array.getDefiningOp();
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return {branch.thenYield().getOperand(index),
            branch.elseYield().getOperand(index)};
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    index -= argument ? 1 : 0;
    return {loop.getInitArgs()[index], loop.getYieldedValues()[index]};
  }
  auto loop = dyn_cast<scf::WhileOp>(op);
  if (!loop)
    return llvm::filter_to_vector(
        ValueRange(op->getParentOfType<tile::KernelOp>().getArguments()),
        [&](Value other) { return mayBeSame(other, array); });
  if (argument && argument.getOwner() == loop.getBeforeBody())
    return {loop.getInits()[index], loop.getYieldOp().getOperand(index)};
  return {loop.getConditionOp().getArgs()[index]};
}

SmallVector<bool> tile::getWrittenArguments(KernelOp kernel) {
  SetVector<Value> written;
  kernel.walk([&](Operation *op) {
    if (Value array = getWrittenArray(op); array && !isAtomicLoad(op))
      written.insert(array);
  });
  for (size_t i = 0; i < written.size(); ++i)
    if (!isKernelArgument(written[i]))
      written.insert_range(getSources(written[i]));
  SmallVector<bool> flags;
  for (Value argument : kernel.getArguments())
    flags.push_back(written.contains(argument));
  return flags;
}
