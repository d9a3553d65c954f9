#ifndef TILEC_LIB_CONVERSION_TILEGPUTOLLVM_FAILURERECORD_H
#define TILEC_LIB_CONVERSION_TILEGPUTOLLVM_FAILURERECORD_H

#include "tilec/Conversion/Common/AtomicEmitter.h"
#include "tilec/Conversion/Common/Printing.h"

namespace tilec::tilegpu {

bool fitsFailureRecord(const Message &message);

/// The calling thread hands `message` to the host through a `FailureRecord`,
/// with no call. Afterwards it may trap.
void emitFailureRecord(llvm::IRBuilderBase &b, AtomicEmitter &atomics,
                       const Message &message);

} // namespace tilec::tilegpu

#endif // TILEC_LIB_CONVERSION_TILEGPUTOLLVM_FAILURERECORD_H
