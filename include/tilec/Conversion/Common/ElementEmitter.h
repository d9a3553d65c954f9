#ifndef TILEC_CONVERSION_COMMON_ELEMENTEMITTER_H
#define TILEC_CONVERSION_COMMON_ELEMENTEMITTER_H

#include "tilec/Conversion/Common/ControlFlow.h"
#include "tilec/Dialect/Tile/FloatOps.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Operation.h"

namespace tilec {

/// Reports the first element type or elementwise operation inside `root` that
/// ElementEmitter cannot translate. Nothing fails after this has passed.
mlir::LogicalResult checkElementSupport(mlir::Operation *root);

/// Translates elementwise operations to LLVM IR, for one element or one vector
/// of elements at a time, with no call. Only remainders, integer powers and
/// trigonometry branch. A target overrides what its hardware does better.
///
/// No result is poison and nothing traps: a zero divisor or a float that does
/// not fit its integer type gives some value, and an overlong shift moves every
/// bit out. An unsigned `x / 0` is 0, and `x % 0` is `x`.
///
/// No instruction has a fast-math flag, so LLVM fuses nothing, and in PTX each
/// names its rounding, so ptxas does not either. Only `math.fma` is fused.
class ElementEmitter {
public:
  explicit ElementEmitter(llvm::IRBuilderBase &builder) : b(builder) {}
  virtual ~ElementEmitter() = default;

  /// The LLVM type of a scalar, or of one element of a tile. bfloat16 is kept
  /// as i16, because LLVM turns even moves of its own type into library calls
  /// on some targets. tf32 is a float whose low 13 bits are zero, and the 8-bit
  /// floats are i8.
  llvm::Type *getType(mlir::Type type) const;

  /// One element of a scalar or splat attribute.
  llvm::Constant *getConstant(mlir::Attribute value) const;

  /// `operands` are all scalars, or all vectors of one length.
  llvm::Value *emit(mlir::Operation *op, ValuesRef operands);

  /// Inlines the body of a `tile.reduce`, and returns what it yields.
  Values emitCombiner(mlir::Region &body, ValuesRef lhs, ValuesRef rhs);

  /// Converts between any two of f16, bf16 (as i16), f32 and f64, rounding
  /// once, to nearest even. `to` is the type of one element.
  llvm::Value *emitFloatCast(llvm::Value *x, llvm::Type *to);

  /// Widens a tf32 or an 8-bit float to f32, and leaves any other as it is.
  /// `type` is that of `x`, or of the tile that it comes from.
  llvm::Value *emitDecode(llvm::Value *x, mlir::Type type);

protected:
  /// Whether float16 is added, multiplied and compared without widening.
  virtual bool hasHalfArithmetic() const { return true; }

  /// Whether float64 costs about twice what float32 does, and no more.
  virtual bool hasFastFloat64() const { return false; }

  /// These take and return float32; narrower floats are widened around them.
  virtual llvm::Value *emitExp(llvm::Value *x);
  virtual llvm::Value *emitExp2(llvm::Value *x);
  virtual llvm::Value *emitRsqrt(llvm::Value *x);

  /// `x * 2^n` in float32, for `x` near 1 and a whole `n` within 250 of zero.
  virtual llvm::Value *emitScale(llvm::Value *x, llvm::Value *n);

  /// `op` on float32 or float64, or null if the hardware is of no help.
  virtual llvm::Value *emitNativeRounded(tile::RoundedOp op,
                                         ValuesRef operands) {
    return nullptr;
  }

  /// A conversion from or to float32 that rounds to nearest even, or null if
  /// the hardware has none. The result may have any type of the right width.
  virtual llvm::Value *emitNativeCast(llvm::Value *x, DType from, DType to) {
    return nullptr;
  }

  /// Turns a denormal into a zero of its sign.
  llvm::Value *emitFlush(llvm::Value *x);

  llvm::IRBuilderBase &b;

private:
  llvm::Value *emitCast(mlir::Operation *op, llvm::Value *x);
  llvm::Value *emitIntegerOp(mlir::Operation *op, ValuesRef operands);
  llvm::Value *emitFloatOp(mlir::Operation *op, ValuesRef operands);
  llvm::Value *emitWideFloatOp(mlir::Operation *op, ValuesRef operands);
  llvm::Value *emitTanh(llvm::Value *x);

  llvm::Value *emitRounded(tile::RoundedOp op, ValuesRef operands);
  llvm::Value *emitNearest(tile::FloatFunction function, ValuesRef operands);

  llvm::Value *
  emitConversion(llvm::Value *x, DType from, DType to,
                 tile::Rounding rounding = tile::Rounding::NearestEven);
  llvm::Value *emitToFloat32(llvm::Value *x, DType from);
  llvm::Value *emitFromFloat32(llvm::Value *x, DType to);
};

} // namespace tilec

#endif // TILEC_CONVERSION_COMMON_ELEMENTEMITTER_H
