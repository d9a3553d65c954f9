// The hardware's approximations flush denormals, whatever mode the wave is in.

#include "GCNArithmetic.h"
#include "tilec/Support/ByteFloat.h"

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

// These instructions convert a pair, and a lone element goes in twice.

Value *GCNArithmetic::emitFromFNUZ(Value *x, DType from) {
  Values pair = unpack(b, x, b.getInt8Ty());
  assert(pair.size() <= 2);
  Value *codes = pack(b, {pair.front(), pair.back()}, b.getInt16Ty());
  Value *floats = b.CreateIntrinsic(
      from == DType::Float8E4M3FNUZ ? Intrinsic::amdgcn_cvt_pk_f32_fp8
                                    : Intrinsic::amdgcn_cvt_pk_f32_bf8,
      {}, {b.CreateZExt(codes, b.getInt32Ty()), /*highHalf=*/b.getFalse()});
  return pair.size() == 1 ? b.CreateExtractElement(floats, uint64_t(0))
                          : floats;
}

Value *GCNArithmetic::emitToFNUZ(Value *x, DType to) {
  const ByteFloat &format = *ByteFloat::get(to);
  auto limit = [&](double sign) {
    return ConstantFP::get(x->getType(), sign * format.decode(format.largest));
  };
  // The instruction would overflow to NaN.
  Value *clamped = b.CreateMinNum(b.CreateMaxNum(x, limit(-1)), limit(1));
  Values pair = unpack(b, b.CreateSelect(b.CreateFCmpUNO(x, x), x, clamped),
                       b.getFloatTy());
  assert(pair.size() <= 2);
  Value *word = b.CreateIntrinsic(
      to == DType::Float8E4M3FNUZ ? Intrinsic::amdgcn_cvt_pk_fp8_f32
                                  : Intrinsic::amdgcn_cvt_pk_bf8_f32,
      {},
      {pair.front(), pair.back(), b.getInt32(0), /*highHalf=*/b.getFalse()});
  return b.CreateBitCast(b.CreateTrunc(word, b.getIntNTy(8 * pair.size())),
                         x->getType()->getWithNewType(b.getInt8Ty()));
}

Value *GCNArithmetic::emitNativeCast(Value *x, DType from, DType to) {
  const ByteFloat *format = ByteFloat::get(from == DType::Float32 ? to : from);
  if (!hasFNUZ || !format || !format->hasUnsignedZero)
    return GPUEmitter::emitNativeCast(x, from, to);
  return from == DType::Float32 ? emitToFNUZ(x, to) : emitFromFNUZ(x, from);
}
