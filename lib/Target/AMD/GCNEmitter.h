#ifndef TILEC_LIB_TARGET_AMD_GCNEMITTER_H
#define TILEC_LIB_TARGET_AMD_GCNEMITTER_H

#include "tilec/Conversion/TileGPUToLLVM/GPUEmitter.h"

namespace tilec {

/// `hasFNUZ` if the chip's own 8-bit floats are the `fnuz` ones.
std::unique_ptr<GPUEmitter> createGCNEmitter(llvm::IRBuilderBase &builder,
                                             llvm::StringRef chip,
                                             unsigned lanes, bool hasFNUZ);

} // namespace tilec

#endif // TILEC_LIB_TARGET_AMD_GCNEMITTER_H
