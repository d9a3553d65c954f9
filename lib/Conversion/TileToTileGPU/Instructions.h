#ifndef TILEC_LIB_CONVERSION_TILETOTILEGPU_INSTRUCTIONS_H
#define TILEC_LIB_CONVERSION_TILETOTILEGPU_INSTRUCTIONS_H

#include "tilec/Dialect/TileGPU/Ops.h"

/// How a kernel's work is dealt out: the size of a block, and the instruction
/// and the warps' shares of each product.
namespace tilec::tilegpu {

/// In a block.
constexpr unsigned maxThreads = 1024;

/// Those that fit the shape of `product` and take these types and its scales,
/// in order of preference; or else the smallest, if repeating rows or columns
/// fills it.
llvm::SmallVector<InstructionAttr> findInstructions(tile::MmaOp product,
                                                    mlir::Type lhs,
                                                    mlir::Type rhs,
                                                    mlir::Type acc);
/// The same for its own types.
llvm::SmallVector<InstructionAttr> getInstructions(tile::MmaOp product);

/// Whether `product` may get an instruction that keeps fewer bits of its sums
/// than their type has, as those for 8-bit floats do on Ada and Hopper, and
/// its author has not allowed that.
bool hasShortSums(tile::MmaOp product);

/// The size of a block that suits the kernel's tiles, whatever its hints.
unsigned countUsualWarps(tile::KernelOp kernel);

/// Reports an error unless the kernel has a target and `num_warps`.
mlir::LogicalResult requireSchedule(tile::KernelOp kernel);
/// That of a kernel whose `num_warps` is set.
BlockShape getBlockShape(tile::KernelOp kernel);

/// On a kernel: operands that a loop does not change wait in shared memory,
/// even if they are small enough for registers.
constexpr llvm::StringLiteral sharedOperandsName = "tilegpu.shared_operands";

/// Whether a product's result is another's left operand, or the reverse.
bool isInChain(tile::MmaOp product);

struct ProductPlan {
  ProductShape shape;
  /// Null if no matrix instruction fits.
  InstructionAttr instruction;
  RegisterLayout acc;
  /// Those of the scales, if it has any.
  llvm::SmallVector<RegisterLayout, 2> scales;

  bool isInTensorMemory() const {
    return instruction && instruction.getInTensorMemory();
  }
  /// Whether the instruction reads an operand that is contiguous across k.
  bool transposes(mlir::Type element) const;
};

ProductPlan planProduct(tile::MmaOp product, BlockShape block);

/// Whether an asynchronous instruction takes its types and shape.
bool canBeAsync(tile::MmaOp product);

bool hasTensorMemory(TargetAttr target);

/// The name of the asynchronous instructions.
inline llvm::StringRef nameFastest(TargetAttr target) {
  return hasTensorMemory(target) ? "tcgen05" : "wgmma";
}

/// Makes a remark if `instruction` is not the target's fastest kind.
void explainInstruction(tile::MmaOp product, InstructionAttr instruction);

/// The work of `convert-tile-to-tilegpu`.
void assignLayouts(tile::KernelOp kernel);

} // namespace tilec::tilegpu

#endif // TILEC_LIB_CONVERSION_TILETOTILEGPU_INSTRUCTIONS_H
