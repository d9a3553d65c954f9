#ifndef TILEC_LIB_CACHE_TALLY_H
#define TILEC_LIB_CACHE_TALLY_H

#include "tilec/Cache/Eviction.h"

namespace tilec {

/// A running count of what a store holds, which its writers share through the
/// lock file so that an insert needs no scan.
///
/// It is only a hint of when to scan. Files that are removed or copied in by
/// hand make it wrong until the next scan, and a lost tally causes one.
class Tally {
public:
  explicit Tally(const DiskStore &store) : path(store.getLockPath()) {}

  /// The byte of the lock file that guards the tally. Keys have the others.
  static constexpr uint64_t lockedByte = 0;

  /// Counts a new entry, and says whether the caller should now scan.
  bool add(uint64_t bytes, Usage cap) const;

  /// These bracket a scan, during which others go on adding.
  void beginScan();
  void endScan(Usage found) const;

private:
  std::string path;
  Usage writtenAtStart;
};

} // namespace tilec

#endif // TILEC_LIB_CACHE_TALLY_H
