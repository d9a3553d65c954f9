#ifndef TILEC_LIB_CONVERSION_TILETOCPU_VECTORMEMORY_H
#define TILEC_LIB_CONVERSION_TILETOCPU_VECTORMEMORY_H

#include "tilec/Conversion/Common/ControlFlow.h"
#include "tilec/Dialect/TileCPU/Ops.h"

namespace tilec::tilecpu {

/// A streaming store is made of pieces of at least this size and alignment.
constexpr unsigned streamedBytes = 16;

/// The type that `element` has in memory: a bool takes a byte.
llvm::Type *getMemoryType(llvm::Type *element);
uint64_t getByteSize(llvm::Type *element);

/// Repeats a scalar in every lane. A vector, or one lane, is left as it is.
llvm::Value *spread(llvm::IRBuilderBase &b, llvm::Value *value, unsigned lanes);

/// Applies `emit` to each `lanes` lanes of `vectors`, for an instruction that
/// has one length. Shorter vectors are padded.
llvm::Value *emitInPieces(llvm::IRBuilderBase &b, ValuesRef vectors,
                          unsigned lanes,
                          llvm::function_ref<llvm::Value *(ValuesRef)> emit);

/// Where the elements of one vector are, and which of them may be touched.
struct Access {
  llvm::Type *element = nullptr;
  /// One lane is a scalar.
  unsigned lanes = 1;
  llvm::Value *pointer = nullptr;
  /// Each lane's distance from `pointer`, in elements; null if consecutive.
  llvm::Value *offsets = nullptr;
  /// A condition on the whole access, and one for each lane; null if true.
  llvm::Value *guard = nullptr;
  llvm::Value *mask = nullptr;
  /// A scalar that implies all of `mask`, is cheaper and usually holds; or
  /// null.
  llvm::Value *isWhole = nullptr;
  llvm::Align alignment;
  /// Whether a store should bypass the cache where it can; null if false.
  llvm::Value *streams = nullptr;
  /// Whether `offsets` are worth testing for being consecutive after all.
  bool isLikelyRun = false;

  /// Adds a scalar or vector condition.
  void require(llvm::IRBuilderBase &b, llvm::Value *condition);
};

/// Emits loads and stores of one vector. They may branch, and never touch the
/// memory of a lane that is switched off.
class VectorMemory {
public:
  VectorMemory(llvm::IRBuilderBase &builder, TargetAttr target)
      : b(builder), target(target) {}

  /// Lanes that are switched off take `padding`, or zero if that is null.
  llvm::Value *load(const Access &access, llvm::Value *padding = nullptr);
  void store(const Access &access, llvm::Value *value);

private:
  llvm::Value *loadLanes(const Access &access, llvm::Value *padding);
  void storeLanes(const Access &access, llvm::Value *value);
  bool isOneInstruction(const Access &access, bool isLoad) const;
  llvm::Value *copyLanes(const Access &access, llvm::Value *value, bool isLoad);
  llvm::Value *spill(llvm::Value *value);

  llvm::IRBuilderBase &b;
  TargetAttr target;
};

} // namespace tilec::tilecpu

#endif // TILEC_LIB_CONVERSION_TILETOCPU_VECTORMEMORY_H
