#ifndef TILEC_SIMULATOR_AMDGPU_TRANSLATOR_H
#define TILEC_SIMULATOR_AMDGPU_TRANSLATOR_H

#include "Core/Builder.h"
#include "Core/Module.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Operator.h"

namespace tilec::sim::amdgpu {

/// Translates one kernel. A value is a list of registers, one for each scalar
/// in it, so taking vectors apart and putting them together costs nothing at
/// run time. A buffer resource is two: its base and its size in bytes.
class Translator : public Builder {
public:
  /// Fills `statements` with the instruction that each statement number means.
  Translator(const llvm::Function &kernel, Program &program,
             std::vector<const llvm::Value *> &statements);

  /// Adds to `variables` those that an earlier kernel has not.
  Result<> translate(Variables &variables);

  Regs read(const llvm::Value *value);
  Reg readScalar(const llvm::Value *value) { return read(value).front(); }

  /// The type of a scalar, or of a vector's elements. Pointers are integers.
  Type elementType(llvm::Type *type, bool isSigned = false);
  /// What an instruction that names `type` takes: gfx942 has 8-bit floats of
  /// its own.
  Type asOnChip(Type type) const {
    type.isFNUZ = type.isFloat() && type.bits == 8 && chip == "gfx942";
    return type;
  }
  /// How many registers a value of `type` takes.
  unsigned registerCount(llvm::Type *type);
  Space spaceOf(unsigned addressSpace);
  Regs temporaries(llvm::Type *type);

  /// Applies `function` to each element of the operands in turn. An operand
  /// that is a scalar stands for all elements.
  using ElementFunction = llvm::function_ref<Reg(llvm::ArrayRef<Reg>)>;
  Regs mapElements(llvm::ArrayRef<llvm::Use> operands,
                   ElementFunction function);

  const llvm::DataLayout &layout;
  Program &program;
  /// As in "gfx942".
  const llvm::StringRef chip;

private:
  void beginStatementFor(const llvm::Value &value);
  void declareGlobals(Variables &variables);
  void loadArguments();
  Regs readConstant(const llvm::Constant *constant);
  void translateBlock(const llvm::BasicBlock &block);
  void translateTerminator(const llvm::Instruction &terminator);
  void jump(const llvm::BasicBlock *from, const llvm::BasicBlock *to);
  void jumpIf(Reg condition, const llvm::BasicBlock *from,
              const llvm::BasicBlock *to);

  const llvm::Function &kernel;
  std::vector<const llvm::Value *> &statements;
  llvm::DenseMap<const llvm::Value *, Regs> values;
  llvm::DenseMap<const llvm::BasicBlock *, Label> blockLabels;
};

// Each returns the registers of the result, and fails on what it does not know.

/// Any instruction but a phi or a terminator, or a constant expression.
Regs translateOperator(Translator &t, const llvm::Operator &op);
/// Any atomic instruction but a fence.
Regs translateAtomic(Translator &t, const llvm::Instruction &inst);
/// A call of an intrinsic that all targets have.
Regs translateGenericCall(Translator &t, const llvm::CallInst &call);
/// A call of llvm.amdgcn.*.
Regs translateTargetCall(Translator &t, const llvm::CallInst &call);
/// A call of an MFMA or a WMMA.
Regs translateMatrixProduct(Translator &t, const llvm::CallInst &call);

} // namespace tilec::sim::amdgpu

#endif // TILEC_SIMULATOR_AMDGPU_TRANSLATOR_H
