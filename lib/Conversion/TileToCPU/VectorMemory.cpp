#include "VectorMemory.h"

#include "Counting.h"
#include "Prefetch.h"

#include "llvm/Analysis/VectorUtils.h"

using namespace llvm;

namespace tilec::tilecpu {

Type *getMemoryType(Type *element) {
  // Every target moves 16-bit integers well, and not every one moves halves.
  if (element->isIntegerTy(1) || element->isHalfTy())
    return Type::getIntNTy(element->getContext(), element->isHalfTy() ? 16 : 8);
  return element;
}

uint64_t getByteSize(Type *element) {
  return getMemoryType(element)->getScalarSizeInBits() / 8;
}

Value *spread(IRBuilderBase &b, Value *value, unsigned lanes) {
  if (lanes == 1 || value->getType()->isVectorTy())
    return value;
  return b.CreateVectorSplat(lanes, value);
}

Value *emitInPieces(IRBuilderBase &b, ValuesRef vectors, unsigned lanes,
                    function_ref<Value *(ValuesRef)> emit) {
  unsigned all = cast<FixedVectorType>(vectors[0]->getType())->getNumElements();
  if (all == lanes)
    return emit(vectors);
  unsigned used = std::min(all, lanes);
  Values results;
  for (unsigned first = 0; first < all; first += lanes)
    results.push_back(emit(Values(map_range(vectors, [&](Value *vector) {
      return b.CreateShuffleVector(
          vector, createSequentialMask(first, used, lanes - used));
    }))));
  return all < lanes ? b.CreateShuffleVector(results[0],
                                             createSequentialMask(0, all, 0))
                     : concatenateVectors(b, results);
}

void Access::require(IRBuilderBase &b, Value *condition) {
  Value *&known = condition->getType()->isVectorTy() ? mask : guard;
  if (condition != b.getTrue())
    known = known ? b.CreateAnd(known, condition) : condition;
  if (&known == &mask)
    isWhole = nullptr;
}

/// The `n` of a mask that says `lane < n`, as at the end of a row; or null.
static Value *findLaneLimit(IRBuilderBase &b, Value *mask) {
  auto *test = dyn_cast<ICmpInst>(mask);
  if (!test || test->getPredicate() != CmpInst::ICMP_SLT ||
      test->getOperand(0) != b.CreateStepVector(test->getOperand(0)->getType()))
    return nullptr;
  Value *limit = getSplatValue(test->getOperand(1));
  return limit ? b.CreateSExt(limit, b.getInt64Ty()) : nullptr;
}

static Value *testAllLanes(IRBuilderBase &b, const Access &access) {
  if (access.isWhole)
    return access.isWhole;
  Value *limit = findLaneLimit(b, access.mask);
  return limit ? b.CreateICmpSGE(limit, b.getInt64(access.lanes))
               : b.CreateAndReduce(access.mask);
}

static Value *toMemory(IRBuilderBase &b, const Access &access, Value *value) {
  value = spread(b, value, access.lanes);
  return b.CreateZExtOrBitCast(
      value, value->getType()->getWithNewType(getMemoryType(access.element)));
}

static Value *getPointers(IRBuilderBase &b, const Access &access) {
  return b.CreateGEP(getMemoryType(access.element), access.pointer,
                     access.offsets);
}

/// Calls `move` with `access`, or with the same as a run where it is one.
static Values tryAsRun(IRBuilderBase &b, const Access &access,
                       function_ref<Values(const Access &)> move) {
  if (!access.isLikelyRun)
    return move(access);
  Value *first = b.CreateExtractElement(access.offsets, uint64_t(0));
  Value *run = b.CreateAdd(spread(b, first, access.lanes),
                           b.CreateStepVector(access.offsets->getType()));
  return emitIf(
      b, b.CreateAndReduce(b.CreateICmpEQ(access.offsets, run)),
      [&] {
        Access plain = access;
        plain.pointer =
            b.CreateGEP(getMemoryType(access.element), access.pointer, first);
        plain.offsets = nullptr;
        return move(plain);
      },
      [&] { return move(access); });
}

Value *VectorMemory::load(const Access &access, Value *padding) {
  padding = toMemory(
      b, access, padding ? padding : Constant::getNullValue(access.element));
  Value *value = emitIf(
                     b, access.guard ? access.guard : b.getTrue(),
                     [&] {
                       return tryAsRun(b, access, [&](const Access &actual) {
                         return Values{loadLanes(actual, padding)};
                       });
                     },
                     [&] { return Values{padding}; })
                     .front();
  if (access.element->isIntegerTy(1))
    return b.CreateIsNotNull(value);
  return b.CreateBitCast(value,
                         value->getType()->getWithNewType(access.element));
}

static Value *isAligned(IRBuilderBase &b, Value *pointer, uint64_t bytes) {
  return b.CreateIsNull(
      b.CreateAnd(b.CreatePtrToInt(pointer, b.getInt64Ty()), bytes - 1));
}

static Value *canStream(IRBuilderBase &b, const Access &access) {
  if (!access.streams || access.offsets ||
      access.lanes * getByteSize(access.element) < streamedBytes)
    return b.getFalse();
  Value *result =
      b.CreateAnd(access.streams, isAligned(b, access.pointer, streamedBytes));
  return access.mask ? b.CreateAnd(result, testAllLanes(b, access)) : result;
}

void VectorMemory::store(const Access &access, Value *value) {
  value = toMemory(b, access, value);
  auto streamInPieces = [&](uint64_t bytes) {
    b.CreateAlignedStore(value, access.pointer, Align(bytes))
        ->setMetadata(LLVMContext::MD_nontemporal,
                      MDNode::get(b.getContext(),
                                  ConstantAsMetadata::get(b.getInt32(1))));
    return Values();
  };
  auto stream = [&] {
    uint64_t whole = std::min<uint64_t>(
        access.lanes * getByteSize(access.element), target.getBits() / 8);
    return emitIf(
        b,
        whole == streamedBytes ? b.getTrue()
                               : isAligned(b, access.pointer, whole),
        [&] { return streamInPieces(whole); },
        [&] { return streamInPieces(streamedBytes); });
  };
  emitIf(b, access.guard ? access.guard : b.getTrue(), [&] {
    return emitIf(b, canStream(b, access), stream, [&] {
      prefetchForStore(b, access);
      return tryAsRun(b, access, [&](const Access &actual) {
        storeLanes(actual, value);
        return Values();
      });
    });
  });
}

/// LLVM expands a masked access that the target lacks into a branch for every
/// lane, which is slow to compile and to run. AVX2's masked store is slow too.
bool VectorMemory::isOneInstruction(const Access &access, bool isLoad) const {
  bool isWide = access.element->getScalarSizeInBits() >= 32;
  if (target.hasAVX512())
    return isWide || !access.offsets;
  return target.getX86() && isLoad && isWide && !access.offsets;
}

Value *VectorMemory::loadLanes(const Access &access, Value *padding) {
  Type *type = padding->getType();
  auto loadAll = [&]() -> Value * {
    if (access.offsets)
      return b.CreateMaskedGather(type, getPointers(b, access),
                                  access.alignment);
    return b.CreateAlignedLoad(type, access.pointer, access.alignment);
  };
  if (!access.mask)
    return loadAll();
  bool isNative = isOneInstruction(access, /*isLoad=*/true);
  auto loadSome = [&]() -> Value * {
    if (!isNative)
      return b.CreateAlignedLoad(
          type, copyLanes(access, padding, /*isLoad=*/true), Align(16));
    if (access.offsets)
      return b.CreateMaskedGather(type, getPointers(b, access),
                                  access.alignment, access.mask, padding);
    return b.CreateMaskedLoad(type, access.pointer, access.alignment,
                              access.mask, padding);
  };
  if (isNative && (!access.isWhole || target.hasAVX512()))
    return loadSome();
  return emitIf(
             b, testAllLanes(b, access), [&] { return Values{loadAll()}; },
             [&] { return Values{loadSome()}; })
      .front();
}

void VectorMemory::storeLanes(const Access &access, Value *value) {
  auto storeAll = [&] {
    if (access.offsets)
      b.CreateMaskedScatter(value, getPointers(b, access), access.alignment);
    else
      b.CreateAlignedStore(value, access.pointer, access.alignment);
    return Values();
  };
  if (!access.mask)
    storeAll();
  else if (!isOneInstruction(access, /*isLoad=*/false))
    emitIf(b, testAllLanes(b, access), storeAll, [&] {
      copyLanes(access, value, /*isLoad=*/false);
      return Values();
    });
  else if (access.offsets)
    b.CreateMaskedScatter(value, getPointers(b, access), access.alignment,
                          access.mask);
  else
    b.CreateMaskedStore(value, access.pointer, access.alignment, access.mask);
}

/// Puts `value` in a new stack slot, so that a loop can index its lanes.
Value *VectorMemory::spill(Value *value) {
  BasicBlock &entry = b.GetInsertBlock()->getParent()->getEntryBlock();
  auto *slot = new AllocaInst(value->getType(), 0, nullptr, Align(16), "",
                              entry.begin());
  b.CreateAlignedStore(value, slot, Align(16));
  return slot;
}

/// Moves the lanes that are switched on, one by one, between memory and a stack
/// slot that starts as `value`. Returns the slot.
Value *VectorMemory::copyLanes(const Access &access, Value *value,
                               bool isLoad) {
  Type *element = getMemoryType(access.element);
  Value *slot = spill(value);
  Value *offsets = access.offsets ? spill(access.offsets) : nullptr;
  auto copy = [&](Value *lane) {
    Value *offset = lane;
    if (offsets)
      offset = b.CreateLoad(b.getInt64Ty(),
                            b.CreateGEP(b.getInt64Ty(), offsets, lane));
    Value *from = b.CreateGEP(element, slot, lane);
    Value *to = b.CreateGEP(element, access.pointer, offset);
    if (isLoad)
      std::swap(from, to);
    b.CreateAlignedStore(b.CreateAlignedLoad(element, from, Align(1)), to,
                         Align(1));
  };
  if (Value *limit = findLaneLimit(b, access.mask)) {
    emitRepeat(b, emitMin(b, limit, b.getInt64(access.lanes)), copy);
    return slot;
  }
  Value *lanes = b.CreateZExt(
      b.CreateBitCast(access.mask, b.getIntNTy(access.lanes)), b.getInt64Ty());
  emitWhile(
      b, lanes,
      [&](ValuesRef left) {
        return Values{b.CreateIsNotNull(left.front()), left.front()};
      },
      [&](ValuesRef carried) {
        Value *left = carried.front();
        copy(b.CreateBinaryIntrinsic(Intrinsic::cttz, left, b.getTrue()));
        return Values{b.CreateAnd(left, b.CreateSub(left, b.getInt64(1)))};
      });
  return slot;
}

} // namespace tilec::tilecpu
