#include "Core/GlobalAtomics.h"

#include "Core/Block.h"

#include <cmath>
#include <cstring>

namespace tilec::sim {

static uint64_t addFloats(uint64_t a, uint64_t b, Mode mode) {
  Type type = mode.source;
  auto flush = [&](double x) {
    return mode.flushSubnormals && std::abs(x) < smallestNormal(type)
               ? std::copysign(0.0, x)
               : x;
  };
  return encodeFloat(
      flush(flush(decodeFloat(a, type)) + flush(decodeFloat(b, type))), type);
}

static uint64_t update(AtomicOp op, Mode mode, uint64_t old, uint64_t value,
                       uint64_t expected) {
  Type type = mode.source;
  uint64_t flip = type.isSigned() ? signBit(type) : 0;
  bool isLess = ((value & lowMask(type.bits)) ^ flip) < (old ^ flip);
  switch (op) {
  case AtomicOp::CompareExchange:
    return old == (expected & lowMask(type.bits)) ? value : old;
  case AtomicOp::Add:
    return type.isFloat() ? addFloats(old, value, mode) : old + value;
  case AtomicOp::Min:
    return isLess ? value : old;
  case AtomicOp::Max:
    return isLess ? old : value;
  case AtomicOp::And:
    return old & value;
  case AtomicOp::Or:
    return old | value;
  case AtomicOp::Xor:
    return old ^ value;
  default:
    return value;
  }
}

static void executeAtomic(Warp &warp, const Instruction &inst) {
  auto op = static_cast<AtomicOp>(inst.immediate);
  unsigned size = inst.mode.source.bytes();
  for (Reg input : inst.inputs)
    if (!warp.requireDefined(input, "an operand of an atomic"))
      return;
  for (unsigned lane : Lanes{warp.active}) {
    auto input = [&](unsigned i) {
      return warp.regs.data(inst.inputs[i])[lane];
    };
    // A load as of a constant, and a store that changes nothing, make all the
    // checks but those for races with other writes.
    Packet packet;
    Memory &memory = warp.block.memory;
    if (!memory.load(warp, lane, {Space::Constant, input(0), size, size},
                     packet))
      return;
    Word old = packet.get(0, size);
    if (op != AtomicOp::Load) {
      if (!memory.store(warp, lane, {Space::Global, input(0), size, size},
                        packet))
        return;
      uint64_t next = update(op, inst.mode, old.bits, input(1), input(2));
      std::memcpy(std::bit_cast<void *>(input(0)), &next, size);
    }
    warp.regs.set(inst.outputs[0], lane, old);
  }
}

Reg emitGlobalAtomic(Builder &builder, AtomicOp op, Mode mode, Reg address,
                     Reg value, Reg expected) {
  if (mode.source.isFloat() && op > AtomicOp::Add)
    return builder.fail("unsupported: this atomic on floats");
  Reg old = builder.temporary();
  Instruction &inst =
      builder.append(executeAtomic, {address, value, expected}, old);
  inst.mode = mode;
  inst.immediate = static_cast<int64_t>(op);
  return old;
}

} // namespace tilec::sim
