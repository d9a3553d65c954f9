#ifndef TILEC_LIB_CONVERSION_TILETOCPU_PREFETCH_H
#define TILEC_LIB_CONVERSION_TILETOCPU_PREFETCH_H

#include "Emission.h"

/// The two ways to carry out a `tilecpu.prefetch`, and the lead of a store.
namespace tilec::tilecpu {

/// A whole tile in the first would push out what is in use.
enum class CacheLevel : uint8_t { First, Second };

/// A prefetch cannot fault, so `address` may be anything.
void emitPrefetch(llvm::IRBuilderBase &b, llvm::Value *address,
                  CacheLevel level = CacheLevel::Second);

/// As `access` of the load or gather `tile` is read, fetches the same part of
/// the tile that comes next, if that has been asked for.
void prefetchAlongside(Emission &e, mlir::Value tile, const Access &access);

/// Where a store that might have streamed does not, fetches a line that it will
/// replace later.
void prefetchForStore(llvm::IRBuilderBase &b, const Access &access);

/// Fetches whole tiles, a share at each step of a long computation.
class Prefetcher {
public:
  explicit Prefetcher(Emission &e);

  bool isEmpty() const { return upcoming.empty(); }

  /// The loads of `tile` are read as the computation goes. Fetching then leads
  /// by one in `parts` of them, and not by a whole tile.
  void followClosely(mlir::Value tile, uint64_t parts);

  /// While `isKept`, fetches `bytes` at `copy` in place of the loads of `tile`.
  void redirect(mlir::Value tile, llvm::Value *isKept, llvm::Value *copy,
                uint64_t bytes);

  /// Emits the share of `step`, an i64 below `steps`.
  void emitShare(llvm::Value *step, uint64_t steps) const;

private:
  struct Upcoming {
    mlir::Value tile;
    Window window;
    llvm::Value *distance;
    /// The bits that count cache lines, the most significant first.
    BitRanges lines;
    /// How many there are, and by how many the fetching is ahead.
    uint64_t count;
    uint64_t lead;
  };

  void emitLine(const Upcoming &next, llvm::Value *line) const;

  Emission &e;
  llvm::SmallVector<Upcoming, 2> upcoming;
};

} // namespace tilec::tilecpu

#endif // TILEC_LIB_CONVERSION_TILETOCPU_PREFETCH_H
