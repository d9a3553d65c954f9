#ifndef TILEC_DIALECT_TILEGPU_OPS_H
#define TILEC_DIALECT_TILEGPU_OPS_H

#include "tilec/Dialect/Tile/Ops.h"
#include "tilec/Dialect/TileGPU/Effects.h"
#include "tilec/Layout/Panels.h"
#include "tilec/Layout/ProductLayout.h"
#include "tilec/Layout/SharedLayout.h"
#include "tilec/Layout/TensorLayout.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace tilec {
// NOLINTNEXTLINE(readability-identifier-naming): found by LLVM's hashing.
inline llvm::hash_code hash_value(const LinearMap &map) {
  return llvm::hash_combine_range(map.columns);
}
} // namespace tilec

#include "tilec/Dialect/TileGPU/Dialect.h.inc"
#include "tilec/Dialect/TileGPU/Enums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "tilec/Dialect/TileGPU/Attrs.h.inc"
#define GET_TYPEDEF_CLASSES
#include "tilec/Dialect/TileGPU/Types.h.inc"

namespace tilec::tilegpu {
bool hasValidLayout(mlir::Type tile);
} // namespace tilec::tilegpu

#define GET_OP_CLASSES
#include "tilec/Dialect/TileGPU/Ops.h.inc"

namespace tilec::tilegpu {

/// The GPU that the kernel around `op` is for; null if none is attached.
TargetAttr getTarget(mlir::Operation *op);
/// Reports an error if none is.
mlir::LogicalResult requireTarget(tile::KernelOp kernel);
void setTarget(tile::KernelOp kernel, TargetAttr target);

/// The symbol of a kernel that may be launched by other code than tilec's,
/// which passes nothing but the kernel's own arguments.
constexpr llvm::StringLiteral standaloneName = "tilegpu.standalone";

using tile::containsAny;
using tile::getConstant;
using tile::getSuccessors;
using tile::isKernelArgument;
using tile::resize;

/// The first and the last operation of `block` that is, or holds, one of `ops`.
std::pair<mlir::Operation *, mlir::Operation *>
findSpan(llvm::ArrayRef<mlir::Operation *> ops, mlir::Block *block);

inline bool isTile(mlir::Value value) {
  return llvm::isa<mlir::RankedTensorType>(value.getType());
}

/// Of a tile in registers.
RegisterLayout getLayout(mlir::Value tile);
mlir::RankedTensorType withLayout(mlir::Type tile,
                                  const RegisterLayout &layout);

/// The shape and element type of a tile in registers or in shared memory.
mlir::RankedTensorType getTileType(mlir::Value tile);

/// For a reshape, permute, broadcast, slice or convert: from an index in the
/// result to that of the same element in the source. A slice adds its start.
LinearMap getSourceMap(mlir::Operation *view);

/// Whether the result of `op` is in the registers of its operand.
bool renamesRegisters(mlir::Operation *op);
/// The value behind any such operations.
mlir::Value skipRenamings(mlir::Value tile);
/// The same, and behind broadcasts: what sets the registers.
mlir::Value findRegisterOrigin(mlir::Value tile);

/// Whether `op` touches no memory, and needs nothing from another thread.
bool staysInThread(mlir::Operation *op);

/// The elements that a global access may move as one vector, as bits of the
/// tile's index in memory order.
LinearMap getVector(mlir::Operation *access);
void setVector(mlir::Operation *access, const LinearMap &vector);

/// The same, or more if only the end of the array's `axis` may cut them short.
/// An asynchronous copy can stop within such a run.
LinearMap getRun(mlir::Operation *access);
void setRun(mlir::Operation *access, const LinearMap &run, unsigned axis);
std::optional<unsigned> getRaggedAxis(mlir::Operation *access);

/// What an asynchronous copy of `load` to `target` may move at a time.
LinearMap getCopyVector(mlir::Operation *load, SharedType target);

/// Whether `op` adds floats, and what was there before goes unused.
bool isReduction(tile::AtomicOp op);

/// Whether `op` loads a tile that a loop with products only passes to its next
/// iteration.
bool isPrefetch(mlir::Operation *op);

/// Of a load or a gather.
bool padsWithZero(mlir::Operation *load);

/// Whether the tile's rows are known to start at multiples of 16 bytes from
/// those of its array.
bool startsAligned(tile::AccessOpInterface access);

/// The allocation that `shared` is, or is a stage of.
AllocOp getAllocation(mlir::Value shared);
/// What uses `alloc` or a stage of it.
llvm::SmallVector<mlir::Operation *> getAccessors(AllocOp alloc);

inline bool isInTensorMemory(mlir::Value shared) {
  auto type = llvm::dyn_cast<SharedType>(shared.getType());
  return type && type.getInTensorMemory();
}

/// Moves `read`, and the elementwise work that follows from it alone, down to
/// where it is needed, since the tile takes no registers until then.
void sink(ReadOp read);

/// With no instruction, the product is made of scalar multiply-adds.
ProductLayout getProductLayout(ProductShape shape, InstructionAttr instruction);

/// Of a product whose operands are the scales, `count` of them along k.
ProductLayout getScalesLayout(ProductShape shape, int64_t count,
                              InstructionAttr instruction);

/// How much of k a product reads from shared memory at a time.
int64_t getStepDepth(ProductShape shape, InstructionAttr instruction);

/// How the threads hold that much of an operand.
RegisterLayout getStepLayout(MmaOp product, bool isLeft);

/// How wide an asynchronous instruction can be, given its accumulator's layout.
int64_t getInstructionWidth(InstructionAttr instruction,
                            const RegisterLayout &acc, int64_t columns);

std::optional<Panels> findPanels(SharedType type);

/// How TMA moves a tile of `array` to `target`, if it can, in equal shares for
/// the blocks that differ in the bits of `sharedBy`.
std::optional<Box> findBox(tile::ArrayType array, SharedType target,
                           unsigned sharedBy = 0);

/// A stage's mbarrier, and its count of the warps that have released it. In a
/// channel, the mbarriers for which parties 1 and 0 wait.
SharedType getMBarrierType(mlir::MLIRContext *context);

/// What passes that fill shared memory leave free, so that a conversion can
/// always be done in rounds.
constexpr uint64_t minScratchBytes = 4096;

} // namespace tilec::tilegpu

#endif // TILEC_DIALECT_TILEGPU_OPS_H
