// The hardware's approximations flush denormals, whatever mode the wave is in.

#include "GCNArithmetic.h"

#include "llvm/IR/IntrinsicsAMDGPU.h"

using namespace llvm;
using namespace tilec;
using tile::FloatFunction;

Value *GCNArithmetic::callOnEach(Intrinsic::ID intrinsic, Value *x) {
  return mapElements(x, [&](ValuesRef element) {
    return b.CreateUnaryIntrinsic(intrinsic, element[0]);
  });
}

Value *GCNArithmetic::emitFlushingExp2(Value *x) {
  return callOnEach(Intrinsic::amdgcn_exp2, x);
}

Value *GCNArithmetic::emitSaturate(Value *x) {
  return b.CreateMinNum(b.CreateMaxNum(x, ConstantFP::get(x->getType(), 0)),
                        ConstantFP::get(x->getType(), 1));
}

Value *GCNArithmetic::emitExp2(Value *x) {
  return b.CreateUnaryIntrinsic(Intrinsic::exp2, x);
}

Value *GCNArithmetic::emitNativeRounded(tile::RoundedOp op,
                                        ValuesRef operands) {
  FloatFunction function = op.getFunction();
  bool isApproximate = op.getRounding() == tile::Rounding::Approximate;
  if (function == FloatFunction::Div && isApproximate) {
    auto flush = [&](Value *x) { return op.getFlush() ? emitFlush(x) : x; };
    return flush(b.CreateFMul(flush(operands[0]),
                              callOnEach(Intrinsic::amdgcn_rcp, operands[1])));
  }
  if (function == FloatFunction::Sqrt && isApproximate && op.getFlush())
    return callOnEach(Intrinsic::amdgcn_sqrt, operands[0]);
  if (function == FloatFunction::Rsqrt && op.getFlush())
    return callOnEach(Intrinsic::amdgcn_rsq, operands[0]);
  return GPUEmitter::emitNativeRounded(op, operands);
}
