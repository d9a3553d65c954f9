#ifndef TILEC_LIB_FRONTEND_VALUES_ARITHMETIC_H
#define TILEC_LIB_FRONTEND_VALUES_ARITHMETIC_H

// The operators on tiles. Each promotes and broadcasts its operands.

#include "Values/Builder.h"

namespace tilec::frontend {

/// An arithmetic, bitwise or ordering operator, or Min, Max or CeilDiv.
FailureOr<Tile> buildBinary(Builder &b, Operator op, const Tile &left,
                            const Tile &right);

/// Min or Max, but NaN if either operand is.
FailureOr<Tile> buildPropagatingExtreme(Builder &b, Operator op,
                                        const Tile &left, const Tile &right);

FailureOr<Tile> buildUnary(Builder &b, Operator op, const Tile &operand);

FailureOr<Tile> buildSelect(Builder &b, const Tile &condition,
                            const Tile &ifTrue, const Tile &ifFalse);

/// `left @ right`.
FailureOr<Tile> buildMatMul(Builder &b, const Tile &left, const Tile &right);

/// `left @ right + accumulator`, with no promotion.
FailureOr<Tile> buildMma(Builder &b, const Tile &left, const Tile &right,
                         const Tile &accumulator);

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_VALUES_ARITHMETIC_H
