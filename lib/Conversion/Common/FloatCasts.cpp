// Conversions between floats. All go by way of float32, which holds every value
// of the narrower ones.

#include "Real.h"
#include "Rounding.h"
#include "tilec/Conversion/Common/ElementEmitter.h"
#include "tilec/Support/ByteFloat.h"

#include <cmath>

using namespace llvm;

namespace tilec {

using tile::Rounding;

/// Of float32.
constexpr unsigned fractionBits = 23;
constexpr int bias = 127;

/// The low bits of a float32 that each of these lacks.
constexpr unsigned bfloatDroppedBits = 16;
constexpr unsigned tfloatDroppedBits = 13;

static Value *resize(IRBuilderBase &b, Value *bits, unsigned width) {
  return b.CreateZExtOrTrunc(bits, bits->getType()->getWithNewBitWidth(width));
}

static Real fromBits(IRBuilderBase &b, Value *bits) {
  return {b, b.CreateBitCast(bits,
                             bits->getType()->getWithNewType(b.getFloatTy()))};
}

/// The bits of `x`, such that dropping the lowest `dropped` rounds to even.
static Value *addRoundingBias(Real x, unsigned dropped) {
  IRBuilderBase &b = x.getBuilder();
  Value *odd = b.CreateAnd(b.CreateLShr(x.getBits(), dropped), 1);
  return b.CreateAdd(x.getBits(),
                     b.CreateAdd(odd, x.getInteger((1 << (dropped - 1)) - 1)));
}

/// The same, where the carry could turn a NaN into an infinity or a zero.
static Value *addRoundingBiasOrNaN(Real x, unsigned dropped) {
  return x.getBuilder().CreateSelect(x.isNaN(), x.getInteger(0x7fff0000),
                                     addRoundingBias(x, dropped));
}

/// Narrows float64 to float32, setting the last bit if any was lost. Rounding
/// that again to a shorter type gives what one rounding would have.
static Value *roundToOdd(Real x) {
  IRBuilderBase &b = x.getBuilder();
  Real nearest = x.as(b.getFloatTy());
  Real exact = x.abs(), rounded = nearest.as(b.getDoubleTy()).abs();
  Value *roundedUp = resize(b, rounded > exact, 32);
  Value *inexact = resize(b, b.CreateFCmpONE(rounded.get(), exact.get()), 32);
  Value *truncated = b.CreateSub(nearest.getBits(), roundedUp);
  return nearest.withBits(b.CreateOr(truncated, inexact)).get();
}

//===----------------------------------------------------------------------===//
// Floats of 8 bits or fewer
//===----------------------------------------------------------------------===//

/// What to add to a normal magnitude, in float32's position, to make a float32.
static int getRebias(const ByteFloat &format) {
  return (bias - format.getBias()) << fractionBits;
}

static Value *decode(IRBuilderBase &b, Value *byte, const ByteFloat &format) {
  Value *code = resize(b, byte, 32);
  Value *magnitude = b.CreateAnd(code, format.getMagnitudeMask());
  auto constant = [&](int value) {
    return ConstantInt::get(code->getType(), value);
  };
  Real x = fromBits(
      b, b.CreateAdd(b.CreateShl(magnitude, fractionBits - format.fractionBits),
                     constant(getRebias(format))));
  Real denormal = format.fractionBits == 0
                      ? x.like(format.decode(0))
                      : Real(b, b.CreateSIToFP(magnitude, x.get()->getType())) *
                            format.decode(1);
  x = x.unless(b.CreateICmpSLT(magnitude, constant(1 << format.fractionBits)),
               denormal);
  if (format.largest < format.getMagnitudeMask())
    x = x.unless(b.CreateICmpSGT(magnitude, constant(format.largest)), NAN);
  if (!format.hasSign)
    return x.get();
  Value *sign =
      b.CreateShl(b.CreateXor(code, magnitude), 31 - format.getMagnitudeBits());
  x = x.withBits(b.CreateOr(x.getBits(), sign));
  if (format.hasUnsignedZero)
    x = x.unless(b.CreateICmpEQ(code, constant(format.getNaN())), NAN);
  return x.get();
}

/// The magnitude of `size` in a format with a fraction, to nearest even.
static Value *encodeMagnitude(Real size, const ByteFloat &format) {
  IRBuilderBase &b = size.getBuilder();
  unsigned dropped = fractionBits - format.fractionBits;
  Value *normal = b.CreateLShr(b.CreateSub(addRoundingBias(size, dropped),
                                           size.getInteger(getRebias(format))),
                               dropped);
  // The last place of this sum is the format's smallest value.
  Real anchor = size.like(std::ldexp(format.decode(1), fractionBits));
  Value *denormal = b.CreateSub((size + anchor).getBits(), anchor.getBits());
  return b.CreateSelect(size < format.decode(1 << format.fractionBits),
                        denormal, normal);
}

/// The same for the format that is float32's exponent alone. A denormal is
/// first made to look as if its exponent, 0, had been that of a normal number.
static Value *encodeExponent(Real size, Rounding rounding) {
  IRBuilderBase &b = size.getBuilder();
  double least = size.getSmallestNormal() / 2;
  size = size.unless(size < least, least);
  size = size.unless(size < 2 * least, (size - least) * 2);
  int carry = rounding == Rounding::Zero ? 0
              : rounding == Rounding::Up ? (1 << fractionBits) - 1
                                         : 1 << (fractionBits - 1);
  return b.CreateLShr(b.CreateAdd(size.getBits(), size.getInteger(carry)),
                      fractionBits);
}

static Value *encode(Real x, const ByteFloat &format, Rounding rounding) {
  IRBuilderBase &b = x.getBuilder();
  double largest = format.decode(format.largest);
  Real size = x.abs();
  size = size.unless(size > largest, largest);
  Value *code = format.fractionBits == 0 ? encodeExponent(size, rounding)
                                         : encodeMagnitude(size, format);
  if (format.hasSign) {
    Value *withSign =
        b.CreateOr(code, b.CreateShl(b.CreateLShr(x.getBits(), 31),
                                     format.getMagnitudeBits()));
    code = format.hasUnsignedZero
               ? b.CreateSelect(b.CreateIsNull(code), code, withSign)
               : withSign;
  }
  code = b.CreateSelect(x.isNaN(), x.getInteger(format.getNaN()), code);
  return resize(b, code, 8);
}

//===----------------------------------------------------------------------===//
// Any two floats
//===----------------------------------------------------------------------===//

Value *ElementEmitter::emitToFloat32(Value *x, DType from) {
  if (Value *native = emitNativeCast(x, from, DType::Float32))
    return native;
  if (from == DType::BFloat16)
    return fromBits(b, b.CreateShl(resize(b, x, 32), bfloatDroppedBits)).get();
  // This one is the high byte of a float16.
  if (from == DType::Float8E5M2)
    x = b.CreateBitCast(b.CreateShl(resize(b, x, 16), 8),
                        x->getType()->getWithNewType(b.getHalfTy()));
  else if (const ByteFloat *format = ByteFloat::get(from))
    return decode(b, x, *format);
  return b.CreateFPCast(x, x->getType()->getWithNewType(b.getFloatTy()));
}

Value *ElementEmitter::emitFromFloat32(Value *value, DType to) {
  Real x(b, value);
  if (Value *native = emitNativeCast(value, DType::Float32, to))
    return to == DType::TFloat32 ? x.withBits(native).get()
                                 : getBits(b, native);
  switch (to) {
  case DType::Float16:
    return x.as(b.getHalfTy()).get();
  case DType::Float32:
    return value;
  case DType::Float64:
    return x.as(b.getDoubleTy()).get();
  case DType::BFloat16:
    return resize(b,
                  b.CreateLShr(addRoundingBiasOrNaN(x, bfloatDroppedBits),
                               bfloatDroppedBits),
                  16);
  case DType::TFloat32:
    return x
        .withBits(b.CreateAnd(addRoundingBiasOrNaN(x, tfloatDroppedBits),
                              x.getInteger(-(1 << tfloatDroppedBits))))
        .get();
  default:
    return encode(x, *ByteFloat::get(to), Rounding::NearestEven);
  }
}

Value *ElementEmitter::emitConversion(Value *x, DType from, DType to,
                                      Rounding rounding) {
  if (from == to)
    return x;
  bool keepsDouble = from == DType::Float64 && to == DType::Float32;
  if (!keepsDouble)
    x = from == DType::Float64 ? roundToOdd(Real(b, x))
                               : emitToFloat32(x, from);
  Real exact(b, x);
  if (to == DType::Float8E8M0FNU)
    return encode(exact, *ByteFloat::get(to), rounding);
  Value *nearest =
      keepsDouble ? exact.as(b.getFloatTy()).get() : emitFromFloat32(x, to);
  if (rounding == Rounding::NearestEven || to == DType::Float64)
    return nearest;

  auto widen = [&](Value *narrow) {
    return Real(b, emitToFloat32(narrow, to)).as(x->getType()->getScalarType());
  };
  unsigned ulp = to == DType::TFloat32 ? 1 << tfloatDroppedBits : 1;
  Real rounded = widen(nearest);
  if (tile::isDirected(rounding))
    return redirect(b, nearest, {exact<rounded, exact> rounded}, rounding, ulp);
  // A tie that went inwards is as far from the next value outwards.
  Value *bits = getBits(b, nearest);
  Value *next =
      b.CreateBitCast(b.CreateAdd(bits, ConstantInt::get(bits->getType(), ulp)),
                      nearest->getType());
  return b.CreateSelect((exact - rounded).equals(widen(next) - exact), next,
                        nearest);
}

static DType getDType(Type *element) {
  return element->isIntegerTy() ? DType::BFloat16
         : element->isHalfTy()  ? DType::Float16
         : element->isFloatTy() ? DType::Float32
                                : DType::Float64;
}

Value *ElementEmitter::emitFloatCast(Value *x, Type *to) {
  return emitConversion(x, getDType(x->getType()->getScalarType()),
                        getDType(to));
}

Value *ElementEmitter::emitDecode(Value *x, mlir::Type type) {
  std::optional<DType> dtype = tile::getFloatDType(type);
  return dtype && isRestricted(*dtype) ? emitToFloat32(x, *dtype) : x;
}

} // namespace tilec
