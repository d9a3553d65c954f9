#ifndef TILEC_LIB_TARGET_AMD_GCNARITHMETIC_H
#define TILEC_LIB_TARGET_AMD_GCNARITHMETIC_H

#include "tilec/Conversion/TileGPUToLLVM/GPUEmitter.h"

namespace tilec {

/// The part of AMD's emitter that computes on elements.
class GCNArithmetic : public GPUEmitter {
public:
  GCNArithmetic(llvm::IRBuilderBase &builder, bool hasFNUZ)
      : GPUEmitter(builder), hasFNUZ(hasFNUZ) {}

protected:
  llvm::Value *emitFlushingExp2(llvm::Value *x) override;
  llvm::Value *emitSaturate(llvm::Value *x) override;
  llvm::Value *emitExp2(llvm::Value *x) override;
  llvm::Value *emitNativeRounded(tile::RoundedOp op,
                                 ValuesRef operands) override;
  llvm::Value *emitNativeCast(llvm::Value *x, DType from, DType to) override;

private:
  llvm::Value *emitFromFNUZ(llvm::Value *x, DType from);
  llvm::Value *emitToFNUZ(llvm::Value *x, DType to);
  llvm::Value *callOnEach(llvm::Intrinsic::ID intrinsic, llvm::Value *x);

  bool hasFNUZ;
};

} // namespace tilec

#endif // TILEC_LIB_TARGET_AMD_GCNARITHMETIC_H
