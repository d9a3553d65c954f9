// atomicrmw, cmpxchg, and atomic loads and stores.

#include "Core/Atomics.h"
#include "AMDGPU/Translator.h"

using llvm::AtomicRMWInst;
using llvm::dyn_cast;

namespace tilec::sim::amdgpu {

static std::optional<AtomicOp> operationOf(const AtomicRMWInst &inst) {
  switch (inst.getOperation()) {
  case AtomicRMWInst::Xchg:
    return AtomicOp::Exchange;
  case AtomicRMWInst::Add:
  case AtomicRMWInst::FAdd:
    return AtomicOp::Add;
  case AtomicRMWInst::Min:
  case AtomicRMWInst::UMin:
    return AtomicOp::Min;
  case AtomicRMWInst::Max:
  case AtomicRMWInst::UMax:
    return AtomicOp::Max;
  case AtomicRMWInst::And:
    return AtomicOp::And;
  case AtomicRMWInst::Or:
    return AtomicOp::Or;
  case AtomicRMWInst::Xor:
    return AtomicOp::Xor;
  default:
    return std::nullopt;
  }
}

static Regs addVector(Translator &t, const AtomicRMWInst &inst) {
  Type type = t.elementType(inst.getType());
  Regs values = t.read(inst.getValOperand()), old;
  Reg address = t.readScalar(inst.getPointerOperand());
  checkAtomicVector(t, address, values.size() * type.bytes());
  for (auto [i, value] : llvm::enumerate(values))
    old.push_back(emitAtomic(
        t, Space::Global, AtomicOp::Add, type,
        t.emit(IntOp::Add, u64, {address, t.constant(i * type.bytes())}),
        value));
  return old;
}

Regs translateAtomic(Translator &t, const llvm::Instruction &inst) {
  const auto *store = dyn_cast<llvm::StoreInst>(&inst);
  const llvm::Value *pointer = inst.getOperand(store ? 1 : 0);
  if (t.spaceOf(pointer->getType()->getPointerAddressSpace()) != Space::Global)
    return {t.fail("unsupported: an atomic outside global memory")};
  auto emit = [&](AtomicOp op, const llvm::Value *value, bool isSigned = false,
                  Reg expected = reg::zero) {
    if (value->getType()->isVectorTy())
      return t.fail("unsupported: an atomic on a vector");
    return emitAtomic(
        t, Space::Global, op, t.elementType(value->getType(), isSigned),
        t.readScalar(pointer),
        op == AtomicOp::Load ? reg::zero : t.readScalar(value), expected);
  };

  if (store) {
    emit(AtomicOp::Exchange, store->getValueOperand());
    return {};
  }
  if (const auto *swap = dyn_cast<llvm::AtomicCmpXchgInst>(&inst)) {
    const llvm::Value *value = swap->getNewValOperand();
    Reg expected = t.readScalar(swap->getCompareOperand());
    Reg old = emit(AtomicOp::CompareExchange, value, false, expected);
    return {old, t.compare(t.elementType(value->getType()), relation::equal,
                           old, expected)};
  }
  const auto *update = dyn_cast<AtomicRMWInst>(&inst);
  if (!update)
    return {emit(AtomicOp::Load, &inst)};
  std::optional<AtomicOp> op = operationOf(*update);
  if (!op)
    return {t.fail("unknown instruction")};
  if (*op == AtomicOp::Add && inst.getType()->isVectorTy())
    return addVector(t, *update);
  return {emit(*op, update->getValOperand(),
               llvm::is_contained({AtomicRMWInst::Min, AtomicRMWInst::Max},
                                  update->getOperation()))};
}

} // namespace tilec::sim::amdgpu
