#ifndef TILEC_CONVERSION_COMMON_ELEMENTEMITTER_H
#define TILEC_CONVERSION_COMMON_ELEMENTEMITTER_H

#include "tilec/Conversion/Common/ControlFlow.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Operation.h"

namespace tilec {

/// Reports the first element type or elementwise operation inside `root` that
/// ElementEmitter cannot translate. Nothing fails after this has passed.
mlir::LogicalResult checkElementSupport(mlir::Operation *root);

/// Translates the elementwise operations of `arith` and `math` to LLVM IR, for
/// one element or one vector of elements at a time, with no call and no branch.
/// A target overrides the functions that its hardware does better.
class ElementEmitter {
public:
  explicit ElementEmitter(llvm::IRBuilderBase &builder) : b(builder) {}
  virtual ~ElementEmitter() = default;

  /// The LLVM type of a scalar, or of one element of a tile.
  llvm::Type *getType(mlir::Type type) const;

  /// One element of a scalar or splat attribute.
  llvm::Constant *getConstant(mlir::Attribute value) const;

  /// `operands` are all scalars, or all vectors of one length.
  llvm::Value *emit(mlir::Operation *op, ValuesRef operands);

  /// Inlines the body of a `tile.reduce`, and returns what it yields.
  Values emitCombiner(mlir::Region &body, ValuesRef lhs, ValuesRef rhs);

protected:
  /// These take and return float32; narrower floats are widened around them.
  virtual llvm::Value *emitExp(llvm::Value *x);
  virtual llvm::Value *emitExp2(llvm::Value *x);
  virtual llvm::Value *emitRsqrt(llvm::Value *x);
  virtual llvm::Value *emitDivide(llvm::Value *x, llvm::Value *y);

  /// Rounds float32 to nearest even, in integer arithmetic by default.
  virtual llvm::Value *emitRoundToBFloat(llvm::Value *x);

  llvm::IRBuilderBase &b;
};

} // namespace tilec

#endif // TILEC_CONVERSION_COMMON_ELEMENTEMITTER_H
