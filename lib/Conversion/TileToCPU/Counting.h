#ifndef TILEC_LIB_CONVERSION_TILETOCPU_COUNTING_H
#define TILEC_LIB_CONVERSION_TILETOCPU_COUNTING_H

#include "tilec/Conversion/Common/ControlFlow.h"

#include "llvm/IR/MDBuilder.h"

/// Arithmetic on counters, which are i64 and not negative. It emits nothing
/// where a constant decides, so that no dead loop is emitted either.
namespace tilec::tilecpu {

inline llvm::Value *emitAnd(llvm::IRBuilderBase &b, llvm::Value *x,
                            llvm::Value *y) {
  return x == b.getTrue() ? y : y == b.getTrue() ? x : b.CreateAnd(x, y);
}

inline llvm::Value *emitMin(llvm::IRBuilderBase &b, llvm::Value *x,
                            llvm::Value *y) {
  return x == y ? x : b.CreateSelect(b.CreateICmpSLT(x, y), x, y);
}

inline llvm::Value *emitMax(llvm::IRBuilderBase &b, llvm::Value *x,
                            llvm::Value *y) {
  return x == y ? x : b.CreateSelect(b.CreateICmpSGT(x, y), x, y);
}

/// To the left, or if `bits` is negative to the right.
inline llvm::Value *emitShift(llvm::IRBuilderBase &b, llvm::Value *x,
                              int bits) {
  return bits > 0   ? b.CreateShl(x, bits)
         : bits < 0 ? b.CreateLShr(x, -bits)
                    : x;
}

inline llvm::Value *emitDivideUp(llvm::IRBuilderBase &b, llvm::Value *x,
                                 uint64_t powerOfTwo) {
  return powerOfTwo == 1
             ? x
             : b.CreateLShr(b.CreateAdd(x, b.getInt64(powerOfTwo - 1)),
                            llvm::Log2_64(powerOfTwo));
}

/// `major * size + minor`.
inline llvm::Value *emitCombined(llvm::IRBuilderBase &b, llvm::Value *major,
                                 uint64_t size, llvm::Value *minor) {
  return b.CreateNSWAdd(b.CreateNSWMul(major, b.getInt64(size)), minor);
}

/// A loop from 0 to `count` that carries nothing.
inline void emitRepeat(llvm::IRBuilderBase &b, llvm::Value *count,
                       llvm::function_ref<void(llvm::Value *)> body) {
  if (count == b.getInt64(1))
    return body(b.getInt64(0));
  emitFor(b, b.getInt64(0), count, b.getInt64(1), {},
          [&](llvm::Value *i, ValuesRef) {
            body(i);
            return Values();
          });
}

/// A branch with one side, that gives nothing.
inline void emitOnlyIf(llvm::IRBuilderBase &b, llvm::Value *condition,
                       llvm::function_ref<void()> then) {
  emitIf(b, condition, [&] {
    then();
    return Values();
  });
}

/// A branch whose first side is seldom taken. That side saves the registers it
/// needs, and takes none from the loops around it.
inline Values emitRareIf(llvm::IRBuilderBase &b, llvm::Value *condition,
                         llvm::function_ref<Values()> then,
                         llvm::function_ref<Values()> otherwise = nullptr) {
  llvm::BasicBlock *test = b.GetInsertBlock();
  Values results = emitIf(b, condition, then, otherwise);
  if (!llvm::isa<llvm::Constant>(condition))
    test->getTerminator()->setMetadata(
        llvm::LLVMContext::MD_prof,
        llvm::MDBuilder(b.getContext()).createUnlikelyBranchWeights());
  return results;
}

} // namespace tilec::tilecpu

#endif // TILEC_LIB_CONVERSION_TILETOCPU_COUNTING_H
