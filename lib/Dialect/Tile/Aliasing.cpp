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
    return {};
  if (argument && argument.getOwner() == loop.getBeforeBody())
    return {loop.getInits()[index], loop.getYieldOp().getOperand(index)};
  return {loop.getConditionOp().getArgs()[index]};
}

SmallVector<Value, 2> tile::getRoots(Value array) {
  SmallVector<Value, 2> roots;
  llvm::SmallSetVector<Value, 8> reached;
  reached.insert(array);
  for (size_t i = 0; i < reached.size(); ++i) {
    SmallVector<Value> sources = getSources(reached[i]);
    if (sources.empty())
      roots.push_back(reached[i]);
    reached.insert_range(sources);
  }
  return roots;
}

bool tile::mayAlias(Value first, Value second) {
  if (cast<ArrayType>(first.getType()).getAliases() &
      cast<ArrayType>(second.getType()).getAliases())
    return true;
  SmallVector<Value, 2> others = getRoots(second);
  for (Value x : getRoots(first))
    for (Value y : others)
      if (x == y || !isKernelArgument(x) || !isKernelArgument(y))
        return true;
  return false;
}

static bool isAssemblyWithEffects(Operation *op) {
  auto assembly = dyn_cast<tile::InlinePTXOp>(op);
  return assembly && !assembly.getPure();
}

bool tile::isSynchronizing(Operation *op) {
  if (auto atomic = dyn_cast<AtomicOp>(op))
    return atomic.getOrder() != MemoryOrder::Relaxed;
  return isa<BarrierOp>(op) || isAssemblyWithEffects(op);
}

bool tile::mayWrite(Operation *op, Value array) {
  Value written = getWrittenArray(op);
  return written ? mayAlias(array, written) : isAssemblyWithEffects(op);
}

bool tile::mayBeWritten(Value array, Operation *scope) {
  return containsAny(scope, [&](Operation *op) {
    return mayWrite(op, array) || isa<WaitForGridOp>(op) ||
           (isa<AtomicOp>(op) && isSynchronizing(op));
  });
}

static bool isAtomicLoad(Operation *op) {
  auto atomic = dyn_cast<tile::AtomicOp>(op);
  return atomic && atomic.getKind() == tile::AtomicKind::Load;
}

SmallVector<bool> tile::getWrittenArguments(KernelOp kernel) {
  DenseSet<Value> written;
  bool writesAddresses = false;
  kernel.walk([&](Operation *op) {
    writesAddresses |= isAssemblyWithEffects(op);
    if (Value array = getWrittenArray(op); array && !isAtomicLoad(op))
      written.insert_range(getRoots(array));
  });
  if (writesAddresses || !llvm::all_of(written, isKernelArgument))
    kernel.walk(
        [&](AddressOp op) { written.insert_range(getRoots(op.getArray())); });
  SmallVector<bool> flags;
  for (Value argument : kernel.getArguments())
    flags.push_back(written.contains(argument));
  return flags;
}
