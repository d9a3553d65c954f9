#include "GCNEmitter.h"
#include "GCNArithmetic.h"

#include "GCNAtomics.h"
#include "GCNPrint.h"
#include "tilec/Dialect/TileGPU/Ops.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace tilec;

namespace {
class GCNEmitter final : public GCNArithmetic {
public:
  GCNEmitter(IRBuilderBase &builder, StringRef chip, unsigned lanes,
             bool hasFNUZ)
      : GCNArithmetic(builder, hasFNUZ), chip(chip), waveLanes(lanes) {}

  void declareKernel(Function &function, unsigned threads,
                     std::optional<unsigned> occupancy) override;

  Value *emitThreadId() override {
    return call(Intrinsic::amdgcn_workitem_id_x);
  }

  Value *emitBlockId(unsigned axis) override {
    need(std::string("workgroup-id-") + "xyz"[axis]);
    return call(std::array{Intrinsic::amdgcn_workgroup_id_x,
                           Intrinsic::amdgcn_workgroup_id_y,
                           Intrinsic::amdgcn_workgroup_id_z}[axis]);
  }

  /// The implicit arguments begin with the grid's extents.
  Value *emitNumBlocks(unsigned axis) override {
    need("implicitarg-ptr");
    Value *extents = call(Intrinsic::amdgcn_implicitarg_ptr);
    return b.CreateLoad(b.getInt32Ty(), b.CreateConstInBoundsGEP1_32(
                                            b.getInt32Ty(), extents, axis));
  }

  void emitBarrier() override {
    SyncScope::ID block = b.getContext().getOrInsertSyncScopeID("workgroup");
    b.CreateFence(AtomicOrdering::Release, block);
    call(Intrinsic::amdgcn_s_barrier);
    b.CreateFence(AtomicOrdering::Acquire, block);
  }

  Value *emitShuffle(Value *word, unsigned mask) override {
    if (mask < 16)
      return shuffleInRow(word, mask);
    // A swizzle reaches within 32 lanes: bits 0 to 4 are ANDed with the
    // lane's number, and bits 10 to 14 XORed.
    if (mask < 32)
      return call(Intrinsic::amdgcn_ds_swizzle,
                  {word, b.getInt32(mask << 10 | 31)});
    Value *lane = b.CreateXor(b.CreateAnd(emitThreadId(), waveLanes - 1), mask);
    return call(Intrinsic::amdgcn_ds_bpermute, {b.CreateShl(lane, 2), word});
  }

  /// A lane that is not enabled reads zeros from the module. A branch would
  /// cost more, and keep loads from being scheduled among other work.
  Value *emitLoad(Value *address, Value *enabled, Value *otherwise,
                  bool) override {
    Type *type = otherwise->getType();
    return pad(b.CreateAlignedLoad(type,
                                   b.CreateSelect(enabled, address, getZeros()),
                                   getAlign(type)),
               enabled, otherwise);
  }

  void emitStore(Value *address, Value *enabled, Value *words) override {
    emitIf(b, enabled, [&] {
      b.CreateAlignedStore(words, address, getAlign(words->getType()));
      return Values();
    });
  }

  bool hasBuffers() const override { return true; }

  Value *emitBufferLoad(Value *origin, Value *offset, Value *enabled,
                        Value *otherwise) override {
    Value *words = b.CreateIntrinsic(otherwise->getType(),
                                     Intrinsic::amdgcn_raw_ptr_buffer_load,
                                     locateInBuffer(origin, offset, enabled));
    return pad(words, enabled, otherwise);
  }

  void emitBufferStore(Value *origin, Value *offset, Value *enabled,
                       Value *words) override {
    Values arguments = {words};
    arguments.append(locateInBuffer(origin, offset, enabled));
    b.CreateIntrinsic(b.getVoidTy(), Intrinsic::amdgcn_raw_ptr_buffer_store,
                      arguments);
  }

  std::unique_ptr<AtomicEmitter> createAtomicEmitter() override {
    return std::make_unique<GCNAtomicEmitter>(b, *this);
  }

  void emitPrint(const Message &message) override {
    need("implicitarg-ptr");
    emitGCNPrint(b, call(Intrinsic::amdgcn_implicitarg_ptr), message);
  }

  /// Scalar instructions, and those of LDS, may still cross.
  void emitSchedulingFence() override {
    call(Intrinsic::amdgcn_sched_barrier, b.getInt32(0x384));
  }

