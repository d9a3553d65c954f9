#ifndef TILEC_LIB_TARGET_AMD_GCNATOMICS_H
#define TILEC_LIB_TARGET_AMD_GCNATOMICS_H

#include "tilec/Conversion/Common/AtomicEmitter.h"

namespace tilec {

/// LLVM adds floats natively only where that works on any memory, and otherwise
/// in a compare-and-swap loop. It is promised nothing more: gfx90a and RDNA 3
/// drop a native addition to fine-grained memory, which managed arrays are.
class GCNAtomicEmitter final : public AtomicEmitter {
public:
  GCNAtomicEmitter(llvm::IRBuilderBase &builder, ElementEmitter &elements)
      : AtomicEmitter(builder, elements, "workgroup", "agent") {}

  /// Takes 16-bit floats, which the hardware adds only in pairs.
  bool emitReduction(tile::MemoryScope scope, llvm::Value *address,
                     llvm::Value *enabled, ValuesRef values) override;
};

} // namespace tilec

#endif // TILEC_LIB_TARGET_AMD_GCNATOMICS_H
