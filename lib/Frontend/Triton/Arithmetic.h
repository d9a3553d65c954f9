#ifndef TILEC_LIB_FRONTEND_TRITON_ARITHMETIC_H
#define TILEC_LIB_FRONTEND_TRITON_ARITHMETIC_H

// Triton's promotion, conversions and operators, on tiles of numbers.

#include "Values/Builder.h"

namespace tilec::frontend::triton {

/// A loose constant in the dtype that it has alone; any other tile as it is.
Tile toTensor(const Tile &tile);

/// As `Builder::convert`, but that a constant which does not fit is no error.
Tile convert(Builder &b, const Tile &tile, DType dtype);

/// bfloat16 as float32, which is how several functions take it.
Tile widenBFloat(Builder &b, const Tile &tile);

/// Both operands of `op`, in the dtype in which they meet.
FailureOr<std::pair<Tile, Tile>> promote(Builder &b, Operator op,
                                         const Tile &left, const Tile &right);

/// Any binary operator. Two loose constants follow Python.
FailureOr<Tile> compute(Builder &b, Operator op, const Tile &left,
                        const Tile &right);

FailureOr<Tile> computeUnary(Builder &b, Operator op, const Tile &operand);

/// `tl.minimum` or `tl.maximum`.
FailureOr<Tile> computeExtreme(Builder &b, Operator op, const Tile &left,
                               const Tile &right, bool propagatesNaN = false);

/// The unsigned or the signed integer of a dtype's width.
DType getIntegerDType(unsigned bits, bool isSigned);

} // namespace tilec::frontend::triton

#endif // TILEC_LIB_FRONTEND_TRITON_ARITHMETIC_H
