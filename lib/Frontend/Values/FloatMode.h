#ifndef TILEC_LIB_FRONTEND_VALUES_FLOATMODE_H
#define TILEC_LIB_FRONTEND_VALUES_FLOATMODE_H

#include "Values/Builder.h"
#include "tilec/Dialect/Tile/FloatOps.h"

namespace tilec::frontend {

/// The keywords that say how a function of floats is computed.
struct FloatMode {
  std::optional<tile::Rounding> rounding;
  bool flushesToZero = false;
  bool propagatesNaN = false;
};

/// Checks that `function` takes `mode` on these operands, which have one dtype.
/// Gives nothing if the mode asks only for what the plain function does.
FailureOr<std::optional<Tile>> buildRounded(Builder &b,
                                            tile::FloatFunction function,
                                            llvm::ArrayRef<Tile> operands,
                                            const FloatMode &mode);

/// As buildBinary. Only Add, Sub, Mul, TrueDiv, Min and Max take a mode.
FailureOr<Tile> buildArithmetic(Builder &b, Operator op, const Tile &left,
                                const Tile &right, const FloatMode &mode);

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_VALUES_FLOATMODE_H
