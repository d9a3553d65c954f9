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

/// Whether `root` or anything within it matches.
bool containsAny(mlir::Operation *root,
                 llvm::function_ref<bool(mlir::Operation *)> matches);

bool isKernelArgument(mlir::Value value);

/// The arguments and results that an operand of `scf` control flow is passed
/// to; none for any other operation.
llvm::SmallVector<mlir::Value, 2> getSuccessors(mlir::OpOperand &operand);

mlir::Value getConstant(mlir::ImplicitLocOpBuilder &b, int64_t value,
                        mlir::Type type);
/// A signed scalar in another width.
mlir::Value resize(mlir::ImplicitLocOpBuilder &b, mlir::Value value,
                   mlir::Type type);

/// The kernel's arguments, and the results of `tile.from_address`, in whose
/// memory `array` may be.
llvm::SmallVector<mlir::Value, 2> getRoots(mlir::Value array);

/// The array that `op` itself reads, or writes; null if there is none.
mlir::Value getReadArray(mlir::Operation *op);
mlir::Value getWrittenArray(mlir::Operation *op);

/// Whether two arrays may have an element in common.
bool mayAlias(mlir::Value first, mlir::Value second);

/// Whether no access may move across `op`: it acquires or releases, is a
/// barrier, or is assembly with effects.
bool isSynchronizing(mlir::Operation *op);

/// Whether `op` itself may write to memory of `array`.
bool mayWrite(mlir::Operation *op, mlir::Value array);

/// Whether anything in `scope` may write to memory of `array`, or make another
/// block's writes to it visible.
bool mayBeWritten(mlir::Value array, mlir::Operation *scope);

/// For each argument, whether the kernel may store to it.
llvm::SmallVector<bool> getWrittenArguments(KernelOp kernel);

} // namespace tilec::tile

#endif // TILEC_DIALECT_TILE_OPS_H
