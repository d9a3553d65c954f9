#ifndef TILEC_LIB_CONVERSION_TILETOCPU_STREAMING_H
#define TILEC_LIB_CONVERSION_TILETOCPU_STREAMING_H

#include "Emission.h"

/// An ordinary store first reads the line that it is about to replace. A
/// *streaming* store goes straight to memory, which saves that read, and costs
/// nothing if the array would not have stayed in the cache anyway.
namespace tilec::tilecpu {

/// Whether the store or scatter `op` should stream `tile`, whose elements are
/// consecutive in memory along `run`. An i1, or null for never.
llvm::Value *shouldStream(Emission &e, mlir::Operation *op, mlir::Value tile,
                          BitRange run);

/// Orders all streaming stores before whatever the thread does next.
void emitStreamingFence(Emission &e);

} // namespace tilec::tilecpu

#endif // TILEC_LIB_CONVERSION_TILETOCPU_STREAMING_H
