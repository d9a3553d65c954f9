#ifndef TILEC_LIB_TARGET_NVIDIA_PTXEMITTER_H
#define TILEC_LIB_TARGET_NVIDIA_PTXEMITTER_H

#include "tilec/Conversion/TileGPUToLLVM/GPUEmitter.h"

namespace tilec {

/// `capability` is 89 for sm_89.
std::unique_ptr<GPUEmitter> createPTXEmitter(llvm::IRBuilderBase &builder,
                                             unsigned capability);
std::unique_ptr<AsyncEmitter> createHopperEmitter(llvm::IRBuilderBase &builder);

} // namespace tilec

#endif // TILEC_LIB_TARGET_NVIDIA_PTXEMITTER_H
