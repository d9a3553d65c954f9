#ifndef TILEC_DIALECT_TILE_TRAITS_H
#define TILEC_DIALECT_TILE_TRAITS_H

#include "mlir/IR/OpDefinition.h"

namespace tilec::tile {

/// The result has the values of the first operand, wherever it is used.
template <typename Op>
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): as MLIR's traits.
struct KeepsValues : mlir::OpTrait::TraitBase<Op, KeepsValues> {};

} // namespace tilec::tile

#endif // TILEC_DIALECT_TILE_TRAITS_H
