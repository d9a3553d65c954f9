#ifndef TILEC_CONVERSION_TILEGPUTOLLVM_ASYNCEMITTER_H
#define TILEC_CONVERSION_TILEGPUTOLLVM_ASYNCEMITTER_H

#include "tilec/Conversion/Common/ControlFlow.h"

namespace tilec {

/// An instruction's operand in `Panels`. Addresses are the same in all lanes.
struct SharedMatrix {
  llvm::Value *base = nullptr;
  /// From `base` to its first element, in bytes, as if no pieces were swapped.
  unsigned offset = 0;
  unsigned panelWidth = 0;
  /// From one panel to the next, in bytes.
  unsigned panelStride = 0;
  bool runsAlongDepth = true;
};

/// A run of asynchronous instructions.
struct AsyncProduct {
  struct Step {
    /// Which of `accumulators` it adds to.
    size_t accumulator;
    /// If there are no such words, the left operand is `lhs`.
    Values lhsWords;
    SharedMatrix lhs;
    SharedMatrix rhs;
  };

  llvm::StringRef instruction;
  unsigned width;
  unsigned elementBytes;
  llvm::SmallVector<Values> accumulators;
  llvm::SmallVector<Step> steps;
};

/// wgmma, TMA and mbarriers; warp roles and clusters.
class AsyncEmitter {
public:
  virtual ~AsyncEmitter() = default;

  /// Starts `products` in order. Returns all their accumulators, one after the
  /// other and still in flight.
  virtual Values emitProducts(llvm::ArrayRef<AsyncProduct> products) = 0;
  /// Waits for all but the last `pending` products, and returns `values`.
  virtual Values emitWaitForProducts(ValuesRef values, unsigned pending) = 0;
  /// A copy of `word` that is made here, in order with products and waits.
  virtual llvm::Value *emitPinned(llvm::Value *word) = 0;
  /// Orders this thread's accesses to shared memory before those of wgmma and
  /// TMA.
  virtual void emitFence() = 0;

  /// `word`, which must be the same in all lanes, made known to be so.
  virtual llvm::Value *emitUniform(llvm::Value *word) = 0;
  /// True in one lane of the warp.
  virtual llvm::Value *emitElect() = 0;

  /// Orders the accesses of the warp's lanes.
  virtual void emitWarpBarrier() = 0;

  /// `arrivals` is an i32.
  virtual void emitInit(llvm::Value *mbarrier, llvm::Value *arrivals) = 0;
  virtual void emitInval(llvm::Value *mbarrier) = 0;
  /// True for every `count`th call on `mbarrier`, by whichever thread, as
  /// counted in the word 8 bytes behind it. What the other callers did before
  /// theirs then happens before what this one does next.
  virtual llvm::Value *emitRelease(llvm::Value *mbarrier, unsigned count) = 0;
  virtual void emitArrive(llvm::Value *mbarrier, unsigned count = 1) = 0;

  /// Arrives at its place in the block `rank`.
  virtual void emitArriveIn(llvm::Value *mbarrier, llvm::Value *rank) = 0;

  /// Arrives when this thread's cp.async so far have landed.
  virtual void emitArriveAfterCopies(llvm::Value *mbarrier) = 0;

  /// Starts the next phase, which ends when `bytes`, an i32, have arrived.
  virtual void emitExpect(llvm::Value *mbarrier, llvm::Value *bytes) = 0;
  /// Waits for the end of the phase whose number has the lowest bit `parity`.
  virtual void emitWait(llvm::Value *mbarrier, llvm::Value *parity) = 0;

  /// Makes a pointer argument stand for a tensor map that is passed by value.
  virtual void declareTensorMap(llvm::Argument &map) = 0;
  /// Copies the box at `coordinates`, which go from the fastest axis on. If
  /// there are `blocks`, an i16 with a bit for each rank, it goes to all of
  /// those.
  virtual void emitTMALoad(llvm::Value *to, llvm::Value *map,
                           ValuesRef coordinates, llvm::Value *mbarrier,
                           llvm::Value *blocks) = 0;
  virtual void emitTMAStore(llvm::Value *from, llvm::Value *map,
                            ValuesRef coordinates) = 0;
  /// Waits until this thread's TMA stores have read their shared memory.
  virtual void emitWaitForStores() = 0;

  /// One of the block's 16 barriers, whose `number` is an i32.
  virtual void emitBarrier(llvm::Value *number, unsigned threads,
                           bool waits) = 0;

  /// What each thread starts with, and what those of this group of warps have
  /// from here on.
  virtual void declareRegisters(llvm::Function &function, unsigned count) = 0;
  virtual void emitRegisters(unsigned count, bool grows) = 0;

  virtual void declareCluster(llvm::Function &function, unsigned blocks) = 0;
  virtual llvm::Value *emitRank() = 0;

  /// Also lets the other blocks use the mbarriers that have been readied.
  virtual void emitClusterBarrier() = 0;
};

} // namespace tilec

#endif // TILEC_CONVERSION_TILEGPUTOLLVM_ASYNCEMITTER_H
