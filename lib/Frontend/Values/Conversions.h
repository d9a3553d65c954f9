#ifndef TILEC_LIB_FRONTEND_VALUES_CONVERSIONS_H
#define TILEC_LIB_FRONTEND_VALUES_CONVERSIONS_H

// Changes of dtype, beyond those that the Builder makes.

#include "Values/Builder.h"
#include "tilec/Dialect/Tile/FloatOps.h"

namespace tilec::frontend {

/// From float to float. Refuses the modes that cuTile does.
FailureOr<Tile> buildFloatConversion(Builder &b, const Tile &tile, DType dtype,
                                     tile::Rounding rounding);

/// Between integers and floats that take the same bytes.
Tile buildBitcast(Builder &b, const Tile &tile, DType dtype);

/// The member of `ct.RoundingMode`.
llvm::StringRef getMemberName(tile::Rounding rounding);

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_VALUES_CONVERSIONS_H
