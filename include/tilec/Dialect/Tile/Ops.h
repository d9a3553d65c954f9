#ifndef TILEC_DIALECT_TILE_OPS_H
#define TILEC_DIALECT_TILE_OPS_H

#include "tilec/Dialect/Tile/Types.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "tilec/Dialect/Tile/Enums.h.inc"
#include "tilec/Dialect/Tile/Interfaces.h.inc"

#define GET_OP_CLASSES
#include "tilec/Dialect/Tile/Ops.h.inc"

namespace tilec::tile {

/// The array that `op` itself reads, or writes; null if there is none.
mlir::Value getReadArray(mlir::Operation *op);
mlir::Value getWrittenArray(mlir::Operation *op);

/// Whether two arrays may have an element in common.
bool mayAlias(mlir::Value first, mlir::Value second);

/// Whether `op` acquires or releases, so that no access may move across it.
bool isSynchronizing(mlir::Operation *op);

/// Whether anything in `scope` may write to memory of `array`, or make another
/// block's writes to it visible.
bool mayBeWritten(mlir::Value array, mlir::Operation *scope);

/// For each argument, whether the kernel may store to it.
llvm::SmallVector<bool> getWrittenArguments(KernelOp kernel);

} // namespace tilec::tile

#endif // TILEC_DIALECT_TILE_OPS_H
