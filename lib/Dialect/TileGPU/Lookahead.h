#ifndef TILEC_LIB_DIALECT_TILEGPU_LOOKAHEAD_H
#define TILEC_LIB_DIALECT_TILEGPU_LOOKAHEAD_H

#include "tilec/Dialect/TileGPU/LoopEditor.h"
#include "tilec/Dialect/TileGPU/Ops.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SetVector.h"

namespace tilec::tilegpu {

/// Whether a load from `array` may give another value at one point of `scope`
/// than at another.
bool mayChange(mlir::Value array, mlir::Operation *scope);

/// The part of a loop that computes the operands of some operations, and the
/// conditions under which they run. It has no effect, and does not depend on
/// the rest of the loop, so a copy of it can run iterations ahead with a
/// *state* of its own: copies of the loop-carried values that it needs.
class Lookahead {
public:
  explicit Lookahead(mlir::scf::ForOp loop) : body(loop.getBody()) {}

  /// Takes in what `op` needs, and returns nothing. Or changes nothing and
  /// returns the reason, as a clause about a load. The caller will move
  /// `hoisted` out of the loop.
  std::string add(mlir::Operation *op, llvm::ArrayRef<AllocOp> hoisted = {});

  /// Whether `op` is one of its operations, or is within one.
  bool contains(mlir::Operation *op) const;
  llvm::ArrayRef<mlir::Value> getState() const { return state.getArrayRef(); }
  llvm::SmallVector<mlir::Value> getInitialState() const;

private:
  friend class Iteration;

  mlir::scf::ForOp getLoop() const {
    return llvm::cast<mlir::scf::ForOp>(body->getParentOp());
  }

  mlir::Block *body;
  llvm::DenseSet<mlir::Operation *> ops;
  llvm::SetVector<mlir::Value> state;
};

/// Builds, on demand, a Lookahead's values as some iteration has them. That
/// iteration need not exist: unless it `runs`, no load reads anything.
class Iteration {
public:
  Iteration(mlir::ImplicitLocOpBuilder &builder, const Lookahead &lookahead,
            mlir::Value counter, mlir::ValueRange state, mlir::Value runs);

  mlir::Value get(mlir::Value value);
  /// Whether the iteration exists and gets to `op`.
  mlir::Value reaches(mlir::Operation *op);
  llvm::SmallVector<mlir::Value> getNextState();

  /// Builds what `op` uses, and then `op` itself, whether or not it is reached.
  void prepare(mlir::Operation *op);
  mlir::Operation *clone(mlir::Operation *op);
  /// The same, but its loads read nothing unless it is reached.
  mlir::Operation *cloneGuarded(mlir::Operation *op);

private:
  mlir::ImplicitLocOpBuilder &b;
  const Lookahead &lookahead;
  mlir::IRMapping values;
  llvm::DenseMap<mlir::Block *, mlir::Value> conditions;
};

} // namespace tilec::tilegpu

#endif // TILEC_LIB_DIALECT_TILEGPU_LOOKAHEAD_H
