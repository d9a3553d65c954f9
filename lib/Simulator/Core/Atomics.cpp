#include "Core/Atomics.h"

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
  case AtomicOp::Increment:
    return old >= (value & lowMask(type.bits)) ? 0 : old + 1;
  default:
    return value;
  }
}

using Update = llvm::function_ref<uint64_t(uint64_t old)>;

/// A load as of a constant, and a store that changes nothing, make all the
/// checks but those for races with other writes.
static std::optional<Word> updateGlobal(Warp &warp, unsigned lane, Location at,
                                        bool writes, Update update) {
  Packet packet;
  Memory &memory = warp.block.memory;
  if (!memory.load(warp, lane, {Space::Constant, at.address, at.size, at.size},
                   packet) ||
      (writes && !memory.store(warp, lane, at, packet)))
    return std::nullopt;
  Word old = packet.get(0, at.size);
  uint64_t next = update(old.bits);
  if (writes)
    std::memcpy(std::bit_cast<void *>(at.address), &next, at.size);
  return old;
}

static std::optional<Word> updateShared(Warp &warp, unsigned lane, Location at,
                                        Update update) {
  Packet packet;
  Block &block = warp.block;
  if (!block.memory.load(warp, lane, at, packet))
    return std::nullopt;
  Word old = packet.get(0, at.size);
  packet.set(0, at.size, {update(old.bits), old.poison ? ~uint64_t{0} : 0});
  block.memory.overwriteShared(at, packet);
  block.ordering.passThrough(warp.index, laneBit(lane), at.address);
  return old;
}

static void executeAtomic(Warp &warp, const Instruction &inst) {
  auto op = static_cast<AtomicOp>(inst.immediate);
  unsigned size = inst.mode.source.bytes();
  for (Reg input : inst.inputs)
    if (!warp.requireDefined(input, "an operand of an atomic"))
      return;
  std::optional<uint64_t> outcome;
  bool hasChanged = false;
  for (unsigned lane : Lanes{warp.active}) {
    auto input = [&](unsigned i) {
      return warp.regs.data(inst.inputs[i])[lane];
    };
    if (!input(3)) {
      warp.regs.set(inst.outputs[0], lane, {});
      continue;
    }
    auto next = [&](uint64_t old) {
      return update(op, inst.mode, old, input(1), input(2));
    };
    Location at = Location::resolve(inst.space, input(0), size, size);
    std::optional<Word> old =
        at.space == Space::Shared
            ? updateShared(warp, lane, at, next)
            : updateGlobal(warp, lane, at, op != AtomicOp::Load, next);
    if (!old)
      return;
    warp.regs.set(inst.outputs[0], lane, *old);
    if (at.space != Space::Shared) {
      outcome = llvm::hash_combine(outcome.value_or(0), at.address, old->bits);
      hasChanged |= op != AtomicOp::Load &&
                    (next(old->bits) ^ old->bits) & lowMask(8 * size);
    }
  }
  if (outcome)
    warp.block.noteAtomic(warp, *outcome, hasChanged);
}

Reg emitAtomic(Builder &builder, Space space, AtomicOp op, Mode mode,
               Reg address, Reg value, Reg expected, std::optional<Reg> room) {
  if (mode.source.isFloat() && op > AtomicOp::Add)
    return builder.fail("unsupported: this atomic on floats");
  Reg old = builder.temporary();
  Instruction &inst = builder.append(
      executeAtomic,
      {address, value, expected, room.value_or(builder.constant(1))}, old);
  inst.space = space;
  inst.mode = mode;
  inst.immediate = static_cast<int64_t>(op);
  return old;
}

static void executeAlignmentCheck(Warp &warp, const Instruction &inst) {
  for (unsigned lane : Lanes{warp.active})
    if (warp.regs.data(inst.inputs[0])[lane] % inst.alignment != 0)
      warp.fault(lane, "misaligned access: a vector of atomics");
}

void checkAtomicVector(Builder &builder, Reg address, unsigned bytes) {
  builder.append(executeAlignmentCheck, {address}).alignment = bytes;
}

} // namespace tilec::sim
