#ifndef TILEC_DIALECT_TILEGPU_OPS_H
#define TILEC_DIALECT_TILEGPU_OPS_H

#include "tilec/Dialect/Tile/Ops.h"
#include "tilec/Layout/Panels.h"
#include "tilec/Layout/ProductLayout.h"
#include "tilec/Layout/SharedLayout.h"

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
void setTarget(tile::KernelOp kernel, TargetAttr target);

/// Of a tile in registers.
RegisterLayout getLayout(mlir::Value tile);
mlir::RankedTensorType withLayout(mlir::Type tile,
                                  const RegisterLayout &layout);

/// The shape and element type of a tile in registers or in shared memory.
mlir::RankedTensorType getTileType(mlir::Value tile);

/// For a reshape, permute, broadcast, slice or convert: from an index in the
/// result to that of the same element in the source. A slice adds its start.
LinearMap getSourceMap(mlir::Operation *view);

/// The elements that a global access may move as one vector, as bits of the
/// tile's index in memory order.
LinearMap getVector(mlir::Operation *access);
void setVector(mlir::Operation *access, const LinearMap &vector);

/// What an asynchronous copy of `load` to `target` may move at a time.
LinearMap getCopyVector(mlir::Operation *load, SharedType target);

/// The tile that a load, store, gather or scatter moves.
mlir::Value getMovedTile(mlir::Operation *access);

/// The allocation that `shared` is, or is a stage of.
AllocOp getAllocation(mlir::Value shared);

/// With no instruction, the product is made of scalar multiply-adds.
ProductLayout getProductLayout(ProductShape shape, InstructionAttr instruction);

/// How much of k a product reads from shared memory at a time.
int64_t getStepDepth(ProductShape shape, InstructionAttr instruction);

/// How wide an asynchronous instruction can be, given its accumulator's layout.
int64_t getInstructionWidth(const RegisterLayout &acc, int64_t columns);

std::optional<Panels> findPanels(SharedType type);

/// How the copy engine moves a tile of `array` to `target`, if it can.
std::optional<Box> findBox(tile::ArrayType array, SharedType target);

/// One stage of a ring's signals.
SharedType getSignalType(mlir::MLIRContext *context);

/// What a thread needs beside its tiles, for addresses and temporaries.
constexpr unsigned spareRegisters = 40;

/// The most that a thread of `kernel` can have, if `blocks` share a
/// multiprocessor: by default as many as the kernel's hint asks for.
unsigned countRegistersPerThread(tile::KernelOp kernel, unsigned blocks = 0);

/// What passes that fill shared memory leave free, so that a conversion can
/// always be done in rounds.
constexpr uint64_t minScratchBytes = 4096;

} // namespace tilec::tilegpu

#endif // TILEC_DIALECT_TILEGPU_OPS_H