  Value *emitOpaque(Value *words) override {
    Type *type = words->getType();
    return b.CreateCall(
        InlineAsm::get(FunctionType::get(type, type, /*isVarArg=*/false), "",
                       "=v,0",
                       /*hasSideEffects=*/false),
        words);
  }

  /// HIP waits for each launch of a kernel that can print, and reads its buffer
  /// only if it has not trapped.
  bool printsFailures() const override { return false; }

  Values emitMma(tilegpu::InstructionAttr instruction, ValuesRef lhs,
                 ValuesRef rhs, ValuesRef acc, ValuesRef scales) override;

private:
  static Align getAlign(Type *words) {
    return Align(words->getPrimitiveSizeInBits() / 8);
  }

  Value *call(Intrinsic::ID intrinsic, ValuesRef arguments = {}) {
    return b.CreateIntrinsic(intrinsic, {}, arguments);
  }

  void need(const std::string &input) {
    b.GetInsertBlock()->getParent()->removeFnAttr("amdgpu-no-" + input);
  }

  /// `words` are already zeros unless `enabled`.
  Value *pad(Value *words, Value *enabled, Value *otherwise) {
    auto *padding = dyn_cast<Constant>(otherwise);
    return padding && padding->isNullValue()
               ? words
               : b.CreateSelect(enabled, words, otherwise);
  }

  Value *getZeros();
  Value *shuffleInRow(Value *word, unsigned mask);
  Values locateInBuffer(Value *origin, Value *offset, Value *enabled);
  Value *packOperand(ValuesRef elements);

  StringRef chip;
  unsigned waveLanes;
};
} // namespace

Value *GCNEmitter::getZeros() {
  Module &module = *b.GetInsertBlock()->getModule();
  Type *type = FixedVectorType::get(b.getInt32Ty(), 4);
  return module.getOrInsertGlobal(".zeros", type, [&] {
    auto *zeros = new GlobalVariable(
        module, type, /*isConstant=*/true, GlobalValue::PrivateLinkage,
        Constant::getNullValue(type), ".zeros", nullptr,
        GlobalValue::NotThreadLocal, globalAddressSpace);
    zeros->setAlignment(getAlign(type));
    return zeros;
  });
}

/// Within 16 lanes DPP does it in the vector unit, with no trip through LDS.
Value *GCNEmitter::shuffleInRow(Value *word, unsigned mask) {
  auto move = [&](unsigned control) {
    Value *all = b.getInt32(15);
    word = b.CreateIntrinsic(Intrinsic::amdgcn_update_dpp, word->getType(),
                             {PoisonValue::get(word->getType()), word,
                              b.getInt32(control), all, all, b.getTrue()});
  };
  constexpr unsigned rotateBy8 = 0x128, mirror8 = 0x141, exclusiveOr = 0x160;
  if (waveLanes == 32) {
    move(exclusiveOr | mask);
    return word;
  }
  if (mask & 8)
    move(rotateBy8);
  if (mask & 4) {
    move(mirror8);
    mask ^= 7;
  }
  // Two bits for each of four lanes name its source.
  if (mask & 3)
    move(0b11100100 ^ (mask & 3) * 0b01010101);
  return word;
}

/// Past its end a buffer reads as zeros and drops stores.
Values GCNEmitter::locateInBuffer(Value *origin, Value *offset,
                                  Value *enabled) {
  // The format is 32 bits of any type. RDNA must be told to check offsets.
  uint32_t flags = 0x27000 | (waveLanes == 32 ? 0x31000000 : 0);
  Value *uniform = b.CreateIntrinsic(Intrinsic::amdgcn_readfirstlane,
                                     origin->getType(), origin);
  Value *buffer = b.CreateIntrinsic(
      b.getPtrTy(8), Intrinsic::amdgcn_make_buffer_rsrc,
      {uniform, b.getInt16(0), b.getInt64(bufferBytes - 1), b.getInt32(flags)});
  return {buffer, b.CreateSelect(enabled, offset, b.getInt32(bufferBytes)),
          b.getInt32(0), b.getInt32(0)};
}

