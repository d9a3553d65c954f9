#ifndef TILEC_LIB_DIALECT_TILECPU_TIMELINE_H
#define TILEC_LIB_DIALECT_TILECPU_TIMELINE_H

#include "tilec/Dialect/TileCPU/Fused.h"

#include "mlir/Interfaces/LoopLikeInterface.h"

namespace tilec::tilecpu {

using Time = unsigned;

/// Numbers operations in the order in which they are written.
class Timeline {
public:
  explicit Timeline(mlir::Operation *root) { number(root); }

  Time getTime(mlir::Operation *op) const { return spans.at(op).first; }
  /// That of the last operation inside `op`.
  Time getEndTime(mlir::Operation *op) const { return spans.at(op).second; }

  /// What a loop reads from outside must last until the loop ends. This is the
  /// time after the outermost such loop around `use`, or 0 if there is none.
  Time getTimeAfterLoops(mlir::OpOperand &use) const {
    Time last = 0;
    mlir::Operation *scope = use.get().getParentRegion()->getParentOp();
    for (mlir::Operation *parent = use.getOwner()->getParentOp();
         parent != scope; parent = parent->getParentOp())
      if (llvm::isa<mlir::LoopLikeOpInterface>(parent))
        last = getEndTime(parent) + 1;
    return last;
  }

private:
  void number(mlir::Operation *op) {
    Time start = next++;
    for (mlir::Region &region : op->getRegions())
      for (mlir::Operation &nested : region.getOps())
        number(&nested);
    spans[op] = {start, next - 1};
  }

  Time next = 0;
  llvm::DenseMap<mlir::Operation *, std::pair<Time, Time>> spans;
};

/// Calls `visit` with every tile under `op`, each after all that use it.
inline void visitBackwards(mlir::Operation *op,
                           llvm::function_ref<void(mlir::Value)> visit) {
  for (mlir::Value result : llvm::make_filter_range(op->getResults(), isTile))
    visit(result);
  for (mlir::Region &region : llvm::reverse(op->getRegions())) {
    for (mlir::Block &block : region) {
      for (mlir::Operation &nested : llvm::reverse(block))
        visitBackwards(&nested, visit);
      for (mlir::Value argument :
           llvm::make_filter_range(block.getArguments(), isTile))
        visit(argument);
    }
  }
}

} // namespace tilec::tilecpu

#endif // TILEC_LIB_DIALECT_TILECPU_TIMELINE_H
