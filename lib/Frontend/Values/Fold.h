#ifndef TILEC_LIB_FRONTEND_VALUES_FOLD_H
#define TILEC_LIB_FRONTEND_VALUES_FOLD_H

// Python's arithmetic on numbers. Integers are taken to fit int64 or uint64.

#include "Syntax/AST.h"
#include "tilec/Support/DType.h"

namespace tilec::frontend {

double toDouble(const Number &number);
/// Truncates a float, which must be finite; one past 2^100 saturates there.
Integer toInteger(const Number &number);
inline bool isTrue(const Number &number) { return toDouble(number) != 0; }

/// Whether the integer dtype holds `value`.
bool fits(Integer value, DType dtype);

/// The value that `number` has after a conversion: wrapped or rounded.
Number castNumber(const Number &number, DType dtype);

enum class Overflow : uint8_t {
  /// The result is wrong only above bit 63.
  Wrap,
  /// A result too large to hold is an error.
  Refuse,
};

/// Applies an arithmetic, bitwise or ordering operator. Errors have no place.
Result<Number> foldBinary(Operator op, const Number &left, const Number &right,
                          Overflow overflow);

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_VALUES_FOLD_H
