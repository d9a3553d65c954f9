#include "GCNAtomics.h"

#include "tilec/Conversion/TileGPUToLLVM/GPUEmitter.h"

using namespace llvm;
using namespace tilec;

bool GCNAtomicEmitter::emitReduction(tile::MemoryScope scope, Value *address,
                                     Value *enabled, ValuesRef values) {
  Type *type = values[0]->getType();
  if (type->getScalarSizeInBits() != 16 || values.size() < 2)
    return false;
  Type *pair =
      FixedVectorType::get(type->isHalfTy() ? type : b.getBFloatTy(), 2);
  emitIf(b, enabled, [&] {
    for (size_t i = 0; i < values.size(); i += 2)
      b.CreateAtomicRMW(AtomicRMWInst::FAdd,
                        b.CreateConstGEP1_64(type, address, i),
                        pack(b, values.slice(i, 2), pair), Align(4),
                        AtomicOrdering::Monotonic, getScope(scope));
    return Values();
  });
  return true;
}
