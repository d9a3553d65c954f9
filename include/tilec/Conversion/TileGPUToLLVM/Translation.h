#ifndef TILEC_CONVERSION_TILEGPUTOLLVM_TRANSLATION_H
#define TILEC_CONVERSION_TILEGPUTOLLVM_TRANSLATION_H

#include "tilec/Conversion/TileGPUToLLVM/GPUEmitter.h"
#include "tilec/Dialect/TileGPU/Ops.h"

namespace tilec::tilegpu {

/// Defines `entry` in `module` as the code of one thread of `kernel`, whose
/// shared memory must be allocated and whose barriers must be placed.
/// `emitter` must build with `builder`.
void translateToLLVM(tile::KernelOp kernel, llvm::StringRef entry,
                     llvm::Module &module, llvm::IRBuilderBase &builder,
                     GPUEmitter &emitter);

} // namespace tilec::tilegpu

#endif // TILEC_CONVERSION_TILEGPUTOLLVM_TRANSLATION_H
