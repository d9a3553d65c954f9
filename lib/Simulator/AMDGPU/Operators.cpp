// LLVM's instructions.

#include "AMDGPU/Translator.h"
#include "Core/Handlers.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/InlineAsm.h"

using llvm::ArrayRef;
using llvm::cast;
using llvm::Operator;
using Opcode = llvm::Instruction;

namespace tilec::sim::amdgpu {

static ArrayRef<llvm::Use> operandsOf(const Operator &op) {
  return {op.op_begin(), op.op_end()};
}

template <typename Op>
static Regs elementwise(Translator &t, const Operator &op, Op operation,
                        bool isSigned = false) {
  Mode mode(t.elementType(op.getType(), isSigned),
            t.elementType(op.getOperand(0)->getType(), isSigned));
  return t.mapElements(operandsOf(op), [&](ArrayRef<Reg> in) {
    return t.emit(operation, mode, in);
  });
}

/// A shift by the width or more is poison: the hardware wraps the amount.
static Regs shift(Translator &t, const Operator &op, IntOp operation,
                  bool isSigned = false) {
  Type type = t.elementType(op.getType(), isSigned);
  Type amount = Type::integer(type.bits);
  const auto *known = llvm::dyn_cast<llvm::ConstantInt>(op.getOperand(1));
  return t.mapElements(operandsOf(op), [&](ArrayRef<Reg> in) {
    if (known && known->getValue().ult(type.bits))
      return t.emit(operation, type, in);
    Reg count = t.emit(IntOp::Convert, amount, in[1]);
    return t.select(
        t.compare(u64, relation::less, count, t.constant(type.bits)),
        t.emit(operation, type, {in[0], count}), reg::poison);
  });
}

static unsigned relationsOf(llvm::CmpInst::Predicate predicate) {
  // LLVM numbers its floating-point predicates by the same four bits.
  if (llvm::CmpInst::isFPPredicate(predicate))
    return predicate;
  using llvm::ICmpInst;
  unsigned relations =
      ICmpInst::isTrueWhenEqual(predicate) ? relation::equal : 0;
  if (ICmpInst::isLT(predicate) || ICmpInst::isLE(predicate))
    return relations | relation::less;
  if (ICmpInst::isGT(predicate) || ICmpInst::isGE(predicate))
    return relations | relation::greater;
  return relations ? relations : relation::less | relation::greater;
}

static Regs compare(Translator &t, const Operator &op) {
  const auto &inst = cast<llvm::CmpInst>(op);
  Type type = t.elementType(op.getOperand(0)->getType(), inst.isSigned());
  return t.mapElements(operandsOf(op), [&](ArrayRef<Reg> in) {
    return t.compare(type, relationsOf(inst.getPredicate()), in[0], in[1]);
  });
}

static Regs truncateToInteger(Translator &t, const Operator &op,
                              bool isSigned) {
  Mode mode(t.elementType(op.getType(), isSigned),
            t.elementType(op.getOperand(0)->getType()));
  mode.rounding = Rounding::Zero;
  return t.mapElements(operandsOf(op), [&](ArrayRef<Reg> in) {
    return t.emit(FloatOp::ToInteger, mode, in);
  });
}

static Regs castAddressSpace(Translator &t, const Operator &op) {
  auto baseOf = [&](const llvm::Value *pointer) {
    return genericBase(t.spaceOf(pointer->getType()->getPointerAddressSpace()));
  };
  Reg distance = t.constant(baseOf(op.getOperand(0)) - baseOf(&op));
  return t.mapElements(operandsOf(op), [&](ArrayRef<Reg> in) {
    return t.emit(IntOp::Add, t.elementType(op.getType()), {in[0], distance});
  });
}

static Regs computeAddress(Translator &t, const Operator &op) {
  Type pointer = t.elementType(op.getType());
  return t.mapElements(operandsOf(op), [&](ArrayRef<Reg> in) {
    Reg address = in[0];
    auto step = llvm::gep_type_begin(op);
    for (Reg index : in.drop_front()) {
      if (llvm::StructType *type = step.getStructTypeOrNull()) {
        uint64_t offset = t.layout.getStructLayout(type)->getElementOffset(
            cast<llvm::Constant>(step.getOperand())
                ->getUniqueInteger()
                .getZExtValue());
        address = t.emit(IntOp::Add, pointer, {address, t.constant(offset)});
      } else {
        Type indexType = t.elementType(step.getOperand()->getType(), true);
        uint64_t stride =
            step.getSequentialElementStride(t.layout).getKnownMinValue();
        // A product is formed in the index's type, which must hold the stride.
        if (extend(stride, indexType) != stride)
          index = t.emit(IntOp::Convert, {s64, std::exchange(indexType, s64)},
                         index);
        address = t.emit(IntOp::MultiplyAdd, {pointer, indexType},
                         {index, t.constant(stride), address});
      }
      ++step;
    }
    return address;
  });
}

/// Whether the index operand `index` of `op` is `position`.
static Reg isAt(Translator &t, const Operator &op, unsigned index,
                unsigned position) {
  const llvm::Value *value = op.getOperand(index);
  Reg wide = t.emit(IntOp::Convert, t.elementType(value->getType()),
                    t.readScalar(value));
  return t.compare(u64, relation::equal, wide, t.constant(position));
}

static Regs extractElement(Translator &t, const Operator &op) {
  Regs vector = t.read(op.getOperand(0));
  if (const auto *index = llvm::dyn_cast<llvm::ConstantInt>(op.getOperand(1)))
    return {index->getValue().ult(vector.size()) ? vector[index->getZExtValue()]
                                                 : reg::poison};
  Reg result = reg::poison;
  for (auto [position, element] : llvm::enumerate(vector))
    result = t.select(isAt(t, op, 1, position), element, result);
  return {result};
}

static Regs insertElement(Translator &t, const Operator &op) {
  Regs vector = t.read(op.getOperand(0));
  Reg value = t.readScalar(op.getOperand(1));
  const auto *index = llvm::dyn_cast<llvm::ConstantInt>(op.getOperand(2));
  for (auto [position, element] : llvm::enumerate(vector)) {
    if (!index)
      element = t.select(isAt(t, op, 2, position), value, element);
    else if (index->equalsInt(position))
      element = value;
  }
  return vector;
}

static Regs shuffleVector(Translator &t, const Operator &op) {
  Regs both = t.read(op.getOperand(0));
  both.append(t.read(op.getOperand(1)));
  const auto *inst = llvm::dyn_cast<llvm::ShuffleVectorInst>(&op);
  Regs result;
  for (int index : inst ? inst->getShuffleMask()
                        : cast<llvm::ConstantExpr>(op).getShuffleMask())
    result.push_back(static_cast<size_t>(index) < both.size() ? both[index]
                                                              : reg::poison);
  return result;
}

/// The registers of `whole`, of type `type`, that belong to one member.
static llvm::MutableArrayRef<Reg> memberOf(Translator &t, Regs &whole,
                                           llvm::Type *type,
                                           ArrayRef<unsigned> path) {
  unsigned first = 0;
  for (unsigned index : path) {
    for (unsigned before = 0; before < index && !t.hasFailed(); ++before)
      first +=
          t.registerCount(llvm::ExtractValueInst::getIndexedType(type, before));
    type = llvm::ExtractValueInst::getIndexedType(type, index);
  }
  if (t.hasFailed())
    return {};
  return llvm::MutableArrayRef(whole).slice(first, t.registerCount(type));
}

static Regs extractValue(Translator &t, const llvm::ExtractValueInst &inst) {
  const llvm::Value *aggregate = inst.getAggregateOperand();
  Regs whole = t.read(aggregate);
  return Regs(memberOf(t, whole, aggregate->getType(), inst.getIndices()));
}

static Regs insertValue(Translator &t, const llvm::InsertValueInst &inst) {
  Regs whole = t.read(inst.getAggregateOperand());
  for (auto [to, from] :
       llvm::zip(memberOf(t, whole, inst.getType(), inst.getIndices()),
                 t.read(inst.getInsertedValueOperand())))
    to = from;
  return whole;
}

/// The alignment that an access claims is checked, since code relies on it.
static Access accessOf(Translator &t, const llvm::Instruction &inst) {
  llvm::Type *type = llvm::getLoadStoreType(&inst);
  Type element = t.elementType(type);
  if (type->isVectorTy() && element.bits % 8)
    t.fail("unsupported: an access to a vector of bits");
  return {t.spaceOf(llvm::getLoadStoreAddressSpace(&inst)), element,
          t.readScalar(llvm::getLoadStorePointerOperand(&inst)), 0,
          llvm::getLoadStoreAlignment(&inst).value()};
}

static Regs allocate(Translator &t, const llvm::AllocaInst &inst) {
  std::optional<llvm::TypeSize> size = inst.getAllocationSize(t.layout);
  if (!size)
    return {t.fail("unsupported: an allocation whose size varies")};
  return {t.constant(
      t.allocateLocal(size->getKnownMinValue(), inst.getAlign().value()))};
}

static void fence(Translator &t, const llvm::FenceInst &inst) {
  llvm::StringRef scope =
      inst.getContext().getSyncScopeName(inst.getSyncScopeID()).value_or("");
  if (llvm::isReleaseOrStronger(inst.getOrdering()) &&
      !scope.starts_with("wavefront") && !scope.starts_with("singlethread"))
    t.append(executeFence);
}

static Regs call(Translator &t, const llvm::CallInst &inst) {
  if (const auto *text =
          llvm::dyn_cast<llvm::InlineAsm>(inst.getCalledOperand());
      text && text->getAsmString().empty() &&
      text->getConstraintString() == "=v,0")
    return t.read(inst.getArgOperand(0));
  const llvm::Function *callee = inst.getCalledFunction();
  if (!callee || !callee->isIntrinsic())
    return {t.fail("unknown instruction: only intrinsics can be called")};
  if (callee->getName().starts_with("llvm.amdgcn.mfma.") ||
      callee->getName().starts_with("llvm.amdgcn.wmma."))
    return translateMatrixProduct(t, inst);
  return callee->getName().starts_with("llvm.amdgcn.")
             ? translateTargetCall(t, inst)
             : translateGenericCall(t, inst);
}

Regs translateOperator(Translator &t, const Operator &op) {
  constexpr bool isSigned = true;
  switch (op.getOpcode()) {
  case Opcode::Add:
    return elementwise(t, op, IntOp::Add);
  case Opcode::Sub:
    return elementwise(t, op, IntOp::Subtract);
  case Opcode::Mul:
    return elementwise(t, op, IntOp::MultiplyAdd);
  case Opcode::UDiv:
  case Opcode::SDiv:
    return elementwise(t, op, IntOp::Divide, op.getOpcode() == Opcode::SDiv);
  case Opcode::URem:
  case Opcode::SRem:
    return elementwise(t, op, IntOp::Remainder, op.getOpcode() == Opcode::SRem);
  case Opcode::And:
    return elementwise(t, op, IntOp::And);
  case Opcode::Or:
    return elementwise(t, op, IntOp::Or);
  case Opcode::Xor:
    return elementwise(t, op, IntOp::Xor);
  case Opcode::Shl:
    return shift(t, op, IntOp::ShiftLeft);
  case Opcode::LShr:
    return shift(t, op, IntOp::ShiftRight);
  case Opcode::AShr:
    return shift(t, op, IntOp::ShiftRight, isSigned);
  case Opcode::FNeg:
    return elementwise(t, op, FloatOp::Negate);
  case Opcode::FAdd:
    return elementwise(t, op, FloatOp::Add);
  case Opcode::FSub:
    return elementwise(t, op, FloatOp::Subtract);
  case Opcode::FMul:
    return elementwise(t, op, FloatOp::Multiply);
  case Opcode::FDiv:
    return elementwise(t, op, FloatOp::Divide);
  case Opcode::FRem:
    return elementwise(t, op, FloatOp::Remainder);
  case Opcode::ICmp:
  case Opcode::FCmp:
    return compare(t, op);
  case Opcode::Select:
    return t.mapElements(operandsOf(op), [&](ArrayRef<Reg> in) {
      return t.select(in[0], in[1], in[2]);
    });
  case Opcode::Freeze: // A frozen value is still one that nothing computed.
    return t.read(op.getOperand(0));

  case Opcode::Trunc:
  case Opcode::ZExt:
  case Opcode::SExt:
  case Opcode::PtrToInt:
  case Opcode::PtrToAddr:
  case Opcode::IntToPtr:
    return elementwise(t, op, IntOp::Convert, op.getOpcode() == Opcode::SExt);
  case Opcode::FPTrunc:
  case Opcode::FPExt:
    return elementwise(t, op, FloatOp::Convert);
  case Opcode::UIToFP:
  case Opcode::SIToFP:
    return elementwise(t, op, FloatOp::FromInteger,
                       op.getOpcode() == Opcode::SIToFP);
  case Opcode::FPToUI:
  case Opcode::FPToSI:
    return truncateToInteger(t, op, op.getOpcode() == Opcode::FPToSI);
  case Opcode::BitCast:
    return t.repack(t.read(op.getOperand(0)),
                    t.elementType(op.getOperand(0)->getType()).bits,
                    t.elementType(op.getType()).bits);
  case Opcode::AddrSpaceCast:
    return castAddressSpace(t, op);

  case Opcode::ExtractElement:
    return extractElement(t, op);
  case Opcode::InsertElement:
    return insertElement(t, op);
  case Opcode::ShuffleVector:
    return shuffleVector(t, op);
  case Opcode::ExtractValue:
    return extractValue(t, cast<llvm::ExtractValueInst>(op));
  case Opcode::InsertValue:
    return insertValue(t, cast<llvm::InsertValueInst>(op));

  case Opcode::GetElementPtr:
    return computeAddress(t, op);
  case Opcode::Alloca:
    return allocate(t, cast<llvm::AllocaInst>(op));
  case Opcode::Load: {
    Regs results = t.temporaries(op.getType());
    t.load(accessOf(t, cast<llvm::Instruction>(op)), results);
    return results;
  }
  case Opcode::Store:
    t.store(accessOf(t, cast<llvm::Instruction>(op)), t.read(op.getOperand(0)));
    return {};
  case Opcode::Fence:
    fence(t, cast<llvm::FenceInst>(op));
    return {};
  case Opcode::Call:
    return call(t, cast<llvm::CallInst>(op));
  default:
    return {t.fail("unknown instruction")};
  }
}

} // namespace tilec::sim::amdgpu
