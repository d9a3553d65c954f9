#ifndef TILEC_CONVERSION_TILEGPUTOLLVM_GPUEMITTER_H
#define TILEC_CONVERSION_TILEGPUTOLLVM_GPUEMITTER_H

#include "tilec/Conversion/Common/ElementEmitter.h"

namespace tilec {

class AsyncEmitter;
class AtomicEmitter;
class TensorEmitter;
struct Message;
namespace tilegpu {
class InstructionAttr;
} // namespace tilegpu

/// Both vendors number their address spaces alike.
constexpr unsigned globalAddressSpace = 1;
constexpr unsigned sharedAddressSpace = 3;

/// The instructions of one vendor. Memory is moved as *words*: an integer of
/// up to 32 bits or a vector of i32, at an address aligned to its whole size.
class GPUEmitter : public ElementEmitter {
public:
  using ElementEmitter::ElementEmitter;

  /// Marks `function` as a kernel of exactly `threads` threads, of which
  /// `occupancy` blocks should fit on a multiprocessor.
  virtual void declareKernel(llvm::Function &function, unsigned threads,
                             std::optional<unsigned> occupancy) = 0;

  virtual llvm::Value *emitThreadId() = 0;
  virtual llvm::Value *emitBlockId(unsigned axis) = 0;
  virtual llvm::Value *emitNumBlocks(unsigned axis) = 0;

  /// Orders the block's accesses to both shared and global memory.
  virtual void emitBarrier() = 0;

  /// The i32 `word` of the lane whose number differs from this one's in `mask`.
  virtual llvm::Value *emitShuffle(llvm::Value *word, unsigned mask) = 0;

  /// `sum + index * stride`, in the 64 bits of `sum`. The others are signed.
  virtual llvm::Value *emitAddScaled(llvm::Value *sum, llvm::Value *index,
                                     llvm::Value *stride);

  /// Gives `otherwise` unless `enabled`. `isConstant` promises that nothing
  /// writes to the memory while the kernel runs.
  virtual llvm::Value *emitLoad(llvm::Value *address, llvm::Value *enabled,
                                llvm::Value *otherwise, bool isConstant) = 0;
  virtual void emitStore(llvm::Value *address, llvm::Value *enabled,
                         llvm::Value *words) = 0;

  /// Whether the next two exist. They are the same, for an address that is an
  /// `origin` common to the block plus an i32 `offset` below `bufferBytes`.
  virtual bool hasBuffers() const { return false; }
  static constexpr uint32_t bufferBytes = 1U << 31;
  virtual llvm::Value *emitBufferLoad(llvm::Value *origin, llvm::Value *offset,
                                      llvm::Value *enabled,
                                      llvm::Value *otherwise) {
    llvm_unreachable("the target has no buffers");
  }
  virtual void emitBufferStore(llvm::Value *origin, llvm::Value *offset,
                               llvm::Value *enabled, llvm::Value *words) {
    llvm_unreachable("the target has no buffers");
  }

  /// Keeps the code generator from moving loads and products past this point.
  virtual void emitSchedulingFence() {}
  /// `words`, such that the code generator leaves them side by side until here.
  /// It would wait for their load in order to regroup them early.
  virtual llvm::Value *emitOpaque(llvm::Value *words) { return words; }

  virtual std::unique_ptr<AtomicEmitter> createAtomicEmitter() = 0;

  /// Prints from the calling thread.
  virtual void emitPrint(const Message &message) = 0;

  /// Whether `emitPrint` can carry the message of a failed assertion.
  virtual bool printsFailures() const { return true; }

  /// One matrix instruction, on the elements that its layouts name. `scales`
  /// has an i32 for each operand, or nothing.
  virtual Values emitMma(tilegpu::InstructionAttr instruction, ValuesRef lhs,
                         ValuesRef rhs, ValuesRef acc, ValuesRef scales) = 0;

  /// Whether a launch may start before the last one has ended. If not, the next
  /// two have nothing to do.
  virtual bool hasDependentLaunch() const { return false; }
  virtual void emitWaitForGrid() {}
  virtual void emitLaunchDependents() {}

  /// Needed only with `Feature::AsyncCopy`. Reads as many of the `bytes` as the
  /// i32 `present` says, and writes zeros for the rest.
  virtual void emitCopy(llvm::Value *to, llvm::Value *from,
                        llvm::Value *present, unsigned bytes) {
    llvm_unreachable("the target has no asynchronous copies");
  }
  virtual void emitCommit() {
    llvm_unreachable("the target has no asynchronous copies");
  }
  virtual void emitWait(unsigned pending) {
    llvm_unreachable("the target has no asynchronous copies");
  }

  /// Needed only with `Feature::LoadMatrix`. Gives an i32 for each matrix.
  virtual Values emitLoadMatrices(llvm::Value *address, unsigned count,
                                  bool isTransposed) {
    llvm_unreachable("the target has no matrix loads");
  }
  /// Needed only with `Feature::StoreMatrix`.
  virtual void emitStoreMatrices(llvm::Value *address, ValuesRef words,
                                 bool isTransposed) {
    llvm_unreachable("the target has no matrix stores");
  }

  /// Needed only if the target has asynchronous instructions.
  virtual AsyncEmitter &getAsync() {
    llvm_unreachable("the target has no asynchronous instructions");
  }

  /// Needed only if it has some that are in tensor memory.
  virtual TensorEmitter &getTensor() {
    llvm_unreachable("the target has no tensor memory");
  }

protected:
  /// The hardware's 2^x, which may flush a denormal result to zero.
  virtual llvm::Value *emitFlushingExp2(llvm::Value *x) = 0;

  /// `x`, kept from 0 to 1. NaN gives 0.
  virtual llvm::Value *emitSaturate(llvm::Value *x) = 0;

  llvm::Value *emitExp(llvm::Value *x) override;
  llvm::Value *emitNativeCast(llvm::Value *x, DType from, DType to) override;
  llvm::Value *emitNativeRounded(tile::RoundedOp op,
                                 ValuesRef operands) override;

  /// Applies `scalar` to `operands`, or to their elements at each position. The
  /// result has the type of the first.
  llvm::Value *mapElements(ValuesRef operands,
                           llvm::function_ref<llvm::Value *(ValuesRef)> scalar);
};

/// `elements` side by side, as a value of `type`, which has their total size.
llvm::Value *pack(llvm::IRBuilderBase &b, ValuesRef elements, llvm::Type *type);

/// The inverse of `pack`.
Values unpack(llvm::IRBuilderBase &b, llvm::Value *packed, llvm::Type *element);

} // namespace tilec

#endif // TILEC_CONVERSION_TILEGPUTOLLVM_GPUEMITTER_H
