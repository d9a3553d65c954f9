#include "PTXEmitter.h"
#include "InlinePTX.h"
#include "PTXArithmetic.h"
#include "PTXEffects.h"
#include "tilec/Conversion/TileGPUToLLVM/AsyncEmitter.h"
#include "tilec/Dialect/TileGPU/Ops.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilec;

namespace {
class PTXEmitter final : public PTXArithmetic {
public:
  using PTXArithmetic::PTXArithmetic;

  void declareKernel(Function &function, unsigned threads,
                     std::optional<unsigned> occupancy) override {
    function.setCallingConv(CallingConv::PTX_Kernel);
    function.addFnAttr("nvvm.reqntid", utostr(threads));
    if (occupancy)
      function.addFnAttr("nvvm.minctasm", utostr(*occupancy));
  }

  Value *emitThreadId() override {
    return call(Intrinsic::nvvm_read_ptx_sreg_tid_x);
  }

  Value *emitBlockId(unsigned axis) override {
    return call(std::array{Intrinsic::nvvm_read_ptx_sreg_ctaid_x,
                           Intrinsic::nvvm_read_ptx_sreg_ctaid_y,
                           Intrinsic::nvvm_read_ptx_sreg_ctaid_z}[axis]);
  }

  Value *emitNumBlocks(unsigned axis) override {
    return call(std::array{Intrinsic::nvvm_read_ptx_sreg_nctaid_x,
                           Intrinsic::nvvm_read_ptx_sreg_nctaid_y,
                           Intrinsic::nvvm_read_ptx_sreg_nctaid_z}[axis]);
  }

  void emitBarrier() override {
    call(Intrinsic::nvvm_barrier_cta_sync_aligned_all, b.getInt32(0));
  }

  Value *emitShuffle(Value *word, unsigned mask) override {
    Value *everyLane = b.getInt32(~0U), *lastLane = b.getInt32(31);
    return call(Intrinsic::nvvm_shfl_sync_bfly_i32,
                {everyLane, word, b.getInt32(mask), lastLane});
  }

  Value *emitAddScaled(Value *sum, Value *index, Value *stride) override;
  Value *emitLoad(Value *address, Value *enabled, Value *otherwise,
                  bool isConstant) override;
  void emitStore(Value *address, Value *enabled, Value *words) override;
  std::unique_ptr<AtomicEmitter> createAtomicEmitter() override {
    return createPTXAtomicEmitter(b, *this, /*addsBFloat=*/capability >= 90);
  }
  void emitPrint(const Message &message) override { emitPTXPrint(b, message); }
  Values emitMma(tilegpu::InstructionAttr instruction, ValuesRef lhs,
                 ValuesRef rhs, ValuesRef acc, ValuesRef scales) override;

  bool hasDependentLaunch() const override { return capability >= 90; }
  void emitWaitForGrid() override {
    if (hasDependentLaunch())
      runPTX(b, "griddepcontrol.wait;");
  }
  void emitLaunchDependents() override {
    if (hasDependentLaunch())
      runPTX(b, "griddepcontrol.launch_dependents;");
  }

  void emitCopy(Value *to, Value *from, Value *present,
                unsigned bytes) override {
    // Only the widest copy can bypass the first-level cache.
    Intrinsic::ID copy =
        bytes == 16  ? Intrinsic::nvvm_cp_async_cg_shared_global_16_s
        : bytes == 8 ? Intrinsic::nvvm_cp_async_ca_shared_global_8_s
                     : Intrinsic::nvvm_cp_async_ca_shared_global_4_s;
    call(copy, {to, from, present});
  }
  void emitCommit() override { call(Intrinsic::nvvm_cp_async_commit_group); }
  void emitWait(unsigned pending) override {
    call(Intrinsic::nvvm_cp_async_wait_group, b.getInt32(pending));
  }

  Values emitLoadMatrices(Value *address, unsigned count,
                          bool isTransposed) override {
    using namespace Intrinsic;
    constexpr ID loads[][2] = {{nvvm_ldmatrix_sync_aligned_m8n8_x1_b16,
                                nvvm_ldmatrix_sync_aligned_m8n8_x1_trans_b16},
                               {nvvm_ldmatrix_sync_aligned_m8n8_x2_b16,
                                nvvm_ldmatrix_sync_aligned_m8n8_x2_trans_b16},
                               {nvvm_ldmatrix_sync_aligned_m8n8_x4_b16,
                                nvvm_ldmatrix_sync_aligned_m8n8_x4_trans_b16}};
    return getFields(b, b.CreateIntrinsic(loads[Log2_32(count)][isTransposed],
                                          address->getType(), address));
  }

  void emitStoreMatrices(Value *address, ValuesRef words,
                         bool isTransposed) override {
    InlinePTX ptx(b);
    ptx.input(address);
    ptx.emit("stmatrix.sync.aligned.m8n8.x" + Twine(words.size()) +
                 (isTransposed ? ".trans" : "") + ".shared.b16 [$0], {" +
                 ptx.input(words) + "};",
             /*touchesMemory=*/true);
  }

