#ifndef TILEC_LIB_TARGET_AMD_GCNEMITTER_H
#define TILEC_LIB_TARGET_AMD_GCNEMITTER_H

#include "tilec/Conversion/TileGPUToLLVM/GPUEmitter.h"

namespace tilec {

std::unique_ptr<GPUEmitter> createGCNEmitter(llvm::IRBuilderBase &builder,
                                             llvm::StringRef chip,
                                             unsigned lanes);

} // namespace tilec

#endif // TILEC_LIB_TARGET_AMD_GCNEMITTER_H
