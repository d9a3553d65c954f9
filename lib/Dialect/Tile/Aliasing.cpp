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

/// An array that comes out of control flow may be any argument of its type.
static bool mayBeSame(Value first, Value second) {
  if (isKernelArgument(first) && isKernelArgument(second))
    return first == second;
  return first.getType() == second.getType();
}

bool tile::mayAlias(Value first, Value second) {
  return mayBeSame(first, second) ||
         (cast<ArrayType>(first.getType()).getAliases() &
          cast<ArrayType>(second.getType()).getAliases());
}

static bool writesAny(Operation *scope, function_ref<bool(Value)> matches) {
  return scope
      ->walk([&](Operation *op) {
        Value written = tile::getWrittenArray(op);
        return written && matches(written) ? WalkResult::interrupt()
                                           : WalkResult::advance();
      })
      .wasInterrupted();
}

bool tile::mayBeWritten(Value array, Operation *scope) {
  return writesAny(scope,
                   [&](Value written) { return mayAlias(array, written); });
}

SmallVector<bool> tile::getWrittenArguments(KernelOp kernel) {
  return llvm::to_vector(
      llvm::map_range(kernel.getArguments(), [&](Value argument) {
        return writesAny(kernel, [&](Value written) {
          return mayBeSame(argument, written);
        });
      }));
}
