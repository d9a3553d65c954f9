// The lanewise operations that both vendors' instructions are made of. Inputs
// are named a, b, c and d, and are read as `mode.source`. None of them traps.

#ifndef TILEC_SIMULATOR_CORE_OPERATIONS_H
#define TILEC_SIMULATOR_CORE_OPERATIONS_H

#include "Core/Program.h"

namespace tilec::sim {

/// The bits of the condition that a comparison takes: it is true if the bit for
/// the relation of a to b is set.
namespace relation {
inline constexpr unsigned equal = 1;
inline constexpr unsigned greater = 2;
inline constexpr unsigned less = 4;
inline constexpr unsigned unordered = 8;
} // namespace relation

enum class IntOp : uint8_t {
  Convert, ///< Extends or truncates; between equal types, a move.
  Clamp,   ///< The nearest value of the result's type.
  Add,
  Subtract,
  SaturatingAdd,
  SaturatingSubtract,
  MultiplyAdd, ///< a * b + c, where c has the result's type.
  MultiplyHigh,
  Divide,    ///< All ones for a divisor of 0.
  Remainder, ///< a for a divisor of 0.
  Min,
  Max,
  Abs,
  Compare, ///< Whether a and b have a relation that is in c.
  And,
  Or,
  Xor,
  ShiftLeft,  ///< By the low 32 bits of b, which may exceed the width.
  ShiftRight, ///< Likewise.
  Insert,     ///< b, with the d bits from bit c on taken from a's lowest.
  Select,     ///< a ? b : c.
  CountOnes,
  CountLeadingZeros,
  CountTrailingZeros,
  ReverseBits,
};

enum class FloatOp : uint8_t {
  Convert,
  ConvertFinite, ///< Too large a value becomes the largest finite one.
  FromInteger,
  ToInteger, ///< Saturates; NaN becomes 0.
  Round,     ///< To an integral value.
  Add,
  Subtract,
  Multiply,
  MultiplyAdd, ///< Fused.
  Divide,
  Remainder,
  Scale, ///< a * 2^b, for b of type s32.
  Min,   ///< The number, if one input is NaN. -0 is less than +0.
  Max,
  MinOrNaN,
  MaxOrNaN,
  Negate,
  Abs,
  CopySign, ///< The magnitude of a with the sign of b.
  Compare,  ///< Whether a and b have a relation that is in c.
  Classify, ///< Whether the class of a is in b, an llvm::FPClassTest.
  Fraction, ///< Of frexp.
  Exponent, ///< Of frexp; 0 if a is not finite.
  Reciprocal,
  Sqrt,
  ReciprocalSqrt,
  Exp,
  Exp2,
  Log,
  Log2,
  Sin,
  Cos,
  Tanh,
};

Handler handlerFor(IntOp op);
Handler handlerFor(FloatOp op);

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_CORE_OPERATIONS_H
