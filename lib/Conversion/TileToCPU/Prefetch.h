#ifndef TILEC_LIB_CONVERSION_TILETOCPU_PREFETCH_H
#define TILEC_LIB_CONVERSION_TILETOCPU_PREFETCH_H

#include "Emission.h"

/// The two ways to carry out a `tilecpu.prefetch`.
namespace tilec::tilecpu {

/// A whole tile in the first would push out what is in use.
enum class CacheLevel : uint8_t { First, Second };

/// A prefetch cannot fault, so `address` may be anything.
void emitPrefetch(llvm::IRBuilderBase &b, llvm::Value *address,
                  CacheLevel level = CacheLevel::Second);

/// As `access` of the load or gather `tile` is read, fetches the same part of
/// the tile that comes next, if that has been asked for.
void prefetchAlongside(Emission &e, mlir::Value tile, const Access &access);

/// Fetches whole tiles, a share at each step of a long computation.
class Prefetcher {
public:
  explicit Prefetcher(Emission &e);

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

} // namespace tilec::tilecpu

#endif // TILEC_LIB_CONVERSION_TILETOCPU_PREFETCH_H
