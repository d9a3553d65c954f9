#ifndef TILEC_CACHE_SETTINGS_H
#define TILEC_CACHE_SETTINGS_H

#include "tilec/Support/Error.h"

#include <chrono>
#include <map>
#include <string_view>
#include <vector>

namespace tilec {

/// Memory leaves out the root alone; Off leaves out every tier.
enum class CacheMode : uint8_t { Off, Memory, Disk };

/// Where a result came from.
enum class CacheStatus : uint8_t { Off, Miss, Memory, Disk, Layer, Remote };

/// `off`, `miss`, `memory`, `disk`, `layer` or `remote`.
std::string_view getName(CacheStatus status);

/// Which entries a trim removes.
enum class EvictionPolicy : uint8_t {
  LRU,     ///< Those that were used longest ago.
  FIFO,    ///< Those that were created first.
  Version, ///< Only those of other compilers, the least recently used first.
  Never,
};

/// `lru`, `fifo`, `version` or `never`.
std::string_view getName(EvictionPolicy policy);

/// How much the root may hold.
struct CacheBounds {
  uint64_t maxBytes = uint64_t(2) << 30;
  uint64_t maxFiles = 100000;
  EvictionPolicy policy = EvictionPolicy::LRU;
  /// The share of each cap that a trim frees, from 0 to 1.
  double cleanFactor = 0.2;
};

/// docs/settings.md names each setting and its variable. Empty text is unset.
struct CacheSettings {
  CacheMode mode = CacheMode::Disk;
  std::string directory;
  /// Whether `directory` was given as a word for no.
  bool hasNoRoot = false;
  /// Holds the private folder.
  std::string temporaryDirectory;
  CacheBounds bounds;
  uint64_t memoryBytes = 64 << 20;
  /// How long to wait for another thread or process that compiles the same key.
  std::chrono::milliseconds lockTimeout = std::chrono::seconds(60);
  std::vector<std::string> layers;
  /// A URL, not yet checked. It may hold a password, so it is never printed.
  std::string remote;
  bool isRemoteReadOnly = false;
  /// For the whole of one request.
  std::chrono::milliseconds remoteTimeout = std::chrono::seconds(2);
};

/// Text by the name of a setting, such as `max_size`, to use in place of that
/// setting's variable.
using CacheOverrides = std::map<std::string, std::string>;

/// Fails if a name is unknown or its text cannot be understood.
Result<> checkCacheOverrides(const CacheOverrides &overrides);

/// The defaults, changed by the environment and then by checked `overrides`.
/// A variable that cannot be understood gets one warning.
CacheSettings readCacheSettings(const CacheOverrides &overrides = {});

} // namespace tilec

#endif // TILEC_CACHE_SETTINGS_H
