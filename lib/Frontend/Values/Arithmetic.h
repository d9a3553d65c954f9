#ifndef TILEC_LIB_FRONTEND_VALUES_ARITHMETIC_H
#define TILEC_LIB_FRONTEND_VALUES_ARITHMETIC_H

// The operators on tiles. Each promotes and broadcasts its operands.

#include "Values/Builder.h"

namespace tilec::frontend {

/// An arithmetic, bitwise or ordering operator, or Min, Max or CeilDiv.
FailureOr<Tile> buildBinary(Builder &b, Operator op, const Tile &left,
                            const Tile &right);

/// The dtype to which both operands of `op` are converted.
FailureOr<DType> getOperandDType(Builder &b, Operator op, const Tile &left,
                                 const Tile &right);

/// Refuses the dtypes that have no arithmetic.
LogicalResult checkArithmetic(Builder &b, DType dtype);

/// `base ** exponent` in `dtype`. Floats are not both constants.
FailureOr<Tile> buildPower(Builder &b, const Tile &base, const Tile &exponent,
                           DType dtype);

FailureOr<Tile> buildUnary(Builder &b, Operator op, const Tile &operand);

FailureOr<Tile> buildSelect(Builder &b, const Tile &condition,
                            const Tile &ifTrue, const Tile &ifFalse);

/// An elementwise `Op` on a float that is not a constant.
template <typename Op>
FailureOr<Tile> buildOnFloat(Builder &b, const Tile &x) {
  auto build = [&](llvm::ArrayRef<Tile> operands) {
    return Tile::get(b.create<Op>(operands[0].ir), operands[0].dtype);
  };
  return b.addWide(build(x), x, build);
}

/// An elementwise `Op` on two tiles of one dtype, which its result has too.
template <typename Op>
FailureOr<Tile> buildOnBoth(Builder &b, const Tile &x, const Tile &y) {
  Shape shape = TRY(b.getCommonShape(x.getShape(), y.getShape()));
  mlir::Value lhs = b.materialize(x, shape), rhs = b.materialize(y, shape);
  return Tile::get(b.create<Op>(lhs, rhs), x.dtype);
}

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_VALUES_ARITHMETIC_H
