#ifndef TILEC_DIALECT_TILE_FLOATOPS_H
#define TILEC_DIALECT_TILE_FLOATOPS_H

#include "tilec/Dialect/Tile/Types.h"
#include "tilec/Support/DType.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "tilec/Dialect/Tile/FloatEnums.h.inc"

#define GET_OP_CLASSES
#include "tilec/Dialect/Tile/FloatOps.h.inc"

namespace tilec::tile {

/// The type of one element. The floats that only ever scale or feed a product
/// after a conversion are `i8`: float8_e5m3fnu, float8_e8m0fnu, and
/// float4_e2m1fn, which has the low bits.
mlir::Type getElementType(mlir::MLIRContext *context, DType dtype);

/// The inverse, for a float type or a tile of one.
std::optional<DType> getFloatDType(mlir::Type type);

inline bool isDirected(Rounding rounding) {
  return rounding >= Rounding::Zero && rounding <= Rounding::Up;
}

/// Whether `tile.rounded` takes this pair, on `f32` at least.
bool canRound(FloatFunction function, Rounding rounding);

/// Whether `tile.convert` takes this pair.
bool canRound(DType to, Rounding rounding);

} // namespace tilec::tile

#endif // TILEC_DIALECT_TILE_FLOATOPS_H
