#ifndef TILEC_LIB_DIALECT_TILECPU_ARENA_H
#define TILEC_LIB_DIALECT_TILECPU_ARENA_H

#include "Timeline.h"

namespace tilec::tilecpu {

/// Assigns offsets in a thread's arena at compile time. Space is handed out
/// again as soon as it is dead, while it is still in the cache.
class Arena {
public:
  /// Reserves space from `now` to `last`, both included. `now` never decreases.
  uint64_t allocate(uint64_t bytes, Time now, Time last) {
    llvm::erase_if(live, [&](const Block &block) { return block.last < now; });
    bytes = llvm::alignTo(bytes, lineBytes);
    uint64_t offset = 0;
    Block *next = live.begin();
    for (; next != live.end() && next->offset < offset + bytes; ++next)
      offset = next->offset + next->bytes;
    live.insert(next, {offset, bytes, std::max(now, last)});
    size = std::max(size, offset + bytes);
    return offset;
  }

  /// Keeps the space at `offset` at least until `last`.
  void extend(uint64_t offset, Time last) {
    for (Block &block : live)
      if (block.offset == offset)
        block.last = std::max(block.last, last);
  }

  uint64_t getSize() const { return size; }

private:
  struct Block {
    uint64_t offset;
    uint64_t bytes;
    Time last;
  };

  /// In order of offset.
  llvm::SmallVector<Block> live;
  uint64_t size = 0;
};

} // namespace tilec::tilecpu

#endif // TILEC_LIB_DIALECT_TILECPU_ARENA_H
