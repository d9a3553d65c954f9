// The llvm.amdgcn.* intrinsics, after the CDNA3 instruction set reference.

#include "AMDGPU/Translator.h"
#include "Core/Atomics.h"
#include "Core/Handlers.h"
#include "Core/Lanewise.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"

using llvm::ArrayRef;
using llvm::CallInst;
namespace Intrinsic = llvm::Intrinsic;

namespace tilec::sim::amdgpu {

/// An argument that the verifier has found to be a constant.
static unsigned immediate(const CallInst &call, unsigned index) {
  return llvm::cast<llvm::ConstantInt>(call.getArgOperand(index))
      ->getZExtValue();
}

static Reg argument(Translator &t, const CallInst &call, unsigned index) {
  return t.readScalar(call.getArgOperand(index));
}

static Regs elementwise(Translator &t, const CallInst &call, Handler handler,
                        bool flushesF32 = false) {
  Mode mode(t.elementType(call.getType()),
            t.elementType(call.getArgOperand(0)->getType()));
  mode.flushSubnormals = flushesF32 && mode.source == f32;
  return t.mapElements(
      {call.arg_begin(), call.arg_end()},
      [&](ArrayRef<Reg> in) { return t.emit(handler, mode, in); });
}

/// The hardware's transcendental instructions take and give no f32 subnormals.
static Regs transcendental(Translator &t, const CallInst &call, FloatOp op) {
  return elementwise(t, call, handlerFor(op), /*flushesF32=*/true);
}

static uint64_t permuteBytes(Inputs x, Mode) {
  uint64_t bytes = x.a << 32 | (x.b & lowMask(32));
  uint64_t result = 0;
  for (unsigned i = 0; i < 4; ++i) {
    unsigned selector = x.c >> 8 * i & 0xff;
    uint64_t byte = selector == 12 ? 0 : 0xff;
    if (selector < 8)
      byte = bytes >> 8 * selector & 0xff;
    else if (selector < 12)
      byte *= bytes >> ((16 * (selector - 8)) + 15) & 1;
    result |= byte << 8 * i;
  }
  return result;
}

/// b plus the number of bits of a, which stands for lanes from `first` on, that
/// belong to lower lanes.
static Regs countLowerLanes(Translator &t, const CallInst &call,
                            unsigned first) {
  Reg lower =
      t.laneConstant([&](unsigned lane) { return lowMask(lane) >> first; });
  Reg bits = t.emit(IntOp::And, u32, {argument(t, call, 0), lower});
  return {t.emit(IntOp::Add, u32,
                 {t.emit(IntOp::CountOnes, u32, bits), argument(t, call, 1)})};
}

static Regs readFromLane(Translator &t, const llvm::Value *value, Reg lane) {
  Regs regs = t.read(value);
  for (Reg &reg : regs)
    reg = t.shuffle(reg, lane);
  return regs;
}

static Reg activeLanes(Translator &t) { return t.ballot(t.constant(1)); }

/// False for a lane number of 64 too.
static Reg isActive(Translator &t, Reg lane) {
  return t.emit(IntOp::ShiftRight, {u1, u64}, {activeLanes(t), lane});
}

/// What the LDS crossbar delivers: 0 from a lane that is not active.
static Regs permute(Translator &t, const llvm::Value *value, Reg lane) {
  return {t.select(isActive(t, lane), readFromLane(t, value, lane).front(),
                   reg::zero)};
}

static unsigned quadSource(unsigned pattern, unsigned lane) {
  return (lane & ~3U) | (pattern >> 2 * (lane & 3) & 3);
}

static Regs swizzle(Translator &t, const CallInst &call) {
  unsigned pattern = immediate(call, 1) & 0xffff;
  if (pattern >= 0xc000)
    return {
        t.fail("unknown instruction: a swizzle that rotates or transforms")};
  return permute(t, call.getArgOperand(0), t.laneConstant([&](unsigned lane) {
    if (pattern & 0x8000)
      return quadSource(pattern, lane);
    unsigned mixed = ((lane & pattern) | pattern >> 5) ^ pattern >> 10;
    return (lane & 32) | (mixed & 31);
  }));
}

/// The lane that a DPP control makes `lane` read: `waveSize` if there is none,
/// and nothing if the control is unknown. A row is 16 lanes.
static std::optional<unsigned> dppSource(unsigned control, unsigned lane,
                                         unsigned waveSize) {
  unsigned row = lane & ~15U;
  unsigned column = lane & 15;
  unsigned count = control & 15;
  if (control < 0x100)
    return quadSource(control, lane);
  switch (control & ~15U) {
  case 0x100: // row_shl
    return column + count < 16 ? lane + count : waveSize;
  case 0x110: // row_shr
    return column >= count ? lane - count : waveSize;
  case 0x120: // row_ror
    return row | ((column - count) & 15);
  case 0x150: // row_newbcast
    return row | count;
  case 0x160: // row_xmask
    return lane ^ count;
  default:
    break;
  }
  switch (control) {
  case 0x130: // wave_shl
    return lane + 1;
  case 0x134: // wave_rol
    return (lane + 1) % waveSize;
  case 0x138: // wave_shr
    return lane ? lane - 1 : waveSize;
  case 0x13c: // wave_ror
    return (lane - 1) % waveSize;
  case 0x140: // row_mirror
    return lane ^ 15;
  case 0x141: // row_half_mirror
    return lane ^ 7;
  case 0x142: // row_bcast:15
    return row ? row - 1 : waveSize;
  case 0x143: // row_bcast:31
    return lane >= 32 ? 31 : waveSize;
  default:
    return std::nullopt;
  }
}

static Regs updateDPP(Translator &t, const CallInst &call) {
  unsigned control = immediate(call, 2);
  if (!dppSource(control, 0, t.program.warpSize))
    return {t.fail("unknown instruction: this DPP control")};
  Reg source = t.laneConstant([&](unsigned lane) {
    return dppSource(control, lane, t.program.warpSize).value_or(0);
  });
  Reg isWritten = t.laneConstant([&](unsigned lane) {
    return (immediate(call, 3) >> lane / 16) &
           (immediate(call, 4) >> lane / 4 % 4) & 1;
  });
  Reg hasSource = isActive(t, source);
  bool zeroWithoutSource = immediate(call, 5);
  return t.mapElements({call.arg_begin(), 2}, [&](ArrayRef<Reg> in) {
    Reg moved = t.select(hasSource, t.shuffle(in[1], source),
                         zeroWithoutSource ? reg::zero : in[0]);
    return t.select(isWritten, moved, in[0]);
  });
}

static Regs makeResource(Translator &t, const CallInst &call) {
  if (argument(t, call, 1) != reg::zero)
    t.fail("unsupported: a buffer with a stride");
  return {argument(t, call, 0),
          t.emit(IntOp::Convert, u32, argument(t, call, 2))};
}

/// The arguments from `first` on are the resource, the offset that is checked
/// against its size, and the one that is not. Each dword is checked by itself.
static Access bufferAccess(Translator &t, const CallInst &call, unsigned first,
                           llvm::Type *type) {
  Regs resource = t.read(call.getArgOperand(first));
  Type element = t.elementType(type);
  uint64_t unit = std::min(element.bytes() * t.registerCount(type), 4U);

  Reg offset = argument(t, call, first + 1);
  Reg room = t.emit(IntOp::SaturatingSubtract, u32, {resource[1], offset});
  Reg address = resource[0];
  for (Reg part : {offset, argument(t, call, first + 2)})
    if (part != reg::zero)
      address = t.emit(IntOp::MultiplyAdd, {u64, u32},
                       {part, t.constant(1), address});
  return {Space::Global,
          element,
          address,
          0,
          std::bit_floor(unit),
          t.emit(IntOp::And, u32, {room, t.constant(-std::bit_floor(unit))})};
}

static Regs addInBuffer(Translator &t, const CallInst &call) {
  if (call.getType()->isVectorTy())
    return {t.fail("unsupported: an atomic on a pair")};
  Access access = bufferAccess(t, call, 1, call.getType());
  return {emitAtomic(t, Space::Global, AtomicOp::Add,
                     t.elementType(call.getType()), access.address,
                     argument(t, call, 0), reg::zero, access.bytesInRange)};
}

/// The two 8-bit floats in the low or the high half of a word.
static Regs widenPair(Translator &t, const CallInst &call, Type type) {
  Regs bytes = t.repack(argument(t, call, 0), 32, 8), floats;
  for (Reg byte : ArrayRef(bytes).slice(size_t{2} * immediate(call, 1), 2))
    floats.push_back(t.emit(FloatOp::Convert, {f32, t.asOnChip(type)}, byte));
  return floats;
}

/// The inverse, which keeps the other half of a word. It does not saturate.
static Regs narrowPair(Translator &t, const CallInst &call, Type type) {
  Regs bytes = t.repack(argument(t, call, 2), 32, 8);
  for (unsigned i : {0, 1})
    bytes[(2 * immediate(call, 3)) + i] =
        t.emit(FloatOp::Convert, {t.asOnChip(type), f32}, argument(t, call, i));
  return t.repack(bytes, 8, 32);
}

Regs translateTargetCall(Translator &t, const CallInst &call) {
  switch (call.getIntrinsicID()) {
  case Intrinsic::amdgcn_workitem_id_x:
    return {reg::thread};
  case Intrinsic::amdgcn_workitem_id_y:
    return {reg::thread + 1};
  case Intrinsic::amdgcn_workitem_id_z:
    return {reg::thread + 2};
  case Intrinsic::amdgcn_workgroup_id_x:
    return {reg::block};
  case Intrinsic::amdgcn_workgroup_id_y:
    return {reg::block + 1};
  case Intrinsic::amdgcn_workgroup_id_z:
    return {reg::block + 2};
  case Intrinsic::amdgcn_wavefrontsize:
    return {t.constant(t.program.warpSize)};
  case Intrinsic::amdgcn_kernarg_segment_ptr:
    return {reg::arguments};
  case Intrinsic::amdgcn_implicitarg_ptr:
    return {t.emit(IntOp::Add, u64,
                   {reg::arguments,
                    t.constant(llvm::alignTo(t.program.parameterBytes(), 8))})};

  case Intrinsic::amdgcn_s_barrier:
    t.append(executeBarrier, {reg::zero, reg::zero});
    return {};
  case Intrinsic::amdgcn_wave_barrier:
    t.append(executeWarpBarrier);
    return {};
  case Intrinsic::amdgcn_s_waitcnt:
    // Bits 8 to 11 are how many LDS accesses may still be under way.
    if ((immediate(call, 0) >> 8 & 15) == 0)
      t.append(executeFence);
    return {};
  case Intrinsic::amdgcn_sched_barrier:
  case Intrinsic::amdgcn_sched_group_barrier:
  case Intrinsic::amdgcn_iglp_opt:
  case Intrinsic::amdgcn_s_setprio:
  case Intrinsic::amdgcn_s_nop:
    return {};

  case Intrinsic::amdgcn_mbcnt_lo:
    return countLowerLanes(t, call, 0);
  case Intrinsic::amdgcn_mbcnt_hi:
    return countLowerLanes(t, call, 32);
  case Intrinsic::amdgcn_ballot:
    return {t.ballot(argument(t, call, 0))};
  case Intrinsic::amdgcn_readlane:
    return readFromLane(t, call.getArgOperand(0), argument(t, call, 1));
  case Intrinsic::amdgcn_readfirstlane:
    return readFromLane(t, call.getArgOperand(0),
                        t.emit(IntOp::CountTrailingZeros, u64, activeLanes(t)));
  case Intrinsic::amdgcn_ds_bpermute:
    // The lane is bits 2 to 7 of a byte address.
    return permute(t, call.getArgOperand(1),
                   t.emit(IntOp::ShiftRight, {Type::integer(6), u32},
                          {argument(t, call, 0), t.constant(2)}));
  case Intrinsic::amdgcn_ds_swizzle:
    return swizzle(t, call);
  case Intrinsic::amdgcn_update_dpp:
    return updateDPP(t, call);

  case Intrinsic::amdgcn_perm:
    return elementwise(t, call, lanewise<permuteBytes, Spread::Dependent>);
  case Intrinsic::amdgcn_class:
    return elementwise(t, call, handlerFor(FloatOp::Classify));
  case Intrinsic::amdgcn_cvt_pk_f32_fp8:
    return widenPair(t, call, e4m3);
  case Intrinsic::amdgcn_cvt_pk_f32_bf8:
    return widenPair(t, call, e5m2);
  case Intrinsic::amdgcn_cvt_pk_fp8_f32:
    return narrowPair(t, call, e4m3);
  case Intrinsic::amdgcn_cvt_pk_bf8_f32:
    return narrowPair(t, call, e5m2);
  case Intrinsic::amdgcn_exp2:
    return transcendental(t, call, FloatOp::Exp2);
  case Intrinsic::amdgcn_log:
    return transcendental(t, call, FloatOp::Log2);
  case Intrinsic::amdgcn_rcp:
    return transcendental(t, call, FloatOp::Reciprocal);
  case Intrinsic::amdgcn_rsq:
    return transcendental(t, call, FloatOp::ReciprocalSqrt);
  case Intrinsic::amdgcn_sqrt:
    return transcendental(t, call, FloatOp::Sqrt);

  case Intrinsic::amdgcn_make_buffer_rsrc:
    return makeResource(t, call);
  case Intrinsic::amdgcn_raw_ptr_buffer_load: {
    Regs results = t.temporaries(call.getType());
    t.load(bufferAccess(t, call, 0, call.getType()), results);
    return results;
  }
  case Intrinsic::amdgcn_raw_ptr_buffer_atomic_fadd:
    return addInBuffer(t, call);
  case Intrinsic::amdgcn_raw_ptr_buffer_store:
    t.store(bufferAccess(t, call, 1, call.getArgOperand(0)->getType()),
            t.read(call.getArgOperand(0)));
    return {};
  default:
    return {t.fail("unknown instruction")};
  }
}

} // namespace tilec::sim::amdgpu
