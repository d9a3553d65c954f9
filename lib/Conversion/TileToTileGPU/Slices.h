#ifndef TILEC_LIB_CONVERSION_TILETOTILEGPU_SLICES_H
#define TILEC_LIB_CONVERSION_TILETOTILEGPU_SLICES_H

#include "tilec/Dialect/Tile/IndexFacts.h"
#include "tilec/Dialect/TileGPU/Ops.h"

namespace tilec::tilegpu {

/// Has a load from slices of an argument take the same elements from the
/// argument itself, if each slice holds either all of the tile or none of it.
void loadFromWholeArray(tile::LoadOp load, const tile::IndexFacts &facts);

} // namespace tilec::tilegpu

#endif // TILEC_LIB_CONVERSION_TILETOTILEGPU_SLICES_H
