#ifndef TILEC_CACHE_SETTINGS_H
#define TILEC_CACHE_SETTINGS_H

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tilec {

/// The slowest tier that is used.
enum class CacheMode : uint8_t { Off, Memory, Disk };

/// Takes `off`, `memory` or `disk`.
std::optional<CacheMode> parseCacheMode(std::string_view name);

/// Where a result came from.
enum class CacheStatus : uint8_t { Off, Miss, Memory, Disk };

/// `off`, `miss`, `memory` or `disk`.
std::string_view getName(CacheStatus status);

/// What is left unset here is read from the environment at each use.
struct CacheSettings {
  /// In place of TILEC_CACHE.
  std::optional<CacheMode> mode;
  /// In place of TILEC_CACHE_DIR.
  std::optional<std::string> directory;
};

} // namespace tilec

#endif // TILEC_CACHE_SETTINGS_H
