#include "Real.h"
#include "tilec/Conversion/Common/ElementEmitter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
namespace arith = mlir::arith;
namespace math = mlir::math;

namespace tilec {

static CmpInst::Predicate getPredicate(arith::CmpIPredicate predicate) {
  // In the order of arith's enumeration.
  constexpr CmpInst::Predicate predicates[] = {
      CmpInst::ICMP_EQ,  CmpInst::ICMP_NE,  CmpInst::ICMP_SLT,
      CmpInst::ICMP_SLE, CmpInst::ICMP_SGT, CmpInst::ICMP_SGE,
      CmpInst::ICMP_ULT, CmpInst::ICMP_ULE, CmpInst::ICMP_UGT,
      CmpInst::ICMP_UGE};
  return predicates[static_cast<unsigned>(predicate)];
}

/// Padded lanes hold zero, and x86 traps on a zero divisor, or on the least
/// integer over -1, even if the quotient is never stored. Dividing by one
/// instead also gives the wrapped result for the latter.
static Value *getSafeDivisor(IRBuilderBase &b, Value *x, Value *y,
                             bool isSigned) {
  if (match(y, m_StrictlyPositive()))
    return y;
  Type *type = x->getType();
  Value *traps = b.CreateIsNull(y);
  if (isSigned) {
    Constant *least = ConstantInt::get(
        type, APInt::getSignedMinValue(type->getScalarSizeInBits()));
    Value *overflows =
        b.CreateAnd(b.CreateICmpEQ(x, least),
                    b.CreateICmpEQ(y, Constant::getAllOnesValue(type)));
    traps = b.CreateOr(traps, overflows);
  }
  return b.CreateSelect(traps, ConstantInt::get(type, 1), y);
}

/// `x / y`, rounded down or up instead of towards zero.
static Value *emitRoundedDivision(IRBuilderBase &b, Value *x, Value *y,
                                  bool up) {
  Type *type = x->getType();
  Constant *zero = Constant::getNullValue(type);
  bool positive = match(y, m_StrictlyPositive());
  if (const APInt *power = nullptr; positive && match(y, m_Power2(power))) {
    Value *floor = b.CreateAShr(x, power->logBase2());
    if (!up)
      return floor;
    Value *inexact = b.CreateIsNotNull(b.CreateAnd(x, *power - 1));
    return b.CreateAdd(floor, b.CreateZExt(inexact, type));
  }

  Value *quotient = b.CreateSDiv(x, y);
  Value *rest = b.CreateSub(x, b.CreateMul(quotient, y));
  // The fraction that was dropped has the sign of `rest / y`.
  if (!positive)
    rest = b.CreateSelect(b.CreateIsNeg(y), b.CreateNeg(rest), rest);
  if (up)
    return b.CreateAdd(quotient,
                       b.CreateZExt(b.CreateICmpSGT(rest, zero), type));
  return b.CreateSub(quotient, b.CreateZExt(b.CreateIsNeg(rest), type));
}

static Value *emitDivision(IRBuilderBase &b, mlir::Operation *op, Value *x,
                           Value *y) {
  bool isSigned = !isa<arith::DivUIOp, arith::RemUIOp, arith::CeilDivUIOp>(op);
  Type *type = x->getType();
  // One bit has no room for the divisor +1.
  if (type->isIntOrIntVectorTy(1)) {
    Type *byte = type->getWithNewBitWidth(8);
    return b.CreateTrunc(emitDivision(b, op, b.CreateIntCast(x, byte, isSigned),
                                      b.CreateIntCast(y, byte, isSigned)),
                         type);
  }

  Value *divisor = getSafeDivisor(b, x, y, isSigned);
  if (isa<arith::FloorDivSIOp, arith::CeilDivSIOp>(op))
    return emitRoundedDivision(b, x, divisor, isa<arith::CeilDivSIOp>(op));
  if (isSigned)
    return isa<arith::RemSIOp>(op) ? b.CreateSRem(x, divisor)
                                   : b.CreateSDiv(x, divisor);
  // IndexFacts relies on a zero divisor acting as one too large for the type.
  auto ifZero = [&](Value *special, Value *usual) {
    return divisor == y ? usual
                        : b.CreateSelect(b.CreateIsNull(y), special, usual);
  };
  if (isa<arith::RemUIOp>(op))
    return ifZero(x, b.CreateURem(x, divisor));
  Value *quotient = b.CreateUDiv(x, divisor);
  if (isa<arith::DivUIOp>(op))
    return ifZero(Constant::getNullValue(type), quotient);
  Value *inexact = b.CreateICmpNE(b.CreateMul(quotient, divisor), x);
  return b.CreateAdd(quotient, b.CreateZExt(inexact, type));
}

static Value *emitShift(IRBuilderBase &b, Instruction::BinaryOps opcode,
                        Value *x, Value *amount) {
  Type *type = x->getType();
  Constant *most = ConstantInt::get(type, type->getScalarSizeInBits() - 1);
  Value *fits = b.CreateICmpULE(amount, most);
  if (match(fits, m_One()))
    return b.CreateBinOp(opcode, x, amount);
  if (opcode == Instruction::AShr)
    return b.CreateAShr(x, b.CreateSelect(fits, amount, most));
  return b.CreateSelect(fits, b.CreateBinOp(opcode, x, amount),
                        Constant::getNullValue(type));
}

/// By squaring. With a negative exponent only 1 and -1 do not come to zero.
static Value *emitPower(IRBuilderBase &b, Value *x, Value *y) {
  Type *type = x->getType();
  Constant *one = ConstantInt::get(type, 1);
  auto test = [&](ValuesRef carried) {
    Values tested = {emitAny(b, b.CreateIsNotNull(carried[2]))};
    append_range(tested, carried);
    return tested;
  };
  auto step = [&](ValuesRef carried) -> Values {
    Value *power = carried[0], *base = carried[1], *exponent = carried[2];
    Value *isOdd = b.CreateIsNotNull(b.CreateAnd(exponent, one));
    return {b.CreateSelect(isOdd, b.CreateMul(power, base), power),
            b.CreateMul(base, base),
            emitShift(b, Instruction::LShr, exponent, one)};
  };
  Value *power = emitWhile(b, {one, x, y}, test, step)[0];
  Value *size = b.CreateBinaryIntrinsic(Intrinsic::abs, x, b.getFalse());
  Value *vanishes = b.CreateAnd(b.CreateIsNeg(y), b.CreateICmpNE(size, one));
  return b.CreateSelect(vanishes, Constant::getNullValue(type), power);
}

Value *ElementEmitter::emitIntegerOp(mlir::Operation *op, ValuesRef operands) {
  Value *x = operands.front();
  Value *y = operands.back();
  auto binary = [&](Instruction::BinaryOps opcode) {
    return [&, opcode](auto) { return b.CreateBinOp(opcode, x, y); };
  };
  auto shift = [&](Instruction::BinaryOps opcode) {
    return [&, opcode](auto) { return emitShift(b, opcode, x, y); };
  };
  auto intrinsic = [&](Intrinsic::ID id) {
    return [&, id](auto) { return b.CreateBinaryIntrinsic(id, x, y); };
  };
  return TypeSwitch<mlir::Operation *, Value *>(op)
      .Case<arith::AddIOp>(binary(Instruction::Add))
      .Case<arith::SubIOp>(binary(Instruction::Sub))
      .Case<arith::MulIOp>(binary(Instruction::Mul))
      .Case<arith::AndIOp>(binary(Instruction::And))
      .Case<arith::OrIOp>(binary(Instruction::Or))
      .Case<arith::XOrIOp>(binary(Instruction::Xor))
      .Case<arith::ShLIOp>(shift(Instruction::Shl))
      .Case<arith::ShRUIOp>(shift(Instruction::LShr))
      .Case<arith::ShRSIOp>(shift(Instruction::AShr))
      .Case<arith::MinSIOp>(intrinsic(Intrinsic::smin))
      .Case<arith::MaxSIOp>(intrinsic(Intrinsic::smax))
      .Case<arith::MinUIOp>(intrinsic(Intrinsic::umin))
      .Case<arith::MaxUIOp>(intrinsic(Intrinsic::umax))
      .Case([&](math::IPowIOp) { return emitPower(b, x, y); })
      .Case([&](math::AbsIOp) {
        return b.CreateBinaryIntrinsic(Intrinsic::abs, x, b.getFalse());
      })
      .Case([&](arith::CmpIOp compare) {
        return b.CreateICmp(getPredicate(compare.getPredicate()), x, y);
      })
      .Default([&](auto) { return emitDivision(b, op, x, y); });
}

} // namespace tilec
