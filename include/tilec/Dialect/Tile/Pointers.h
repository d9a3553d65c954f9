#ifndef TILEC_DIALECT_TILE_POINTERS_H
#define TILEC_DIALECT_TILE_POINTERS_H

#include "tilec/Dialect/Tile/Ops.h"

/// A pointer is an array of rank 0, whose memory is reached through subarrays.
namespace tilec::tile {

/// Whether `array` is sure to be in the memory of a pointer.
bool isThroughPointer(mlir::Value array);

/// The same for an argument whose memory spans fewer than 2^31 bytes.
bool isThroughShortPointer(mlir::Value array);

/// Whether no two elements of the memory round `array` are 2^31 or more apart.
bool isInSmallMemory(mlir::Value array);

/// Whether two stores are to boxes whose rows lie side by side, as the halves
/// of a rotation do, and so have no element in common.
bool areSideBySide(StoreOp first, StoreOp second);

} // namespace tilec::tile

#endif // TILEC_DIALECT_TILE_POINTERS_H
