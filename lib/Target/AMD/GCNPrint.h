#ifndef TILEC_LIB_TARGET_AMD_GCNPRINT_H
#define TILEC_LIB_TARGET_AMD_GCNPRINT_H

#include "tilec/Conversion/Common/Printing.h"

namespace tilec {

/// Appends `message` to the buffer that HIP prints after the kernel, unless
/// that is full. `implicitArguments` is the address of the kernel's.
void emitGCNPrint(llvm::IRBuilderBase &b, llvm::Value *implicitArguments,
                  const Message &message);

} // namespace tilec

#endif // TILEC_LIB_TARGET_AMD_GCNPRINT_H
