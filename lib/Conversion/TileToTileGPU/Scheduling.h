#ifndef TILEC_LIB_CONVERSION_TILETOTILEGPU_SCHEDULING_H
#define TILEC_LIB_CONVERSION_TILETOTILEGPU_SCHEDULING_H

#include "tilec/Dialect/TileGPU/Ops.h"

/// How a kernel's work is dealt out: the size of a block, and the instruction
/// and the warps' shares of each product.
namespace tilec::tilegpu {

BlockShape chooseBlockShape(tile::KernelOp kernel);

struct ProductPlan {
  ProductShape shape;
  /// Null if no matrix instruction fits.
  InstructionAttr instruction;
  RegisterLayout acc;
};

ProductPlan planProduct(tile::MmaOp product, BlockShape block);

} // namespace tilec::tilegpu

#endif // TILEC_LIB_CONVERSION_TILETOTILEGPU_SCHEDULING_H
