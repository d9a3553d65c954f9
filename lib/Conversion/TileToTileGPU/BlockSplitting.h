#ifndef TILEC_LIB_CONVERSION_TILETOTILEGPU_BLOCKSPLITTING_H
#define TILEC_LIB_CONVERSION_TILETOTILEGPU_BLOCKSPLITTING_H

#include "tilec/Dialect/TileGPU/Ops.h"

namespace tilec::tilegpu {

/// Has a block do its work in two halves, one after the other, along an axis of
/// its largest product:
///
///     acc = zeros(256, 256)            for half in 0, 1:
///     for k:                             acc = zeros(128, 256)
///       acc += a[i, k] @ b[k, j]   ->    for k:
///     c[i, j] = acc                        acc += a[2i + half, k] @ b[k, j]
///                                        c[2i + half, j] = acc
///
/// What has no such axis is computed for both halves. Fails, and changes
/// nothing, unless the halves are independent, in values and in memory.
mlir::LogicalResult splitBlock(tile::KernelOp kernel, bool triesOtherAxis);

/// The product along whose axes a block is split; null if there is none.
tile::MmaOp findLargestProduct(tile::KernelOp kernel);

/// As `splitBlock`, along `axis` of that product, but each half falls to a
/// block of its own: the one that has it as `bit` of its rank.
mlir::LogicalResult splitAcrossBlocks(tile::KernelOp kernel, unsigned axis,
                                      unsigned bit);

/// Gives each loop whose carried tiles only accumulate products twice the
/// iterations, each with half of their k. Fails if there is no such loop.
mlir::LogicalResult splitDepth(tile::KernelOp kernel);

} // namespace tilec::tilegpu

#endif // TILEC_LIB_CONVERSION_TILETOTILEGPU_BLOCKSPLITTING_H
