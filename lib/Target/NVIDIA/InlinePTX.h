#ifndef TILEC_LIB_TARGET_NVIDIA_INLINEPTX_H
#define TILEC_LIB_TARGET_NVIDIA_INLINEPTX_H

#include "tilec/Conversion/Common/ControlFlow.h"

namespace tilec {

/// One statement of inline assembly. Each function that adds an operand returns
/// its name for the text. All outputs come before any input.
class InlinePTX {
public:
  explicit InlinePTX(llvm::IRBuilderBase &builder) : b(builder) {}

  std::string output(llvm::Type *type);
  /// An output that starts as `value`.
  std::string update(llvm::Value *value);
  /// An address in shared memory is passed in 32 bits.
  std::string input(llvm::Value *value);

  /// The same for each of `values`, separated by commas.
  std::string update(ValuesRef values);
  std::string input(ValuesRef values);

  /// Returns the outputs. The statement keeps its place among all others, and
  /// with `touchesMemory` among LLVM's own loads and stores too.
  Values emit(const llvm::Twine &text, bool touchesMemory = false);

private:
  llvm::IRBuilderBase &b;
  llvm::SmallVector<llvm::Type *> outputs;
  Values inputs;
  /// The number of an output, and the value that it starts as.
  llvm::SmallVector<std::pair<size_t, llvm::Value *>> tied;
};

/// One instruction with no effect but its result, so that LLVM may share it,
/// move it or drop it. PTX spells each combination of modes by one rule, where
/// LLVM has an intrinsic for some and none for others.
llvm::Value *computeInPTX(llvm::IRBuilderBase &b, const llvm::Twine &opcode,
                          llvm::Type *result, ValuesRef operands);

/// A statement with no outputs, which keeps its place among loads and stores.
void runPTX(llvm::IRBuilderBase &b, const llvm::Twine &text,
            ValuesRef inputs = {});

/// The fields of a struct, or else the value itself.
Values getFields(llvm::IRBuilderBase &b, llvm::Value *result);

} // namespace tilec

#endif // TILEC_LIB_TARGET_NVIDIA_INLINEPTX_H
