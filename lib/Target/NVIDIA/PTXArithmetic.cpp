#include "PTXArithmetic.h"
#include "InlinePTX.h"

#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;
using namespace tilec;
using tile::FloatFunction;
using tile::Rounding;

Value *PTXArithmetic::callOnEach(Intrinsic::ID intrinsic, Value *x) {
  return mapElements(x, [&](ValuesRef element) {
    return b.CreateIntrinsic(element[0]->getType(), intrinsic, element);
  });
}

Value *PTXArithmetic::emitFlushingExp2(Value *x) {
  return callOnEach(Intrinsic::nvvm_ex2_approx_ftz, x);
}

Value *PTXArithmetic::emitSaturate(Value *x) {
  return callOnEach(Intrinsic::nvvm_saturate_f, x);
}

Value *PTXArithmetic::emitExp2(Value *x) {
  return callOnEach(Intrinsic::nvvm_ex2_approx, x);
}

Value *PTXArithmetic::emitRsqrt(Value *x) {
  return callOnEach(Intrinsic::nvvm_rsqrt_approx_f, x);
}

/// Without `.ftz` and the type.
static std::string getOpcode(FloatFunction function, Rounding rounding) {
  // In the order of the enumeration.
  constexpr const char *modes[] = {".rn",  ".rz",   ".rm",    ".rp",
                                   ".rna", ".full", ".approx"};
  switch (function) {
  case FloatFunction::Min:
  case FloatFunction::MinOrNaN:
    return "min";
  case FloatFunction::Max:
  case FloatFunction::MaxOrNaN:
    return "max";
  case FloatFunction::Rsqrt:
    return "rsqrt.approx";
  default:
    return stringifyEnum(function).str() + modes[unsigned(rounding)];
  }
}

Value *PTXArithmetic::emitNativeRounded(tile::RoundedOp op,
                                        ValuesRef operands) {
  FloatFunction function = op.getFunction();
  if (function == FloatFunction::Exp || function == FloatFunction::Exp2)
    return GPUEmitter::emitNativeRounded(op, operands);
  if (function == FloatFunction::Tanh &&
      (op.getFlush() || op.getRounding() != Rounding::Approximate))
    return nullptr;

  Type *type = operands.front()->getType()->getScalarType();
  std::string opcode = getOpcode(function, op.getRounding());
  if (op.getFlush())
    opcode += ".ftz";
  if (function == FloatFunction::MinOrNaN ||
      function == FloatFunction::MaxOrNaN)
    opcode += ".NaN";
  opcode += type->isDoubleTy() ? ".f64" : ".f32";
  return mapElements(operands, [&](ValuesRef elements) {
    return computeInPTX(b, opcode, type, elements);
  });
}

/// These instructions convert a pair, and a lone element goes in twice.
Value *PTXArithmetic::emitFloat8Cast(Value *x, DType from, DType to) {
  bool narrows = from == DType::Float32;
  StringRef pairType =
      (narrows ? to : from) == DType::Float8E5M2 ? "e5m2x2" : "e4m3x2";
  Values pair = unpack(b, x, x->getType()->getScalarType());
  assert(pair.size() <= 2);
  Value *first = pair.front(), *last = pair.back();
  Value *packed =
      narrows ? computeInPTX(b, "cvt.rn.satfinite." + pairType + ".f32",
                             b.getInt16Ty(), {last, first})
              : computeInPTX(b, "cvt.rn.f16x2." + pairType, b.getInt32Ty(),
                             pack(b, {first, last}, b.getInt16Ty()));
  Value *result = b.CreateBitCast(
      packed, FixedVectorType::get(narrows ? b.getInt8Ty() : b.getHalfTy(), 2));
  if (pair.size() == 1)
    result = b.CreateExtractElement(result, uint64_t(0));
  return narrows ? result : emitFloatCast(result, b.getFloatTy());
}

Value *PTXArithmetic::emitNativeCast(Value *x, DType from, DType to) {
  DType narrow = from == DType::Float32 ? to : from;
  if (capability >= 89 &&
      (narrow == DType::Float8E4M3FN || narrow == DType::Float8E5M2))
    return emitFloat8Cast(x, from, to);
  if (to == DType::BFloat16)
    return b.CreateFPTrunc(x, x->getType()->getWithNewType(b.getBFloatTy()));
  // Before this, ties only round away from zero.
  if (to == DType::TFloat32 && capability >= 90)
    return mapElements(x, [&](ValuesRef element) {
      return b.CreateBitCast(
          computeInPTX(b, "cvt.rn.tf32.f32", b.getInt32Ty(), element),
          b.getFloatTy());
    });
  return GPUEmitter::emitNativeCast(x, from, to);
}
