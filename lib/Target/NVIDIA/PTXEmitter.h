#ifndef TILEC_LIB_TARGET_NVIDIA_PTXEMITTER_H
#define TILEC_LIB_TARGET_NVIDIA_PTXEMITTER_H

#include "tilec/Conversion/TileGPUToLLVM/GPUEmitter.h"

namespace tilec {

std::unique_ptr<GPUEmitter> createPTXEmitter(llvm::IRBuilderBase &builder);

} // namespace tilec

#endif // TILEC_LIB_TARGET_NVIDIA_PTXEMITTER_H
