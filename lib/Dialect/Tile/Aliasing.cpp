#include "tilec/Dialect/Tile/Ops.h"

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

SmallVector<bool> tile::getWrittenArguments(KernelOp kernel) {
  return llvm::to_vector(
      llvm::map_range(kernel.getArguments(), [&](Value argument) {
        return hasAny(kernel, [&](Operation *op) {
          Value written = getWrittenArray(op);
          return written && !isAtomicLoad(op) && mayBeSame(argument, written);
        });
      }));
}
