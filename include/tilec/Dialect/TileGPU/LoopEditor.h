#ifndef TILEC_DIALECT_TILEGPU_LOOPEDITOR_H
#define TILEC_DIALECT_TILEGPU_LOOPEDITOR_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace tilec::tilegpu {

/// Adds to a loop what is needed to move work from one iteration to another.
/// `loop` is replaced as it grows, but its body and all values in it stay.
class LoopEditor {
public:
  explicit LoopEditor(mlir::scf::ForOp loop)
      : loop(loop), b(loop.getLoc(), loop) {}

  // These build at the insertion point of `b`.

  /// An i32, unless `type` is given.
  mlir::Value getConstant(int64_t value, mlir::Type type = {});
  /// `counter`, some iterations on. It may wrap past the loop's last.
  mlir::Value advance(mlir::Value counter, mlir::Value iterations);
  mlir::Value advance(mlir::Value counter, int iterations);
  /// Unsigned, since a range may be longer than its counter's maximum.
  mlir::Value countTrips();
  /// Outside the loop: whether it has an iteration `number`, counted from 0.
  mlir::Value reaches(mlir::Value number);
  mlir::Value isEntered();
  /// Within the loop: whether `count` more iterations follow this one.
  mlir::Value isFollowedBy(unsigned count);

  /// Where an iteration is in a cycle of stages, and whether it has gone round
  /// an odd number of times. Both are i32, and are known throughout the body.
  struct Position {
    mlir::Value stage;
    mlir::Value parity;
  };
  Position getPosition(unsigned stages);

  /// Adds loop-carried values, which keep their value until `setNext`.
  llvm::SmallVector<mlir::Value> carry(mlir::ValueRange initial);
  void setNext(mlir::ValueRange carried, mlir::ValueRange next);

  mlir::scf::ForOp loop;
  mlir::ImplicitLocOpBuilder b;

private:
  mlir::Value trips;
  mlir::Value remaining;
  llvm::DenseMap<unsigned, Position> positions;
};

/// Gives `branch` one more result. Returns it, as that of a new operation.
mlir::Value addResult(mlir::scf::IfOp branch, mlir::Value whenTrue,
                      mlir::Value whenFalse);

/// Erases what has no effect on memory, also where it goes round a loop or
/// comes out of a branch.
void removeDeadCode(mlir::Operation *root);

} // namespace tilec::tilegpu

#endif // TILEC_DIALECT_TILEGPU_LOOPEDITOR_H
