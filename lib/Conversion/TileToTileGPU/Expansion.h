#ifndef TILEC_LIB_CONVERSION_TILETOTILEGPU_EXPANSION_H
#define TILEC_LIB_CONVERSION_TILETOTILEGPU_EXPANSION_H

#include "tilec/Dialect/TileGPU/Ops.h"

namespace tilec::tilegpu {

/// Rewrites, in the tile dialect, what has no simple form for one thread.
/// Afterwards there is no scan, no extraction is from more than 32 positions,
/// and an atomic whose result is used has an element for every thread.
void expandOperations(tile::KernelOp kernel, BlockShape block);

} // namespace tilec::tilegpu

#endif // TILEC_LIB_CONVERSION_TILETOTILEGPU_EXPANSION_H
