#ifndef TILEC_LIB_CONVERSION_TILETOTILEGPU_EXPANSION_H
#define TILEC_LIB_CONVERSION_TILETOTILEGPU_EXPANSION_H

#include "tilec/Dialect/TileGPU/Ops.h"

namespace tilec::tilegpu {

/// The work of `tilegpu-expand`.
void expandOperations(tile::KernelOp kernel);

} // namespace tilec::tilegpu

#endif // TILEC_LIB_CONVERSION_TILETOTILEGPU_EXPANSION_H
