#ifndef TILEC_CONVERSION_TILEGPUTOLLVM_TRANSLATION_H
#define TILEC_CONVERSION_TILEGPUTOLLVM_TRANSLATION_H

#include "tilec/Artifact/TensorMap.h"
#include "tilec/Conversion/TileGPUToLLVM/GPUEmitter.h"
#include "tilec/Dialect/TileGPU/Ops.h"

namespace tilec::tilegpu {

/// The name of metadata that a module has if its kernel has PTX of its own.
constexpr llvm::StringLiteral inlinePTXMark = "tilec.inline_ptx";

/// Reports an error for a `tile.inline_ptx` that LLVM could not take.
mlir::LogicalResult checkInlinePTX(tile::KernelOp kernel);

/// Defines `entry` in `module` as the code of one thread of `kernel`, whose
/// shared memory must be allocated and whose barriers must be placed.
/// `emitter` must build with `builder`. Returns the tensor maps that `entry`
/// takes after the kernel's arguments.
std::vector<TensorMap> translateToLLVM(tile::KernelOp kernel,
                                       llvm::StringRef entry,
                                       llvm::Module &module,
                                       llvm::IRBuilderBase &builder,
                                       GPUEmitter &emitter);

} // namespace tilec::tilegpu

#endif // TILEC_CONVERSION_TILEGPUTOLLVM_TRANSLATION_H
