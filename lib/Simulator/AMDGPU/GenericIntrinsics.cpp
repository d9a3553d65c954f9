// The llvm.* intrinsics that are not AMD's own.

#include "AMDGPU/Translator.h"

#include "llvm/IR/IntrinsicInst.h"

using llvm::ArrayRef;
using llvm::CallInst;
namespace Intrinsic = llvm::Intrinsic;

namespace tilec::sim::amdgpu {

static Regs mapArguments(Translator &t, const CallInst &call,
                         Translator::ElementFunction function) {
  return t.mapElements({call.arg_begin(), call.arg_end()}, function);
}

static Type sourceType(Translator &t, const CallInst &call,
                       bool isSigned = false) {
  return t.elementType(call.getArgOperand(0)->getType(), isSigned);
}

template <typename Op>
static Regs elementwise(Translator &t, const CallInst &call, Op op,
                        bool isSigned = false,
                        Rounding rounding = Rounding::NearestEven) {
  Mode mode(t.elementType(call.getType(), isSigned),
            sourceType(t, call, isSigned));
  mode.rounding = rounding;
  return mapArguments(t, call,
                      [&](ArrayRef<Reg> in) { return t.emit(op, mode, in); });
}

static Regs round(Translator &t, const CallInst &call, Rounding rounding) {
  return elementwise(t, call, FloatOp::Round, false, rounding);
}

static Regs funnelShift(Translator &t, const CallInst &call, bool isLeft) {
  Type type = sourceType(t, call);
  Reg width = t.constant(type.bits);
  return mapArguments(t, call, [&](ArrayRef<Reg> in) {
    Reg amount = t.emit(IntOp::Remainder, type, {in[2], width});
    Reg rest = t.emit(IntOp::Subtract, u32, {width, amount});
    Reg high = t.emit(IntOp::ShiftLeft, type, {in[0], isLeft ? amount : rest});
    Reg low = t.emit(IntOp::ShiftRight, type, {in[1], isLeft ? rest : amount});
    return t.emit(IntOp::Or, type, {high, low});
  });
}

static Regs swapBytes(Translator &t, const CallInst &call) {
  unsigned bits = sourceType(t, call).bits;
  return mapArguments(t, call, [&](ArrayRef<Reg> in) {
    Regs bytes = t.repack(in[0], bits, 8);
    std::reverse(bytes.begin(), bytes.end());
    return t.repack(bytes, 8, bits).front();
  });
}

static Regs compareThreeWays(Translator &t, const CallInst &call,
                             bool isSigned) {
  Type type = sourceType(t, call, isSigned);
  return mapArguments(t, call, [&](ArrayRef<Reg> in) {
    return t.emit(IntOp::Subtract, t.elementType(call.getType()),
                  {t.compare(type, relation::greater, in[0], in[1]),
                   t.compare(type, relation::less, in[0], in[1])});
  });
}

static Regs withOverflow(Translator &t, const llvm::WithOverflowInst &call) {
  Type type = sourceType(t, call, call.isSigned());
  bool adds = call.getBinaryOp() == llvm::Instruction::Add;
  bool multiplies = call.getBinaryOp() == llvm::Instruction::Mul;
  Regs overflows;
  Regs results = mapArguments(t, call, [&](ArrayRef<Reg> in) {
    IntOp op = adds ? IntOp::Add : IntOp::Subtract;
    Reg result = t.emit(multiplies ? IntOp::MultiplyAdd : op, type, in);
    // A product fits if its high half merely extends its low one.
    Reg wrapped = multiplies ? t.emit(IntOp::ShiftRight, type,
                                      {result, t.constant(type.bits)})
                             : result;
    IntOp exact = adds ? IntOp::SaturatingAdd : IntOp::SaturatingSubtract;
    overflows.push_back(
        t.compare(type, relation::less | relation::greater, wrapped,
                  t.emit(multiplies ? IntOp::MultiplyHigh : exact, type, in)));
    return result;
  });
  results.append(overflows);
  return results;
}

static Regs splitExponent(Translator &t, const CallInst &call) {
  Type type = sourceType(t, call);
  Regs results = mapArguments(t, call, [&](ArrayRef<Reg> in) {
    return t.emit(FloatOp::Fraction, type, in);
  });
  results.append(mapArguments(t, call, [&](ArrayRef<Reg> in) {
    return t.emit(FloatOp::Exponent, {s64, type}, in);
  }));
  return results;
}

static Regs scale(Translator &t, const CallInst &call) {
  Type exponent = t.elementType(call.getArgOperand(1)->getType(), true);
  return mapArguments(t, call, [&](ArrayRef<Reg> in) {
    return t.emit(FloatOp::Scale, sourceType(t, call),
                  {in[0], t.emit(IntOp::Clamp, {s32, exponent}, in[1])});
  });
}

Regs translateGenericCall(Translator &t, const CallInst &call) {
  if (const auto *checked = llvm::dyn_cast<llvm::WithOverflowInst>(&call))
    return withOverflow(t, *checked);

  Intrinsic::ID id = call.getIntrinsicID();
  switch (id) {
  case Intrinsic::smin:
  case Intrinsic::umin:
    return elementwise(t, call, IntOp::Min, id == Intrinsic::smin);
  case Intrinsic::smax:
  case Intrinsic::umax:
    return elementwise(t, call, IntOp::Max, id == Intrinsic::smax);
  case Intrinsic::sadd_sat:
  case Intrinsic::uadd_sat:
    return elementwise(t, call, IntOp::SaturatingAdd,
                       id == Intrinsic::sadd_sat);
  case Intrinsic::ssub_sat:
  case Intrinsic::usub_sat:
    return elementwise(t, call, IntOp::SaturatingSubtract,
                       id == Intrinsic::ssub_sat);
  case Intrinsic::scmp:
  case Intrinsic::ucmp:
    return compareThreeWays(t, call, id == Intrinsic::scmp);
  case Intrinsic::abs:
    return elementwise(t, call, IntOp::Abs, /*isSigned=*/true);
  case Intrinsic::ctpop:
    return elementwise(t, call, IntOp::CountOnes);
  case Intrinsic::ctlz:
    return elementwise(t, call, IntOp::CountLeadingZeros);
  case Intrinsic::cttz:
    return elementwise(t, call, IntOp::CountTrailingZeros);
  case Intrinsic::bitreverse:
    return elementwise(t, call, IntOp::ReverseBits);
  case Intrinsic::ptrmask:
    return elementwise(t, call, IntOp::And);
  case Intrinsic::bswap:
    return swapBytes(t, call);
  case Intrinsic::fshl:
  case Intrinsic::fshr:
    return funnelShift(t, call, id == Intrinsic::fshl);

  case Intrinsic::fma:
  case Intrinsic::fmuladd:
    return elementwise(t, call, FloatOp::MultiplyAdd);
  case Intrinsic::minnum:
  case Intrinsic::minimumnum:
    return elementwise(t, call, FloatOp::Min);
  case Intrinsic::maxnum:
  case Intrinsic::maximumnum:
    return elementwise(t, call, FloatOp::Max);
  case Intrinsic::minimum:
    return elementwise(t, call, FloatOp::MinOrNaN);
  case Intrinsic::maximum:
    return elementwise(t, call, FloatOp::MaxOrNaN);
  case Intrinsic::fabs:
    return elementwise(t, call, FloatOp::Abs);
  case Intrinsic::copysign:
    return elementwise(t, call, FloatOp::CopySign);
  case Intrinsic::canonicalize:
    return elementwise(t, call, FloatOp::Convert);
  case Intrinsic::is_fpclass:
    return elementwise(t, call, FloatOp::Classify);
  case Intrinsic::sqrt:
    return elementwise(t, call, FloatOp::Sqrt);
  case Intrinsic::exp:
    return elementwise(t, call, FloatOp::Exp);
  case Intrinsic::exp2:
    return elementwise(t, call, FloatOp::Exp2);
  case Intrinsic::log:
    return elementwise(t, call, FloatOp::Log);
  case Intrinsic::log2:
    return elementwise(t, call, FloatOp::Log2);
  case Intrinsic::sin:
    return elementwise(t, call, FloatOp::Sin);
  case Intrinsic::cos:
    return elementwise(t, call, FloatOp::Cos);
  case Intrinsic::ldexp:
    return scale(t, call);
  case Intrinsic::frexp:
    return splitExponent(t, call);
  case Intrinsic::floor:
    return round(t, call, Rounding::Down);
  case Intrinsic::ceil:
    return round(t, call, Rounding::Up);
  case Intrinsic::trunc:
    return round(t, call, Rounding::Zero);
  case Intrinsic::round:
    return round(t, call, Rounding::NearestAway);
  case Intrinsic::rint:
  case Intrinsic::nearbyint:
  case Intrinsic::roundeven:
    return round(t, call, Rounding::NearestEven);
  case Intrinsic::fptosi_sat:
  case Intrinsic::fptoui_sat:
    return elementwise(t, call, FloatOp::ToInteger, id == Intrinsic::fptosi_sat,
                       Rounding::Zero);

  case Intrinsic::trap:
    t.append(Flow::Trap);
    return {};
  case Intrinsic::assume: {
    // A promise that does not hold could have been compiled to anything.
    Reg holds = t.readScalar(call.getArgOperand(0));
    t.append(Flow::Trap).guard = holds;
    return {};
  }
  case Intrinsic::lifetime_start:
  case Intrinsic::lifetime_end:
  case Intrinsic::experimental_noalias_scope_decl:
    return {};
  default:
    return {t.fail("unknown instruction")};
  }
}

} // namespace tilec::sim::amdgpu
