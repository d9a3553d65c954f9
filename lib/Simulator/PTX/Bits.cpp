// Logic, shifts and bit fields.

#include "Core/Lanewise.h"
#include "PTX/Decoder.h"

namespace tilec::sim::ptx {

static void apply(Decoder &d, Handler handler, Mode mode, unsigned arity) {
  Regs inputs;
  for (unsigned i = 1; i <= arity; ++i)
    inputs.push_back(d.read(i));
  d.write(0, d.emit(handler, mode, inputs));
}

template <IntOp Op, unsigned Arity>
static void common(Decoder &d) {
  apply(d, handlerFor(Op), d.takeType(), Arity);
}

template <LaneFunction Function, unsigned Arity>
static void special(Decoder &d) {
  apply(d, lanewise<Function, Spread::Dependent>, d.takeType(), Arity);
}

static uint64_t invert(Inputs x, Mode) { return ~x.a; }

static uint64_t lookUpTruthTable(Inputs x, Mode) {
  uint64_t result = 0;
  for (unsigned row = 0; row < 8; ++row)
    if (x.d >> row & 1)
      result |= (row & 4 ? x.a : ~x.a) & (row & 2 ? x.b : ~x.b) &
                (row & 1 ? x.c : ~x.c);
  return result;
}

static uint64_t concatenate(uint64_t low, uint64_t high) {
  return high << 32 | (low & lowMask(32));
}

static uint64_t permuteBytes(Inputs x, Mode) {
  uint64_t result = 0;
  for (unsigned i = 0; i < 4; ++i) {
    unsigned selector = x.c >> 4 * i;
    uint64_t byte = concatenate(x.a, x.b) >> 8 * (selector & 7) & 0xff;
    if (selector & 8)
      byte = byte & 0x80 ? 0xff : 0;
    result |= byte << 8 * i;
  }
  return result;
}

static uint64_t extractField(Inputs x, Mode m) {
  unsigned position = x.b & 0xff;
  unsigned length = x.c & 0xff;
  if (length == 0)
    return 0;
  // Past the top of the operand, a field repeats the operand's extension.
  uint64_t value = extend(x.a, m.source);
  uint64_t shifted = position < 64 ? value >> position : 0;
  if (m.source.isSigned())
    shifted = static_cast<int64_t>(value) >> std::min(position, 63U);
  return extend(shifted,
                Type::integer(std::min(length, 64U), m.source.isSigned()));
}

static uint64_t insertField(Inputs x, Mode) {
  unsigned position = x.c & 0xff;
  if (position >= 64)
    return x.b;
  uint64_t field = lowMask(x.d & 0xff) << position;
  return (x.b & ~field) | (x.a << position & field);
}

/// Operand `index`, as a count of bits that .wrap or .clamp keeps within 32.
static Reg readCount(Decoder &d, unsigned index, bool wraps) {
  return wraps ? d.emit(IntOp::And, u32, {d.read(index), d.constant(31)})
               : d.emit(IntOp::Min, u32, {d.read(index), d.constant(32)});
}

static bool takeWrap(Decoder &d) { return d.require({"clamp", "wrap"}) == 1; }

static void funnelShift(Decoder &d) {
  d.require({"b32"});
  Reg amount = readCount(d, 3, takeWrap(d));
  if (d.require({"l", "r"}) == 0)
    amount = d.emit(IntOp::Subtract, u32, {d.constant(32), amount});
  Reg both = d.repack({d.read(1), d.read(2)}, 32, 64).front();
  d.write(0, d.emit(IntOp::ShiftRight, {u32, u64}, {both, amount}));
}

static void extendLowBits(Decoder &d) {
  Reg length = readCount(d, 2, takeWrap(d));
  d.write(0, d.emit(lanewise<extractField, Spread::Dependent>, d.takeType(),
                    {d.read(1), reg::zero, length}));
}

static void makeMask(Decoder &d) {
  bool wraps = takeWrap(d);
  d.write(0, d.emit(IntOp::Insert, d.takeType(),
                    {d.constant(~0ULL), reg::zero, readCount(d, 1, wraps),
                     readCount(d, 2, wraps)}));
}

llvm::ArrayRef<Opcode> bitOpcodes() {
  static constexpr Opcode opcodes[] = {
      {"and", common<IntOp::And, 2>},
      {"or", common<IntOp::Or, 2>},
      {"xor", common<IntOp::Xor, 2>},
      {"not", special<invert, 1>},
      {"lop3", special<lookUpTruthTable, 4>},
      {"shl", common<IntOp::ShiftLeft, 2>},
      {"shr", common<IntOp::ShiftRight, 2>},
      {"shf", funnelShift},
      {"prmt", special<permuteBytes, 3>},
      {"bfe", special<extractField, 3>},
      {"bfi", special<insertField, 4>},
      {"szext", extendLowBits},
      {"bmsk", makeMask},
      {"popc", common<IntOp::CountOnes, 1>},
      {"clz", common<IntOp::CountLeadingZeros, 1>},
      {"brev", common<IntOp::ReverseBits, 1>},
  };
  return opcodes;
}

} // namespace tilec::sim::ptx
