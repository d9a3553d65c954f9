#ifndef TILEC_CACHE_CACHE_H
#define TILEC_CACHE_CACHE_H

#include "tilec/Cache/MemoryStore.h"
#include "tilec/Cache/Tiers.h"

#include <mutex>

namespace tilec {

/// The tiers together: memory, the root, layers and the remote. Safe to share
/// between threads.
///
/// No operation fails. What cannot be read is a miss, and a root that cannot be
/// written costs one warning in the life of the process.
class Cache {
public:
  explicit Cache(CacheOverrides overrides = {})
      : overrides(std::move(overrides)) {}

  struct Found {
    CacheStatus status;
    /// Null if the status is Off or Miss.
    std::shared_ptr<const Entry> entry;
  };
  /// Creates nothing on disk, unless the remote has the entry.
  Found find(const Key &key);

  void insert(Entry entry);

  /// Also empties the memory tier. A failure changes nothing.
  Result<> configure(CacheOverrides newOverrides);
  /// The environment is read at each use.
  CacheSettings getSettings() const;

private:
  std::vector<Tier> getFurtherTiers(const CacheSettings &settings);
  Found remember(CacheStatus status, Entry entry,
                 const CacheSettings &settings);

  /// Never held while waiting for a store.
  mutable std::mutex mutex;
  CacheOverrides overrides;
  MemoryStore memory;
  std::vector<Tier> furtherTiers;
  /// What `furtherTiers` were opened for.
  CacheSettings tierSettings;
};

} // namespace tilec

#endif // TILEC_CACHE_CACHE_H
