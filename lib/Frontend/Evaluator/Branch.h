#ifndef TILEC_LIB_FRONTEND_EVALUATOR_BRANCH_H
#define TILEC_LIB_FRONTEND_EVALUATOR_BRANCH_H

#include "Values/Builder.h"

#include "mlir/IR/Region.h"

namespace tilec::frontend {

/// Runs `body` with the builder at the end of `block`, one region deeper.
LogicalResult buildInside(Builder &b, mlir::Block &block,
                          llvm::function_ref<LogicalResult()> body);

// A leaf is a tile or an array: what control flow can carry.

/// Null for a constant.
mlir::Value getIR(const Value &leaf);
Value withIR(Value leaf, mlir::Value ir);
/// IR of the type of `leaf`, for a path on which nothing reads it.
mlir::Value makeFiller(Builder &b, const Value &leaf);
/// `first` with each leaf replaced, given the leaf in its place in `second`.
Value zipLeaves(
    Builder &b, const Value &first, const Value &second,
    llvm::function_ref<Value(const Value &, const Value &)> replace);

/// An `scf.if`, whose results are known only once both of its sides have been
/// evaluated. Build each side, join their values, then finish.
class Branch {
public:
  enum Side : uint8_t { Then, Else };

  /// `condition` is a bool scalar that is not a constant.
  Branch(Builder &b, const Tile &condition);

  LogicalResult build(Side side, llvm::function_ref<LogicalResult()> body) {
    return buildInside(b, regions[side].front(), body);
  }

  /// What a variable holds after the branch: Undefined, with the reason, if no
  /// one variable can hold both. It must go through `finish` before it is used.
  Value join(const Value &ifTrue, const Value &ifFalse);

  /// Creates the operation, and ties `joined` to its results.
  void finish(llvm::MutableArrayRef<Value> joined);

private:
  Value joinTiles(const Tile &ifTrue, const Tile &ifFalse);
  Value joinArrays(const Array &ifTrue, const Array &ifFalse);
  Value carryOut(Side side, const Value &value);
  /// `yield` is called at the end of each side.
  mlir::Value addResult(llvm::function_ref<mlir::Value(Side)> yield);

  Builder &b;
  Tile condition;
  mlir::Region regions[2];
  llvm::SmallVector<mlir::Value> yields[2];
  /// Its arguments stand for the results until there is an operation.
  mlir::Block pending;
};

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_EVALUATOR_BRANCH_H
