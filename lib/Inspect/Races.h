#ifndef TILEC_LIB_INSPECT_RACES_H
#define TILEC_LIB_INSPECT_RACES_H

#include "Instrument.h"

#include <deque>

namespace tilec::inspect {

/// Finds accesses of two blocks to one element that nothing orders, while the
/// blocks take turns on one thread.
///
/// Once a block has acquired any element that was released, it counts as being
/// after every release so far. That takes constant time, and errs only by
/// missing a race between blocks that synchronise on different elements.
class RaceDetector {
public:
  struct Access {
    uint32_t block = 0;
    /// The releases of its block before it.
    uint32_t releases = 0;
    /// Null if there has been no such access.
    const Site *site = nullptr;
  };

  /// Blocks are numbered in the order in which they begin.
  void beginBlock();

  /// Records the access of `block` to `element`, before it is made, and
  /// returns one that it races with. `changes` is false for a read, and for a
  /// store of what is there already.
  std::optional<Access> record(uint32_t block, const Site &site, char *element,
                               bool changes);

  /// Gives each element that was written its first value.
  void undoWrites() const;

private:
  struct History {
    /// The latest, and one of an earlier block: an unreleased one if any is.
    struct Pair {
      Access latest, earlier;
    } reads, writes;
    uint64_t original = 0;
    uint8_t originalBytes = 0;
    bool isReleased = false;
  };

  bool isReleased(const Access &access) const {
    return access.releases < releases[access.block];
  }

  History &findHistory(const char *element);

  /// Neighbours are looked up together, so they share an entry: for each of so
  /// many bytes, the history of the element that starts there, or null.
  static constexpr size_t lineBytes = 32;
  using Line = std::array<History *, lineBytes>;

  llvm::DenseMap<uintptr_t, Line *> linesByNumber;
  std::deque<Line> lines;
  std::deque<History> histories;
  /// The elements that were written, in the order of their first writes.
  std::vector<std::pair<char *, const History *>> written;
  /// For each block so far.
  std::vector<uint32_t> releases;
  std::vector<bool> hasAcquired;
};

} // namespace tilec::inspect

#endif // TILEC_LIB_INSPECT_RACES_H
