#ifndef TILEC_CACHE_CACHE_H
#define TILEC_CACHE_CACHE_H

#include "tilec/Cache/MemoryStore.h"
#include "tilec/Cache/Tiers.h"

#include <functional>
#include <mutex>

namespace tilec {

/// The tiers together: memory, the root, layers and the remote. Safe to share
/// between threads.
///
/// No tier fails an operation. What cannot be read is a miss, and a root that
/// cannot be written costs one warning in the life of the process.
class Cache {
public:
  explicit Cache(CacheOverrides overrides = {})
      : overrides(std::move(overrides)) {}

  struct Found {
    CacheStatus status;
    std::shared_ptr<const Entry> entry;
  };
  using Maker = std::function<Result<std::string>()>;

  /// The entry under `wanted`'s key; or else `wanted`, stored with the payload
  /// from `maker`. It fails only if that does or a wait is interrupted, and
  /// then stores nothing.
  ///
  /// Of the threads and processes that want one key from one root, one makes it
  /// and the others wait, until the lock timeout has passed since `start`.
  Result<Found> findOrMake(const Entry &wanted, const Maker &maker,
                           std::chrono::steady_clock::time_point start =
                               std::chrono::steady_clock::now());

  /// The same, with no look-up and no wait.
  Result<Found> make(Entry wanted, const Maker &maker);

  /// `findOrMake` for a payload that differs each time that it is made. Of
  /// those who make one at once, each ends with the one that was stored first:
  /// in the remote if there is one, else in the root, else in memory.
  Result<Found> findOrElect(const Entry &wanted, const Maker &maker);

  /// Gives no entry if the status is Off or Miss. Creates nothing on disk,
  /// unless the remote has the entry.
  Found find(const Key &key);
  /// The first step of `findOrMake`, which waits for nothing.
  Found findOnThisMachine(const Entry &wanted);

  void insert(Entry entry);

  /// Also empties the memory tier. A failure changes nothing.
  Result<> configure(CacheOverrides newOverrides);
  /// The environment is read at each use.
  CacheSettings getSettings() const;

private:
  std::vector<Tier> getFurtherTiers(const CacheSettings &settings);
  enum class Reach : uint8_t { ThisMachine, Everywhere };

  Found lookUp(const Key &key, Reach reach, const CacheSettings &settings);
  /// `store` or `elect`.
  using Keeper = Found (Cache::*)(Entry, const CacheSettings &);
  Result<Found> obtain(const Entry &wanted, const Maker &maker, Keeper keep,
                       std::chrono::steady_clock::time_point start);
  Result<Found> makeAndKeep(Entry wanted, const Maker &maker, Keeper keep);
  Result<Found> awaitOrMake(const Entry &wanted, const Maker &maker,
                            Keeper keep,
                            std::chrono::steady_clock::time_point deadline,
                            const CacheSettings &settings);
  /// The labels of every entry of `kernel` on this machine.
  std::vector<Entry> listLabels(const std::string &kernel,
                                const CacheSettings &settings);
  Found store(Entry entry, const CacheSettings &settings);
  Found elect(Entry entry, const CacheSettings &settings);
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
