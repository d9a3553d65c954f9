#ifndef TILEC_CACHE_CACHE_H
#define TILEC_CACHE_CACHE_H

#include "tilec/Cache/MemoryStore.h"
#include "tilec/Cache/Settings.h"

#include <mutex>

namespace tilec {

/// The tiers together: memory, then the disk. Safe to share between threads.
///
/// No operation fails. What cannot be read is a miss, and a root that cannot be
/// written costs one warning in the life of the process.
class Cache {
public:
  explicit Cache(CacheSettings settings = {}, size_t memoryBytes = 64 << 20)
      : settings(std::move(settings)), memory(memoryBytes) {}

  struct Found {
    CacheStatus status;
    /// Null if the status is Off or Miss.
    std::shared_ptr<const Entry> entry;
  };
  /// Creates nothing on disk.
  Found find(const Key &key);

  void insert(Entry entry);

  /// Also empties the memory tier.
  void configure(CacheSettings newSettings);
  CacheSettings getSettings() const;
  CacheMode getMode() const;

private:
  /// Never held while waiting for the disk.
  mutable std::mutex mutex;
  CacheSettings settings;
  MemoryStore memory;
};

} // namespace tilec

#endif // TILEC_CACHE_CACHE_H
