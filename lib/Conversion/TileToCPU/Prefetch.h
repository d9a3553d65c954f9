#ifndef TILEC_LIB_CONVERSION_TILETOCPU_PREFETCH_H
#define TILEC_LIB_CONVERSION_TILETOCPU_PREFETCH_H

#include "Emission.h"

/// A load's *next turn* is the next iteration of the loop around it, or else
/// the next block, which the same thread is likely to run. Where it will read
/// then is only a guess, which can cost time but cannot change a result.
namespace tilec::cpu {

/// A prefetch cannot fault, so `address` may be anything.
void emitPrefetch(llvm::IRBuilderBase &b, llvm::Value *address);

/// For a load or gather that several loops read: while the last of them finds
/// `access` in the cache, fetches the same part of the next turn's tile.
void prefetchWhileRereading(Emission &e, mlir::Operation *op,
                            const Access &access);

/// Brings into the cache the tiles that loads will read on their next turn, a
/// share at each step of a long computation. The processor cannot foresee them,
/// since each row of a tile starts a new stream.
class Prefetcher {
public:
  /// Takes the loads behind `tiles` that advance from turn to turn.
  Prefetcher(Emission &e, mlir::ValueRange tiles);

  bool isEmpty() const { return upcoming.empty(); }

  /// Emits the share of `step`, an i64 below `steps`.
  void emitShare(llvm::Value *step, uint64_t steps) const;

private:
  struct Upcoming {
    mlir::Value tile;
    Window window;
    /// The bits that count cache lines, the most significant first.
    BitRanges lines;
  };

  Emission &e;
  llvm::SmallVector<Upcoming, 2> upcoming;
};

} // namespace tilec::cpu

#endif // TILEC_LIB_CONVERSION_TILETOCPU_PREFETCH_H
