#ifndef TILEC_DIALECT_TILECPU_OPS_H
#define TILEC_DIALECT_TILECPU_OPS_H

#include "tilec/Dialect/Tile/Ops.h"
#include "tilec/Dialect/Tile/Traits.h"

#include "tilec/Dialect/TileCPU/Dialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "tilec/Dialect/TileCPU/Attrs.h.inc"
#define GET_OP_CLASSES
#include "tilec/Dialect/TileCPU/Ops.h.inc"

namespace tilec::tilecpu {

/// The dialect's description says what these attributes mean.
constexpr llvm::StringLiteral targetName = "tilecpu.target",
                              arenaName = "tilecpu.arena",
                              offsetsName = "tilecpu.offsets",
                              joinedName = "tilecpu.joined",
                              nontemporalName = "tilecpu.nontemporal",
                              combinedName = "tilecpu.combined";

constexpr unsigned lineBytes = 64;

/// The processor that the kernel around `op` is for; null if none is attached.
TargetAttr getTarget(mlir::Operation *op);
/// Reports an error if none is.
mlir::LogicalResult requireTarget(tile::KernelOp kernel);

} // namespace tilec::tilecpu

#endif // TILEC_DIALECT_TILECPU_OPS_H
