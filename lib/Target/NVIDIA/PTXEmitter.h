#ifndef TILEC_LIB_TARGET_NVIDIA_PTXEMITTER_H
#define TILEC_LIB_TARGET_NVIDIA_PTXEMITTER_H

#include "tilec/Conversion/TileGPUToLLVM/GPUEmitter.h"
#include "tilec/Conversion/TileGPUToLLVM/TensorEmitter.h"

namespace tilec {

/// `capability` is 89 for sm_89.
std::unique_ptr<GPUEmitter> createPTXEmitter(llvm::IRBuilderBase &builder,
                                             unsigned capability);
std::unique_ptr<AsyncEmitter> createHopperEmitter(llvm::IRBuilderBase &builder,
                                                  unsigned capability);
std::unique_ptr<TensorEmitter>
createBlackwellEmitter(llvm::IRBuilderBase &builder);

/// The descriptor of a matrix in shared memory, as wgmma takes it. It counts in
/// units of 16 bytes. Its low word has the address and the stride of the
/// panels; its high one, the stride of eight rows and the swizzle, which is 1,
/// 2 or 3 for panels of 128, 64 or 32 bytes.
struct MatrixDescriptor {
  explicit MatrixDescriptor(const SharedMatrix &matrix);

  /// The part of the low word that is known only at run time.
  static llvm::Value *getAddress(llvm::IRBuilderBase &b,
                                 const SharedMatrix &matrix);

  uint32_t low;
  uint32_t high;
};

} // namespace tilec

#endif // TILEC_LIB_TARGET_NVIDIA_PTXEMITTER_H