  AsyncEmitter &getAsync() override { return *async; }
  TensorEmitter &getTensor() override { return *tensor; }

private:
  Value *call(Intrinsic::ID intrinsic, ValuesRef arguments = {}) {
    return b.CreateIntrinsic(intrinsic, {}, arguments);
  }

  Values toRegisters(Value *words);
  Values emitScaledMma(StringRef name, ValuesRef lhs, ValuesRef rhs,
                       ValuesRef acc, ValuesRef scales);

  std::unique_ptr<AsyncEmitter> async = createHopperEmitter(b, capability);
  std::unique_ptr<TensorEmitter> tensor = createBlackwellEmitter(b);
};
} // namespace

/// PTX has no registers of 8 bits.
Values PTXEmitter::toRegisters(Value *words) {
  if (words->getType()->isIntegerTy(8))
    return {b.CreateZExt(words, b.getInt16Ty())};
  return unpack(b, words, words->getType()->getScalarType());
}

/// Such as `.v2.b32`.
static std::string spellType(Type *words, size_t count) {
  return (count == 1 ? "" : ".v" + utostr(count)) + ".b" +
         utostr(words->getScalarSizeInBits());
}

static std::string spellList(const std::string &names, size_t count) {
  return count == 1 ? names : "{" + names + "}";
}

// Once LLVM knows that one factor is not negative, it extends the two in
// different ways, and their product takes three instructions.
Value *PTXEmitter::emitAddScaled(Value *sum, Value *index, Value *stride) {
  auto isRunTimeWord = [](Value *factor) {
    return factor->getType()->isIntegerTy(32) && !isa<Constant>(factor);
  };
  if (!isRunTimeWord(index) || !isRunTimeWord(stride))
    return GPUEmitter::emitAddScaled(sum, index, stride);
  return computeInPTX(b, "mad.wide.s32", sum->getType(), {index, stride, sum});
}

// LLVM would branch round each masked access, and so wait for one load before
// it starts the next. A predicate in inline assembly keeps them all in flight.
Value *PTXEmitter::emitLoad(Value *address, Value *enabled, Value *otherwise,
                            bool isConstant) {
  Type *type = otherwise->getType();
  Values words = toRegisters(otherwise);
  InlinePTX ptx(b);
  std::string registers = spellList(ptx.update(words), words.size());
  std::string from = ptx.input(address), guard = ptx.input(enabled);
  words = ptx.emit(formatv("@{0} ld.global{1}{2} {3}, [{4}];", guard,
                           isConstant ? ".nc" : "",
                           spellType(type, words.size()), registers, from));
  return words.size() == 1 ? b.CreateTrunc(words[0], type)
                           : pack(b, words, type);
}

void PTXEmitter::emitStore(Value *address, Value *enabled, Value *words) {
  Values registers = toRegisters(words);
  InlinePTX ptx(b);
  ptx.input({enabled, address});
  ptx.emit(formatv("@$0 st.global{0} [$1], {1};",
                   spellType(words->getType(), registers.size()),
                   spellList(ptx.input(registers), registers.size())));
}

/// The scales start at the first byte, in the first threads of each four.
Values PTXEmitter::emitScaledMma(StringRef name, ValuesRef lhs, ValuesRef rhs,
                                 ValuesRef acc, ValuesRef scales) {
  InlinePTX ptx(b);
  auto spell = [&](ValuesRef bytes) {
    return ptx.input(unpack(
        b,
        pack(b, bytes, FixedVectorType::get(b.getInt32Ty(), bytes.size() / 4)),
        b.getInt32Ty()));
  };
  std::array operands = {ptx.update(acc), spell(lhs), spell(rhs),
                         ptx.input(scales[0]), ptx.input(scales[1])};
  return ptx.emit(formatv("mma.sync.aligned.m16n8{0} {{{1}}, {{{2}}, {{{3}}, "
                          "{{{1}}, {4}, {{0, 0}, {5}, {{0, 0};",
                          name, operands[0], operands[1], operands[2],
                          operands[3], operands[4]));
}

/// The intrinsic takes and returns the fragments a register at a time.
Values PTXEmitter::emitMma(tilegpu::InstructionAttr instruction, ValuesRef lhs,
                           ValuesRef rhs, ValuesRef acc, ValuesRef scales) {
  if (!scales.empty())
    return emitScaledMma(instruction.getName(), lhs, rhs, acc, scales);
  Intrinsic::ID intrinsic = Intrinsic::lookupIntrinsicID(instruction.getName());
  FunctionType *type = Intrinsic::getType(b.getContext(), intrinsic);
  Values arguments;
  for (ValuesRef fragment : {lhs, rhs, acc}) {
    unsigned perRegister = 32 / fragment[0]->getType()->getScalarSizeInBits();
    for (; !fragment.empty(); fragment = fragment.drop_front(perRegister))
      arguments.push_back(pack(b, fragment.take_front(perRegister),
                               type->getParamType(arguments.size())));
  }
  Values sums;
  for (Value *field : getFields(b, call(intrinsic, arguments)))
    sums.append(unpack(b, field, acc[0]->getType()));
  return sums;
}

std::unique_ptr<GPUEmitter> tilec::createPTXEmitter(IRBuilderBase &builder,
                                                    unsigned capability) {
  return std::make_unique<PTXEmitter>(builder, capability);
}
