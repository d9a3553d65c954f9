#ifndef TILEC_LIB_DIALECT_TILECPU_JOINS_H
#define TILEC_LIB_DIALECT_TILECPU_JOINS_H

#include "tilec/Dialect/TileCPU/Ops.h"

/// Operations that share a loop nest are moved together, and all but the last
/// are marked.
namespace tilec::tilecpu {

/// Lets neighbouring stores share their loops, and so what they both read.
void joinStores(mlir::Block &block);

/// Lets the first reduction of an elementwise tile run as that is stored.
void joinReduction(BufferOp buffer);

} // namespace tilec::tilecpu

#endif // TILEC_LIB_DIALECT_TILECPU_JOINS_H
