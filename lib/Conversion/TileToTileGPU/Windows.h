#ifndef TILEC_LIB_CONVERSION_TILETOTILEGPU_WINDOWS_H
#define TILEC_LIB_CONVERSION_TILETOTILEGPU_WINDOWS_H

#include "tilec/Dialect/Tile/IndexFacts.h"
#include "tilec/Dialect/TileGPU/Ops.h"

namespace tilec::tilegpu {

/// Has a load from a subarray of an argument take the same elements from one
/// that the host can describe, if TMA could then copy them. That array, a
/// *window*, has the same strides, and makes up for what the host does not
/// know:
///
/// - Two more axes, with strides of 2^34 and 16 bytes, reach every address.
/// - An axis whose extent it does not know is as long as the tile. Of a tile of
///   64 with 10 elements inside, the load starts at 54, and 54 strides earlier.
/// - An axis along which the tile has one element only adds to the address.
void loadThroughWindow(tile::LoadOp load, const tile::IndexFacts &facts);

} // namespace tilec::tilegpu

#endif // TILEC_LIB_CONVERSION_TILETOTILEGPU_WINDOWS_H
