#ifndef TILEC_LIB_CONVERSION_TILETOTILEGPU_SCHEDULING_H
#define TILEC_LIB_CONVERSION_TILETOTILEGPU_SCHEDULING_H

#include "tilec/Dialect/TileGPU/Ops.h"

/// How a kernel's work is dealt out: the size of a block, and the instruction
/// and the warps' shares of each product.
namespace tilec::tilegpu {

/// Those that fit the shape of `product` and take these types, in order of
/// preference.
llvm::SmallVector<InstructionAttr> findInstructions(tile::MmaOp product,
                                                    mlir::Type lhs,
                                                    mlir::Type rhs,
                                                    mlir::Type acc);

/// Whether `product` may get an instruction that keeps fewer bits of its sums
/// than their type has, as those for 8-bit floats do on Ada and Hopper, and
/// its author has not allowed that.
bool hasShortSums(tile::MmaOp product);

/// Converts the operands and accumulators that no instruction takes as they
/// are, where that is exact, and keeps short sums out of loops.
void widenProducts(tile::KernelOp kernel);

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
