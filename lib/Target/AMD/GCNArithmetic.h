#ifndef TILEC_LIB_TARGET_AMD_GCNARITHMETIC_H
#define TILEC_LIB_TARGET_AMD_GCNARITHMETIC_H

#include "tilec/Conversion/TileGPUToLLVM/GPUEmitter.h"

namespace tilec {

/// The part of AMD's emitter that computes on elements.
class GCNArithmetic : public GPUEmitter {
public:
  using GPUEmitter::GPUEmitter;

protected:
  llvm::Value *emitFlushingExp2(llvm::Value *x) override;
  llvm::Value *emitSaturate(llvm::Value *x) override;
  llvm::Value *emitExp2(llvm::Value *x) override;
  llvm::Value *emitNativeRounded(tile::RoundedOp op,
                                 ValuesRef operands) override;

private:
  llvm::Value *callOnEach(llvm::Intrinsic::ID intrinsic, llvm::Value *x);
};

} // namespace tilec

#endif // TILEC_LIB_TARGET_AMD_GCNARITHMETIC_H
