#ifndef TILEC_LIB_CONVERSION_TILETOCPU_PACKING_H
#define TILEC_LIB_CONVERSION_TILETOCPU_PACKING_H

#include "Emission.h"

namespace tilec::tilecpu {

/// Elements of the tile `operand`, in the type `sum`.
llvm::Value *widenFactor(Emission &e, llvm::Value *value, mlir::Value operand,
                         llvm::Type *sum, bool isUnsigned);

/// Empties the slots of every kept pack, before a range of blocks.
void emitEmptySlots(Emission &e, tile::KernelOp kernel);

/// A joined pack only gets its place.
void emitPack(Emission &e, PackOp op);

/// Packs the rows from `first` up to `end`, at the start of a joined pack.
void emitPackRows(Emission &e, PackOp op, llvm::Value *first, llvm::Value *end);

} // namespace tilec::tilecpu

#endif // TILEC_LIB_CONVERSION_TILETOCPU_PACKING_H
