#ifndef TILEC_CONVERSION_COMMON_CONTROLFLOW_H
#define TILEC_CONVERSION_COMMON_CONTROLFLOW_H

#include "llvm/IR/IRBuilder.h"

/// Structured control flow for an IRBuilder. Each function leaves the builder
/// after the construct, and returns the values that come out of it.
namespace tilec {

using Values = llvm::SmallVector<llvm::Value *>;
using ValuesRef = llvm::ArrayRef<llvm::Value *>;

/// `for (i = lower; i < upper; i += step)`, signed, with a positive step.
/// `body` takes the carried values and returns the next ones.
Values emitFor(llvm::IRBuilderBase &b, llvm::Value *lower, llvm::Value *upper,
               llvm::Value *step, ValuesRef initial,
               llvm::function_ref<Values(llvm::Value *, ValuesRef)> body);

/// `test` returns the condition, followed by the values that go to `body` if
/// it holds and out of the loop if not.
Values emitWhile(llvm::IRBuilderBase &b, ValuesRef initial,
                 llvm::function_ref<Values(ValuesRef)> test,
                 llvm::function_ref<Values(ValuesRef)> body);

/// A constant condition emits only the side that is taken. `otherwise` may be
/// left out if `then` returns nothing.
Values emitIf(llvm::IRBuilderBase &b, llvm::Value *condition,
              llvm::function_ref<Values()> then,
              llvm::function_ref<Values()> otherwise = nullptr);

/// Returns from the function. What is emitted next is never reached.
void emitReturn(llvm::IRBuilderBase &b);

} // namespace tilec

#endif // TILEC_CONVERSION_COMMON_CONTROLFLOW_H
