#ifndef TILEC_LIB_CONVERSION_TILETOCPU_PRODUCT_H
#define TILEC_LIB_CONVERSION_TILETOCPU_PRODUCT_H

#include "Reader.h"

namespace tilec::tilecpu {

/// What both forms of a `tilecpu.product` work with.
struct Product {
  Product(Emission &e, ProductOp op);

  /// `x * y + sum`, for factors of the type that `lhs` has. With `mayFlush`,
  /// pairs of bfloat16 take the instruction that treats a subnormal as zero.
  llvm::Value *addProduct(llvm::Value *x, llvm::Value *y, llvm::Value *sum,
                          bool mayFlush = false) const;
  llvm::Value *add(llvm::Value *x, llvm::Value *y) const;
  /// What adds nothing to any sum: of floats, that is -0.
  llvm::Value *getZero(unsigned lanes) const;

  /// Puts the accumulator in the result's place, if it is not there.
  void startWithAccumulator() const;
  /// A vector of the streamed weights, in the type that `lhs` has.
  llvm::Value *readWeights(Reader &reader, const Position &at) const;
  /// The scratch space of a product that streams, from a register's worth on.
  Access locateScratch(llvm::Value *vector, unsigned lanes) const;

  /// The position of an element in `tile`, which is an operand or the result.
  static Position getPosition(mlir::Value tile, llvm::Value *row,
                              llvm::Value *column);

  Emission &e;
  llvm::IRBuilderBase &b;
  mutable ProductOp op;
  Buffer lhs;
  Buffer result;
  /// The limits, as i64.
  llvm::Value *rows;
  llvm::Value *columns;
  llvm::Value *depth;
  /// How many sums a register holds.
  unsigned registerLanes;
};

/// The three forms: with stored weights; with streamed ones that run along the
/// columns; with streamed ones that run along the terms.
void emitPackedProduct(const Product &product);
void emitStreamedProduct(const Product &product);
void emitDotProduct(const Product &product);

} // namespace tilec::tilecpu

#endif // TILEC_LIB_CONVERSION_TILETOCPU_PRODUCT_H
