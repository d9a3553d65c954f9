#include "tilec/Conversion/TileGPUToLLVM/GPUEmitter.h"
#include "tilec/Support/ByteFloat.h"

#include "llvm/IR/PatternMatch.h"

#include <numbers>

using namespace llvm;
using namespace tilec;

/// The vector that `elements` were all extracted from, in order, if any.
static Value *findWhole(ValuesRef elements) {
  using namespace PatternMatch;
  Value *whole = nullptr;
  if (!match(elements[0], m_ExtractElt(m_Value(whole), m_Zero())) ||
      cast<FixedVectorType>(whole->getType())->getNumElements() !=
          elements.size())
    return nullptr;
  for (auto [position, element] : enumerate(elements))
    if (!match(element,
               m_ExtractElt(m_Specific(whole), m_SpecificInt(position))))
      return nullptr;
  return whole;
}

Value *tilec::pack(IRBuilderBase &b, ValuesRef elements, Type *type) {
  if (elements.size() == 1)
    return b.CreateBitCast(elements[0], type);
  if (Value *whole = findWhole(elements))
    return b.CreateBitCast(whole, type);

  // A word at a time, since that is what registers hold.
  Type *element = elements[0]->getType();
  unsigned perWord = 32 / element->getScalarSizeInBits();
  if (perWord > 1 && elements.size() > perWord && !element->isIntegerTy(1)) {
    Values words;
    for (; !elements.empty(); elements = elements.drop_front(perWord))
      words.push_back(pack(b, elements.take_front(perWord), b.getInt32Ty()));
    return pack(b, words, type);
  }
  Value *vector =
      PoisonValue::get(FixedVectorType::get(element, elements.size()));
  for (auto [position, value] : enumerate(elements))
    vector = b.CreateInsertElement(vector, value, position);
  return b.CreateBitCast(vector, type);
}

Values tilec::unpack(IRBuilderBase &b, Value *packed, Type *element) {
  unsigned bits = packed->getType()->getPrimitiveSizeInBits();
  unsigned elementBits = element->getScalarSizeInBits();
  if (bits == elementBits)
    return {b.CreateBitCast(packed, element)};

  Values elements;
  if (bits > 32 && elementBits < 32) {
    for (Value *word : unpack(b, packed, b.getInt32Ty()))
      elements.append(unpack(b, word, element));
    return elements;
  }
  Value *vector = b.CreateBitCast(
      packed, FixedVectorType::get(element, bits / elementBits));
  for (unsigned position = 0; position < bits / elementBits; ++position)
    elements.push_back(b.CreateExtractElement(vector, position));
  return elements;
}

Value *GPUEmitter::mapElements(ValuesRef operands,
                               function_ref<Value *(ValuesRef)> scalar) {
  Type *type = operands.front()->getType();
  auto elements = map_to_vector<2>(operands, [&](Value *operand) {
    return unpack(b, operand, type->getScalarType());
  });
  Values results;
  for (size_t position : seq(elements.front().size()))
    results.push_back(scalar(map_to_vector<2>(
        elements, [&](ValuesRef operand) { return operand[position]; })));
  return pack(b, results, type);
}

Value *GPUEmitter::emitNativeRounded(tile::RoundedOp op, ValuesRef operands) {
  Value *x = operands.front();
  if (op.getFunction() == tile::FloatFunction::Exp2 && op.getFlush())
    return emitFlushingExp2(x);
  if (op.getFunction() == tile::FloatFunction::Exp &&
      op.getRounding() == tile::Rounding::Approximate)
    return emitFlushingExp2(
        b.CreateFMul(x, ConstantFP::get(x->getType(), std::numbers::log2e)));
  return nullptr;
}

/// A float of at most 4 bits of exponent, moved into place in a float16, is
/// that number times a power of two, even if it is denormal. A word holds two.
Value *GPUEmitter::emitNativeCast(Value *x, DType from, DType to) {
  constexpr unsigned halfFractionBits = 10, halfBias = 15;
  const ByteFloat *format = ByteFloat::get(from);
  if (!format || !format->hasSign || format->fractionBits == 0 ||
      format->exponentBits > 4 || format->hasUnsignedZero)
    return nullptr;
  Values pair = unpack(b, x, x->getType()->getScalarType());
  assert(pair.size() <= 2);
  auto twice = [](uint32_t half) { return half * 0x10001; };
  Value *codes =
      b.CreateOr(b.CreateZExt(pair.front(), b.getInt32Ty()),
                 b.CreateShl(b.CreateZExt(pair.back(), b.getInt32Ty()), 16));
  unsigned shift = halfFractionBits - format->fractionBits;
  Value *bits = b.CreateAnd(b.CreateShl(codes, shift),
                            twice(format->getMagnitudeMask() << shift));
  // Only NaN, whose bits are all set, carries into the rest of the exponent.
  if (format->hasNaN())
    bits = b.CreateOr(
        bits, b.CreateAnd(b.CreateAdd(bits, b.getInt32(twice(1U << shift))),
                          twice(0x4000)));
  bits = b.CreateOr(
      bits, b.CreateAnd(b.CreateShl(codes, 15 - format->getMagnitudeBits()),
                        twice(0x8000)));
  auto *type = FixedVectorType::get(b.getHalfTy(), 2);
  Value *halves =
      b.CreateFMul(b.CreateBitCast(bits, type),
                   ConstantFP::get(type, 1 << (halfBias - format->getBias())));
  return emitFloatCast(
      pair.size() == 1 ? b.CreateExtractElement(halves, uint64_t(0)) : halves,
      b.getFloatTy());
}

Value *GPUEmitter::emitAddScaled(Value *sum, Value *index, Value *stride) {
  return b.CreateAdd(sum, b.CreateMul(b.CreateSExt(index, sum->getType()),
                                      b.CreateSExt(stride, sum->getType())));
}

/// e^x = 2^n * 2^(x log2(e) - n), with log2(e) in two parts so that the
/// exponent keeps its accuracy. n is clamped to the normal range, and the rest
/// of the exponent carries overflow, underflow and NaN.
Value *GPUEmitter::emitExp(Value *x) {
  Type *type = x->getType();
  auto constant = [&](double value) {
    return ConstantFP::get(type, float(value));
  };
  Value *high = constant(std::numbers::log2e);
  Value *low = constant(std::numbers::log2e - float(std::numbers::log2e));
  // Adding this leaves n + 127, a float's exponent field, in the lowest bits.
  Value *shifter = constant(0x1.8p23 + 127);

  // An instruction clamps to [0, 1] for free, so that range stands for n's.
  constexpr double lowest = -126, span = 253;
  Value *share = emitSaturate(b.CreateFMA(
      x, constant(std::numbers::log2e / span), constant(-lowest / span)));
  Value *shifted = b.CreateFMA(share, constant(span),
                               b.CreateFAdd(shifter, constant(lowest)));
  Value *rest =
      b.CreateFMA(x, low, b.CreateFMA(x, high, b.CreateFSub(shifter, shifted)));
  Value *scale = b.CreateShl(
      b.CreateBitCast(shifted, type->getWithNewType(b.getInt32Ty())), 23);
  return b.CreateFMul(emitFlushingExp2(rest), b.CreateBitCast(scale, type));
}
