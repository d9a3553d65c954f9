#include "tilec/Conversion/Common/AtomicEmitter.h"

using namespace llvm;
using namespace tilec;
using tile::AtomicKind;

SyncScope::ID AtomicEmitter::getScope(tile::MemoryScope scope) const {
  return b.getContext().getOrInsertSyncScopeID(scopes[size_t(scope)]);
}

void AtomicEmitter::emitFence(AtomicOrdering ordering,
                              tile::MemoryScope scope) {
  b.CreateFence(ordering, getScope(scope));
}

static AtomicRMWInst::BinOp getOperation(const AtomicAccess &access) {
  switch (access.kind) {
  case AtomicKind::Add:
    return access.value->getType()->isIntegerTy() ? AtomicRMWInst::Add
                                                  : AtomicRMWInst::FAdd;
  case AtomicKind::MinSigned:
    return AtomicRMWInst::Min;
  case AtomicKind::MaxSigned:
    return AtomicRMWInst::Max;
  case AtomicKind::MinUnsigned:
    return AtomicRMWInst::UMin;
  case AtomicKind::MaxUnsigned:
    return AtomicRMWInst::UMax;
  case AtomicKind::And:
    return AtomicRMWInst::And;
  case AtomicKind::Or:
    return AtomicRMWInst::Or;
  case AtomicKind::Xor:
    return AtomicRMWInst::Xor;
  default:
    return AtomicRMWInst::Xchg;
  }
}

Value *AtomicEmitter::emitInstruction(const AtomicAccess &access) {
  constexpr AtomicOrdering relaxed = AtomicOrdering::Monotonic;
  Type *type = access.value->getType();
  Align align(type->getScalarSizeInBits() / 8);
  SyncScope::ID scope = getScope(access.scope);
  auto perform = [&]() -> Values {
    if (access.kind == AtomicKind::Load) {
      LoadInst *load = b.CreateAlignedLoad(type, access.address, align);
      load->setAtomic(relaxed, scope);
      return {load};
    }
    if (access.kind == AtomicKind::Store) {
      b.CreateAlignedStore(access.value, access.address, align)
          ->setAtomic(relaxed, scope);
      return {access.value};
    }
    if (access.kind == AtomicKind::CompareExchange)
      return {b.CreateExtractValue(
          b.CreateAtomicCmpXchg(access.address, access.expected, access.value,
                                align, relaxed, relaxed, scope),
          0)};
    return {b.CreateAtomicRMW(getOperation(access), access.address,
                              access.value, align, relaxed, scope)};
  };
  return emitIf(b, access.enabled, perform,
                [&]() -> Values { return {access.getOtherwise()}; })[0];
}

/// A sum is exact enough in float32 that rounding it again changes nothing.
Value *AtomicEmitter::emitByComparing(const AtomicAccess &access) {
  Type *type = access.value->getType(), *bits = b.getInt16Ty();
  auto widen = [&](Value *x) {
    return elements.emitFloatCast(b.CreateBitCast(x, type), b.getFloatTy());
  };
  AtomicAccess step = access;
  step.kind = AtomicKind::Load;
  step.value = b.CreateBitCast(access.value, bits);
  auto attempt = [&](ValuesRef seen) -> Values {
    Value *next = access.value;
    if (access.kind == AtomicKind::Add)
      next = elements.emitFloatCast(b.CreateFAdd(widen(seen[0]), widen(next)),
                                    type);
    step.kind = AtomicKind::CompareExchange;
    step.value = b.CreateBitCast(next, bits);
    step.expected = seen[0];
    Value *found = emitInstruction(step);
    return {b.CreateICmpNE(found, seen[0]), found};
  };
  Values old = emitWhile(b, emitInstruction(step), attempt,
                         [](ValuesRef found) { return Values(found); });
  return b.CreateBitCast(old[0], type);
}

Value *AtomicEmitter::emit(AtomicAccess access) {
  Type *type = access.value->getType();
  Type *moved = b.getIntNTy(alignTo(type->getScalarSizeInBits(), 8));
  if (access.kind == AtomicKind::Add) {
    // No 16-bit integer is added atomically, so that is a bfloat16.
    moved = type->isIntegerTy(16) ? b.getBFloatTy() : type;
    if (moved->is16bitFPTy() && !canAdd(moved))
      return emitByComparing(access);
  }
  // No GPU has an instruction for this.
  if (access.kind == AtomicKind::Exchange && moved->isIntegerTy(16))
    return emitByComparing(access);
  access.value = b.CreateZExtOrBitCast(access.value, moved);
  if (access.expected)
    access.expected = b.CreateBitCast(access.expected, moved);
  Value *old = emitInstruction(access);
  return type->isIntegerTy(1) ? b.CreateIsNotNull(old)
                              : b.CreateBitCast(old, type);
}
