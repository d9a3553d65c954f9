#ifndef TILEC_CACHE_EVICTION_H
#define TILEC_CACHE_EVICTION_H

#include "tilec/Cache/DiskStore.h"
#include "tilec/Cache/Settings.h"

/// Keeps a folder of entries within bounds. `compiler` is the build whose
/// entries the policy Version spares.
namespace tilec {

struct Usage {
  uint64_t bytes = 0;
  uint64_t files = 0;

  Usage operator+(Usage other) const {
    return {bytes + other.bytes, files + other.files};
  }
  Usage operator-(Usage other) const {
    return {bytes - other.bytes, files - other.files};
  }
  bool fitsIn(Usage cap) const {
    return bytes <= cap.bytes && files <= cap.files;
  }
  bool operator==(const Usage &) const = default;
};

Usage getUsage(const std::vector<DiskStore::File> &files);

struct Trim {
  Usage removed;
  Usage kept;
};

/// If the store is over a cap, removes what the policy allows until the
/// cleaning factor of that cap is free. Also removes what killed writers left.
/// Looks at every file, and goes on past one that cannot be removed.
Result<Trim> trim(const DiskStore &store, const CacheBounds &bounds,
                  std::string_view compiler,
                  const std::optional<Key> &spared = std::nullopt);

enum class Insertion : uint8_t { Added, AlreadyThere, OverTheCap };

/// Inserts an encoded entry, and trims the others if the store's tally says
/// that it is time. An entry that alone is over a cap is left out.
Result<Insertion> insertWithinBounds(const DiskStore &store, const Key &key,
                                     std::string_view bytes,
                                     const CacheBounds &bounds,
                                     std::string_view compiler);

} // namespace tilec

#endif // TILEC_CACHE_EVICTION_H
