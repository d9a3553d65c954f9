#ifndef TILEC_LIB_DIALECT_TILECPU_FORECAST_H
#define TILEC_LIB_DIALECT_TILECPU_FORECAST_H

#include "Scalars.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace tilec::tilecpu {

/// The values of scalars, and of the first elements of tiles, at another time.
/// What cannot be computed ahead, such as a loaded index, stands still.
class Forecast {
public:
  explicit Forecast(Scalars &scalars) : scalars(scalars) {}

  /// Moves on to the next iteration of `loop`, or to its first.
  void advance(mlir::scf::ForOp loop);
  void restart(mlir::scf::ForOp loop);
  /// Moves on to the next time that `loop` starts: in the next iteration of the
  /// loop around it, or else in the block that this thread is likely to run
  /// next. A null `loop` stands for the kernel's body.
  void advancePast(mlir::scf::ForOp loop);

  mlir::Value find(mlir::Value value, unsigned depth = 0);
  /// In bytes, from the start of the kernel's array.
  mlir::Value findAddress(tile::AccessOpInterface op);

private:
  mlir::Value compute(mlir::Value value, unsigned depth);
  mlir::Value findNextBlock(unsigned axis);

  Scalars &scalars;
  bool isNextBlock = false;
  llvm::DenseMap<mlir::Value, mlir::Value> known;
};

} // namespace tilec::tilecpu

#endif // TILEC_LIB_DIALECT_TILECPU_FORECAST_H
