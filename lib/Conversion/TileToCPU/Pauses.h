#ifndef TILEC_LIB_CONVERSION_TILETOCPU_PAUSES_H
#define TILEC_LIB_CONVERSION_TILETOCPU_PAUSES_H

#include "Emission.h"

/// The calls by which a kernel lets its host end the launch, or run another
/// block. TileToCPU.h has their interface.
namespace tilec::tilecpu {

/// At the start of `entry`.
void beginPauses(Emission &e, tile::KernelOp kernel, llvm::Function &entry);

/// At the start of `block`. Does nothing unless that is the body of a loop or
/// of the kernel.
void emitPause(Emission &e, mlir::Block &block);

} // namespace tilec::tilecpu

#endif // TILEC_LIB_CONVERSION_TILETOCPU_PAUSES_H
