#ifndef TILEC_LIB_CONVERSION_TILETOCPU_OUTLINER_H
#define TILEC_LIB_CONVERSION_TILETOCPU_OUTLINER_H

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/ValueHandle.h"

namespace tilec::tilecpu {

/// Moves packs, packed products and the stretches of a long kernel into
/// functions of their own. LLVM's time for one function grows with the square
/// of its loops, or worse.
class Outliner {
public:
  /// Marks what `emit` writes as one stretch. Stretches may nest.
  void addStretch(llvm::IRBuilderBase &b, llvm::function_ref<void()> emit);

  /// Moves every stretch out of `entry`, which must be complete. `arena` is the
  /// only way to its memory.
  void outline(llvm::Function &entry, llvm::Value *arena) const;

private:
  struct Stretch {
    /// Its first block, and the first after it. Either may prove unreachable.
    llvm::WeakVH start;
    llvm::WeakVH end;
  };

  /// Each comes before those that follow or enclose it.
  llvm::SmallVector<Stretch> stretches;
};

} // namespace tilec::tilecpu

#endif // TILEC_LIB_CONVERSION_TILETOCPU_OUTLINER_H
