#include "PTXVersion.h"
#include "tilec/Conversion/TileGPUToLLVM/Translation.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace {
/// An instruction that is newer than a chip which has it.
struct Latecomer {
  unsigned capability;
  /// A part of its text, or of its intrinsic's name.
  StringLiteral mark;
  unsigned version;
};
} // namespace

// From the PTX ISA's notes on each instruction. ptxas refuses one that is newer
// than the text's version, so a row that is missing is an error in the tests.
constexpr Latecomer latecomers[] = {
    // Conversions of 8-bit floats, and mma on them.
    {89, ".e4m3x2", 81},
    {89, ".e5m2x2", 81},
    {89, "col.f32.e4m3", 84},
    {89, "col.f32.e5m2", 84},
    {90, "col.f32.e4m3", 84},
    {90, "col.f32.e5m2", 84},
    // Atomic additions of vectors.
    {90, ".add.v", 81},
    {90, ".add.noftz.v", 81},
    // wgmma with one signed operand.
    {90, "k32.s32.s8.u8", 84},
    {90, "k32.s32.u8.s8", 84},
    // Products of 4-bit floats.
    {100, "kind::mxf4nvf4", 87}};

/// Parts of the instructions that need a target with the suffix "a".
constexpr StringLiteral ofOneChip[] = {"tcgen05", "setmaxnreg", "block_scale",
                                       "multicast::cluster"};

tilec::PTXNeeds tilec::findPTXNeeds(const Module &module, unsigned capability) {
  // A kernel's own text may have any instruction of the chips up to sm_90.
  PTXNeeds needs{module.getNamedMetadata(tilegpu::inlinePTXMark) ? 84U : 0U};
  auto consider = [&](StringRef text) {
    for (const Latecomer &row : latecomers)
      if (row.capability == capability && text.contains(row.mark))
        needs.version = std::max(needs.version, row.version);
    needs.isForOneChip |=
        any_of(ofOneChip, [&](StringRef mark) { return text.contains(mark); });
  };
  SmallPtrSet<const Value *, 16> seen;
  for (const Function &function : module)
    for (const Instruction &instruction : instructions(function)) {
      const auto *call = dyn_cast<CallInst>(&instruction);
      const Value *callee = call ? call->getCalledOperand() : nullptr;
      if (!callee || !seen.insert(callee).second)
        continue;
      const auto *assembly = dyn_cast<InlineAsm>(callee);
      consider(assembly ? assembly->getAsmString() : callee->getName());
    }
  return needs;
}
