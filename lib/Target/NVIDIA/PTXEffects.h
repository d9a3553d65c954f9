#ifndef TILEC_LIB_TARGET_NVIDIA_PTXEFFECTS_H
#define TILEC_LIB_TARGET_NVIDIA_PTXEFFECTS_H

#include "tilec/Conversion/Common/AtomicEmitter.h"
#include "tilec/Conversion/Common/Printing.h"

namespace tilec {

/// `addsBFloat` holds from sm_90 on.
std::unique_ptr<AtomicEmitter> createPTXAtomicEmitter(llvm::IRBuilderBase &b,
                                                      ElementEmitter &elements,
                                                      bool addsBFloat);

void emitPTXPrint(llvm::IRBuilderBase &b, const Message &message);

} // namespace tilec

#endif // TILEC_LIB_TARGET_NVIDIA_PTXEFFECTS_H
