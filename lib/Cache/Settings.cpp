#include "tilec/Cache/Settings.h"

#include <array>

using namespace tilec;

std::optional<CacheMode> tilec::parseCacheMode(std::string_view name) {
  if (name == "off")
    return CacheMode::Off;
  if (name == "memory")
    return CacheMode::Memory;
  if (name == "disk")
    return CacheMode::Disk;
  return std::nullopt;
}

std::string_view tilec::getName(CacheStatus status) {
  constexpr std::array names = {"off", "miss", "memory", "disk"};
  return names[size_t(status)];
}
