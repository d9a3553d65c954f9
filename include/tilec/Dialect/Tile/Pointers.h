#ifndef TILEC_DIALECT_TILE_POINTERS_H
#define TILEC_DIALECT_TILE_POINTERS_H

#include "mlir/IR/Value.h"

/// A pointer is an array of rank 0, whose memory is reached through subarrays.
namespace tilec::tile {

/// Whether `array` is sure to be in the memory of a pointer.
bool isThroughPointer(mlir::Value array);

/// The same for an argument whose memory spans fewer than 2^31 bytes.
bool isThroughShortPointer(mlir::Value array);

} // namespace tilec::tile

#endif // TILEC_DIALECT_TILE_POINTERS_H
