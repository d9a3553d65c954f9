#ifndef TILEC_CONVERSION_TILEGPUTOLLVM_TENSOREMITTER_H
#define TILEC_CONVERSION_TILEGPUTOLLVM_TENSOREMITTER_H

#include "tilec/Conversion/TileGPUToLLVM/AsyncEmitter.h"
#include "tilec/Dialect/TileGPU/Ops.h"

namespace tilec {

/// One instruction that multiplies into tensor memory.
struct TensorProduct {
  struct Scales {
    llvm::Value *address = nullptr;
    /// Where in each word they start.
    unsigned byte = 0;
  };

  tilegpu::InstructionAttr instruction;
  unsigned width;
  llvm::Value *acc;
  /// An i1: whether it adds to `acc`, or overwrites it.
  llvm::Value *adds;
  /// If this is null, the left operand is `lhs`.
  llvm::Value *lhsAddress = nullptr;
  SharedMatrix lhs;
  SharedMatrix rhs;
  std::array<Scales, 2> scales;
};

/// tcgen05. An address in tensor memory is an i32, with a lane in its upper
/// half and a column in its lower one. `blocks` is 2 if they work in pairs, or
/// else 1.
class TensorEmitter {
public:
  virtual ~TensorEmitter() = default;

  /// For one warp. The first leaves the address in shared memory, at `slot`.
  virtual void emitAllocate(llvm::Value *slot, unsigned columns,
                            unsigned blocks) = 0;
  virtual void emitFree(llvm::Value *address, unsigned columns,
                        unsigned blocks) = 0;

  /// Each thread of a warp moves consecutive words of a lane of its own. With a
  /// `split`, the second half of the warp has the first one's lanes instead, so
  /// many columns on. Words are there when a load returns them.
  virtual Values emitLoad(llvm::Value *address, unsigned words,
                          unsigned split) = 0;
  virtual void emitStore(llvm::Value *address, ValuesRef words,
                         unsigned split) = 0;
  virtual void emitWaitForStores() = 0;

  /// What must stand between accesses and an arrival, or a wait and accesses.
  virtual void emitFence(bool isBeforeArrival) = 0;

  /// Stands first in the body of a loop that the assembler must not unroll.
  virtual void keepLoopRolled() = 0;

  virtual void emitProduct(const TensorProduct &product, unsigned blocks) = 0;

  /// Arrives when this thread's products so far have ended. If there are
  /// `targets`, an i16 with a bit for each rank, it does so in all of those.
  virtual void emitCommit(llvm::Value *mbarrier, llvm::Value *targets,
                          unsigned blocks) = 0;
};

} // namespace tilec

#endif // TILEC_CONVERSION_TILEGPUTOLLVM_TENSOREMITTER_H
