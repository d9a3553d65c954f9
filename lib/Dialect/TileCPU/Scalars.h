#ifndef TILEC_LIB_DIALECT_TILECPU_SCALARS_H
#define TILEC_LIB_DIALECT_TILECPU_SCALARS_H

#include "Timeline.h"

#include <deque>

namespace tilec::tilecpu {

/// Builds scalar arithmetic, each expression once and as early in the kernel as
/// its operands allow. The kernel's own arithmetic is moved up to make way, so
/// that the first nest can know where the last store will end.
class Scalars {
public:
  explicit Scalars(tile::KernelOp kernel);
  Scalars(const Scalars &) = delete;
  Scalars &operator=(const Scalars &) = delete;
  /// Erases what was built and is unused.
  ~Scalars();

  template <typename Op, typename... Arguments>
  mlir::Value build(Arguments... arguments) {
    return adopt(Op::create(b, arguments...));
  }
  /// `op` on other operands, with a scalar result.
  mlir::Value rebuild(mlir::Operation *op, mlir::ValueRange operands);

  /// An i32, unless `type` says otherwise.
  mlir::Value getConstant(int64_t value, mlir::Type type = {});
  /// A signed integer in another width.
  mlir::Value resize(mlir::Value value, unsigned bits);
  mlir::Value getExtent(mlir::Value array, unsigned axis);
  mlir::Value getStride(mlir::Value array, unsigned axis);

  /// `value / 2^down`, rounded up, times `2^up`.
  mlir::Value rescale(mlir::Value value, unsigned down, unsigned up);

  /// Whether `value` is defined before `op`, which must be older than this.
  bool isAvailable(mlir::Value value, mlir::Operation *op);

  /// Whether `op` is arithmetic on scalars or arrays, which can run anywhere.
  static bool isMovable(mlir::Operation *op);

private:
  /// The start of a block, or the end of an operation that stays where it is.
  struct Place {
    Time time;
    mlir::Block *block;
    /// What was last put there; null at the start of a block.
    mlir::Operation *last;
  };

  mlir::Value adopt(mlir::Operation *op);
  Place *hoist(mlir::Value value, unsigned depth = 0);
  Place *findPlace(mlir::Operation *op, unsigned depth);
  Place *getStart(mlir::Block *block);

  tile::KernelOp kernel;
  mlir::ImplicitLocOpBuilder b;
  Timeline timeline;
  std::deque<Place> places;
  llvm::DenseMap<mlir::Block *, Place *> starts;
  llvm::DenseMap<mlir::Operation *, Place *> placed;
  /// By a hash of each.
  llvm::DenseMap<llvm::hash_code, llvm::SmallVector<mlir::Operation *, 1>>
      known;
  llvm::SmallVector<mlir::Operation *> built;
};

} // namespace tilec::tilecpu

#endif // TILEC_LIB_DIALECT_TILECPU_SCALARS_H
