#ifndef TILEC_LIB_FRONTEND_VALUES_PRODUCTS_H
#define TILEC_LIB_FRONTEND_VALUES_PRODUCTS_H

// Matrix products. Axes before the last two are a batch, and broadcast.

#include "Values/Builder.h"

namespace tilec::frontend {

/// `left @ right`.
FailureOr<Tile> buildMatMul(Builder &b, const Tile &left, const Tile &right);

/// `left @ right + accumulator`, with no promotion. `isFast` allows sums with
/// fewer bits than the accumulator has.
FailureOr<Tile> buildMma(Builder &b, const Tile &left, const Tile &right,
                         const Tile &accumulator, bool isFast = false);

/// Block scales that have been widened from `dtype`, with no sign, as the
/// hardware reads them.
Tile dropSign(Builder &b, DType dtype, const Tile &scales);

/// An operand times its scales, which a product may apply to its sums instead.
Tile buildScaling(Builder &b, const Tile &operand, const Tile &scales);

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_VALUES_PRODUCTS_H
