// Moves, and conversions of values and addresses.

#include "PTX/Decoder.h"

namespace tilec::sim::ptx {

Clamp takeClamp(Decoder &d) {
  if (d.take("sat"))
    return Clamp::ToUnitInterval;
  return d.take("relu") ? Clamp::ToNonNegative : Clamp::None;
}

Reg applyClamp(Decoder &d, Clamp clamp, Type type, Reg value) {
  if (clamp == Clamp::None)
    return value;
  if (clamp == Clamp::ToNonNegative)
    return d.emit(FloatOp::MaxOrNaN, type, {value, reg::zero});
  value = d.emit(FloatOp::Max, type, {value, reg::zero});
  return d.emit(FloatOp::Min, type, {value, d.constant(encodeFloat(1, type))});
}

static void moveOrPack(Decoder &d) {
  Type type = d.takeType();
  size_t results = std::max<size_t>(d.operand(0).parts.size(), 1);
  size_t sources = std::max<size_t>(d.operand(1).parts.size(), 1);
  if (type.bits % results || type.bits % sources) {
    d.fail("the parts do not divide the type");
    return;
  }
  Regs values = d.repack(d.readVector(1, sources, type), type.bits / sources,
                         type.bits / results);
  for (auto [to, from] : llvm::zip(d.destinationVector(0, results), values))
    d.assign(to, from);
}

/// In cvt, .ftz concerns f32 alone.
static Reg flushIf(Decoder &d, bool flushes, Type type, Reg value) {
  if (!flushes || type != f32)
    return value;
  Mode mode(f32);
  mode.flushSubnormals = true;
  return d.emit(FloatOp::Convert, mode, value);
}

static Reg convertToInteger(Decoder &d, Mode mode, Reg value) {
  bool saturates = d.take("sat");
  if (!mode.source.isFloat())
    return d.emit(saturates ? IntOp::Clamp : IntOp::Convert, mode, value);
  Reg result = d.emit(FloatOp::ToInteger, mode, value);
  if (mode.source != f64 && mode.result.bits != 64)
    return result;
  // With 64 bits on either side, NaN becomes the top bit and not zero.
  return d.select(d.compare(mode.source, relation::unordered, value, value),
                  d.constant(signBit(mode.result)), result);
}

static void convert(Decoder &d) {
  PackedType to = d.takePackedType();
  PackedType from = d.takePackedType();
  Mode mode(to.element, from.element);
  std::optional<unsigned> integral = d.takeOneOf({"rni", "rzi", "rmi", "rpi"});
  constexpr std::array roundings{Rounding::NearestEven, Rounding::Zero,
                                 Rounding::Down, Rounding::Up};
  mode.rounding = integral ? roundings[*integral] : d.takeRounding();
  bool flushes = d.take("ftz");

  // Of two separate sources, the first is the upper element.
  Regs values =
      d.repack(d.read(1, from.element), from.whole().bits, from.element.bits);
  if (to.count > from.count)
    values.insert(values.begin(), d.read(2, from.element));
  for (Reg &value : values)
    value = flushIf(d, flushes, from.element, value);

  if (!to.element.isFloat()) {
    Reg result = convertToInteger(d, mode, values.front());
    // The destination may be a wider register.
    if (to.element.isSigned() && to.element.bits < 64)
      result = d.emit(IntOp::Convert, {s64, to.element}, result);
    d.write(0, result);
    return;
  }

  FloatOp op = d.take("satfinite") ? FloatOp::ConvertFinite : FloatOp::Convert;
  if (!from.element.isFloat())
    op = FloatOp::FromInteger;
  else if (integral)
    op = FloatOp::Round;
  Clamp clamp = takeClamp(d);
  for (Reg &value : values) {
    value = flushIf(d, flushes, to.element, d.emit(op, mode, value));
    value = applyClamp(d, clamp, to.element, value);
    if (to.element == tf32)
      value = d.emit(FloatOp::Convert, {f32, tf32}, value);
  }
  d.write(0, d.repack(values, to.element.bits, to.whole().bits).front());
}

static void convertAddress(Decoder &d) {
  d.require({"u64"});
  bool toGeneric = !d.take("to");
  constexpr std::array spaces{Space::Shared, Space::Shared,   Space::Local,
                              Space::Global, Space::Constant, Space::Constant};
  uint64_t base = genericBase(spaces[d.require(
      {"shared", "shared::cta", "local", "global", "const", "param"})]);
  d.write(0, d.emit(toGeneric ? IntOp::Add : IntOp::Subtract, u64,
                    {d.read(1), d.constant(base)}));
}

llvm::ArrayRef<Opcode> conversionOpcodes() {
  static constexpr Opcode opcodes[] = {
      {"mov", moveOrPack}, {"cvt", convert}, {"cvta", convertAddress}};
  return opcodes;
}

} // namespace tilec::sim::ptx
