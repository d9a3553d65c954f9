#ifndef TILEC_LIB_TARGET_NVIDIA_PTXARITHMETIC_H
#define TILEC_LIB_TARGET_NVIDIA_PTXARITHMETIC_H

#include "tilec/Conversion/TileGPUToLLVM/GPUEmitter.h"

namespace tilec {

/// The part of NVIDIA's emitter that computes on elements.
class PTXArithmetic : public GPUEmitter {
public:
  /// `capability` is 89 for sm_89.
  PTXArithmetic(llvm::IRBuilderBase &builder, unsigned capability)
      : GPUEmitter(builder), capability(capability) {}

protected:
  llvm::Value *emitFlushingExp2(llvm::Value *x) override;
  llvm::Value *emitSaturate(llvm::Value *x) override;
  llvm::Value *emitExp2(llvm::Value *x) override;
  llvm::Value *emitRsqrt(llvm::Value *x) override;
  llvm::Value *emitNativeRounded(tile::RoundedOp op,
                                 ValuesRef operands) override;
  llvm::Value *emitNativeCast(llvm::Value *x, DType from, DType to) override;

  const unsigned capability;

private:
  llvm::Value *callOnEach(llvm::Intrinsic::ID intrinsic, llvm::Value *x);
  llvm::Value *emitFloat8Cast(llvm::Value *x, DType from, DType to);
};

} // namespace tilec

#endif // TILEC_LIB_TARGET_NVIDIA_PTXARITHMETIC_H