/// As the overloaded intrinsics take it: bfloat16 as 16-bit integers, and bytes
/// in words.
Value *GCNEmitter::packOperand(ValuesRef elements) {
  Type *element = elements[0]->getType();
  unsigned bits = element->getScalarSizeInBits();
  Type *unit = bits == 8             ? b.getInt32Ty()
               : element->isHalfTy() ? element
                                     : b.getInt16Ty();
  return pack(b, elements,
              FixedVectorType::get(unit, elements.size() * bits /
                                             unit->getScalarSizeInBits()));
}

Values GCNEmitter::emitMma(tilegpu::InstructionAttr instruction, ValuesRef lhs,
                           ValuesRef rhs, ValuesRef acc, ValuesRef scales) {
  Intrinsic::ID intrinsic = Intrinsic::lookupIntrinsicID(instruction.getName());
  Type *element = acc[0]->getType();
  Value *sums = pack(b, acc, FixedVectorType::get(element, acc.size()));
  Values arguments;
  if (instruction.getName().getValue().ends_with("f8f6f4")) {
    mlir::Type type = instruction.getLhsType();
    Value *format = b.getInt32(
              type.isInteger() ? 4 : isa<mlir::Float8E5M2Type>(type)),
          *zero = b.getInt32(0);
    // Scales that are the constant 0 select the instruction without any.
    auto getScale = [&](unsigned side) {
      return scales.empty() ? zero
                            : b.CreateOr(scales[side],
                                         isa<Constant>(scales[side]) ? 256 : 0);
    };
    arguments = {packOperand(rhs),
                 packOperand(lhs),
                 sums,
                 format,
                 format,
                 zero,
                 getScale(1),
                 zero,
                 getScale(0)};
  } else if (waveLanes == 64) {
    ArrayRef<Type *> types =
        Intrinsic::getType(b.getContext(), intrinsic)->params();
    arguments = {pack(b, rhs, types[0]), pack(b, lhs, types[1]), sums};
    // No operand is broadcast between lanes.
    arguments.resize(types.size(), b.getInt32(0));
  } else if (element->isIntegerTy()) {
    arguments = {b.getInt1(instruction.getRhsType().isSignedInteger()),
                 packOperand(rhs),
                 b.getInt1(instruction.getLhsType().isSignedInteger()),
                 packOperand(lhs),
                 sums,
                 /*clamp=*/b.getFalse()};
  } else {
    arguments = {packOperand(rhs), packOperand(lhs), sums};
  }
  return unpack(b, b.CreateIntrinsic(sums->getType(), intrinsic, arguments),
                element);
}

void GCNEmitter::declareKernel(Function &function, unsigned threads,
                               std::optional<unsigned> occupancy) {
  function.setCallingConv(CallingConv::AMDGPU_KERNEL);
  function.setVisibility(GlobalValue::ProtectedVisibility);
  function.addFnAttr("amdgpu-flat-work-group-size",
                     utostr(threads) + "," + utostr(threads));
  function.addFnAttr("target-cpu", chip);
  // An accumulator in the other register file would be moved in and out of it.
  function.addFnAttr("amdgpu-agpr-alloc", "0");
  function.addFnAttr("uniform-work-group-size", "true");
  if (occupancy) {
    // A compute unit has four execution units, of eight waves each or more.
    unsigned waves =
        std::min(divideCeil(*occupancy * threads, 4 * waveLanes), 8U);
    function.addFnAttr("amdgpu-waves-per-eu", utostr(waves));
  }
  // Each input that is not declined costs registers, and work at every launch.
  for (StringRef input :
       {"cluster-id-x", "cluster-id-y", "cluster-id-z", "completion-action",
        "default-queue", "dispatch-id", "dispatch-ptr", "flat-scratch-init",
        "heap-ptr", "hostcall-ptr", "implicitarg-ptr", "lds-kernel-id",
        "multigrid-sync-arg", "queue-ptr", "workgroup-id-y", "workgroup-id-z",
        "workitem-id-y", "workitem-id-z"})
    function.addFnAttr(("amdgpu-no-" + input).str());
  // Version 5 is the first with those implicit arguments; ROCm 6 loads it.
  function.getParent()->addModuleFlag(Module::Error,
                                      "amdhsa_code_object_version", 500);
}

std::unique_ptr<GPUEmitter> tilec::createGCNEmitter(IRBuilderBase &builder,
                                                    StringRef chip,
                                                    unsigned lanes,
                                                    bool hasFNUZ) {
  return std::make_unique<GCNEmitter>(builder, chip, lanes, hasFNUZ);
}
