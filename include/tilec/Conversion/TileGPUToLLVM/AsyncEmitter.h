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

/// The instructions of a GPU whose tensor cores and copy engine run beside its
/// threads. A *signal* is 16 bytes of shared memory.
class AsyncEmitter {
public:
  virtual ~AsyncEmitter() = default;

  /// Starts `products` in order. Returns all their accumulators, one after the
  /// other and still in flight.
  virtual Values emitProducts(llvm::ArrayRef<AsyncProduct> products) = 0;
  /// Waits for all but the last `pending` products, and returns `values`.
  virtual Values emitFinish(ValuesRef values, unsigned pending) = 0;
  /// Orders this thread's accesses to shared memory before those of the tensor
  /// cores and the copy engine.
  virtual void emitFence() = 0;

  /// `word`, which must be the same in all lanes, made known to be so.
  virtual llvm::Value *emitUniform(llvm::Value *word) = 0;
  /// True in one lane of the warp.
  virtual llvm::Value *emitElect() = 0;

  virtual void emitOpenSignal(llvm::Value *signal) = 0;
  virtual void emitCloseSignal(llvm::Value *signal) = 0;
  /// True for every `count`th call on `signal`, by whichever thread.
  virtual llvm::Value *emitCountOff(llvm::Value *signal, unsigned count) = 0;
  /// Starts the next round of `signal`, which ends when `bytes` have arrived.
  virtual void emitExpect(llvm::Value *signal, unsigned bytes) = 0;
  /// Waits for the end of the round whose number has the lowest bit `parity`.
  virtual void emitAwait(llvm::Value *signal, llvm::Value *parity) = 0;

  /// Makes a pointer argument stand for a tensor map that is passed by value.
  virtual void declareTensorMap(llvm::Argument &map) = 0;
  /// Copies the box at `coordinates`, which go from the fastest axis on.
  virtual void emitBulkCopy(llvm::Value *to, llvm::Value *map,
                            ValuesRef coordinates, llvm::Value *signal) = 0;
  virtual void emitBulkStore(llvm::Value *from, llvm::Value *map,
                             ValuesRef coordinates) = 0;
  /// Waits until this thread's bulk stores have read their shared memory.
  virtual void emitAwaitStores() = 0;
};

} // namespace tilec

#endif // TILEC_CONVERSION_TILEGPUTOLLVM_ASYNCEMITTER_H
