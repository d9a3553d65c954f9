#ifndef TILEC_LIB_DIALECT_TILEGPU_LOOPEDITOR_H
#define TILEC_LIB_DIALECT_TILEGPU_LOOPEDITOR_H

#include "tilec/Dialect/TileGPU/Ops.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

namespace tilec::tilegpu {

/// Moves work from one iteration of a loop to another.
class LoopEditor {
public:
  explicit LoopEditor(mlir::scf::ForOp loop)
      : loop(loop), b(loop.getLoc(), loop) {}

  /// What computes the operands of `op` within the loop, in program order.
  /// Fails unless it could all run for any value of the counter, at any time.
  mlir::FailureOr<llvm::SmallVector<mlir::Operation *>>
  findProducers(mlir::Operation *op);

  /// `op` and its producers, as they would be if the counter were `counter`.
  template <typename Op>
  Op cloneAt(Op op, mlir::Value counter) {
    return llvm::cast<Op>(clone(op, counter));
  }

  /// `counter`, some iterations on.
  mlir::Value advance(mlir::Value counter, int iterations);
  /// Whether `counter`, which is not before the first, is before the end.
  mlir::Value isInRange(mlir::Value counter);
  mlir::Value getConstant(int64_t value, mlir::Type type = {});

  /// Adds loop-carried values, which keep their value until `setNext`.
  llvm::ArrayRef<mlir::BlockArgument> carry(mlir::ValueRange initial);
  void setNext(mlir::BlockArgument carried, mlir::Value next) {
    loop.getTiedLoopYieldedValue(carried)->set(next);
  }

  mlir::scf::ForOp loop;
  mlir::ImplicitLocOpBuilder b;

private:
  mlir::Operation *clone(mlir::Operation *op, mlir::Value counter);
};

/// Whether `op` reads an array that `loop` cannot write.
bool isInvariantLoad(mlir::Operation *op, mlir::scf::ForOp loop);

/// Whether `load` may be run with coordinates that the program never gives it.
bool checksBounds(mlir::Operation *load);

} // namespace tilec::tilegpu

#endif // TILEC_LIB_DIALECT_TILEGPU_LOOPEDITOR_H
