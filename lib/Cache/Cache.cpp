#include "tilec/Cache/Cache.h"
#include "tilec/Cache/Root.h"
#include "tilec/Support/Environment.h"
#include "tilec/Support/ForkGuard.h"

using namespace tilec;

static std::optional<Entry> findOnDisk(const CacheSettings &settings,
                                       const Key &key) {
  // A root that has become read-only still answers.
  std::optional<PreferredRoot> root = getPreferredRoot(settings);
  if (root)
    if (std::optional<Entry> entry = DiskStore(root->path).find(key))
      return entry;
  if (needsPrivateFolder(root))
    if (std::optional<DiskStore> store = findPrivateFolder())
      return store->find(key);
  return std::nullopt;
}

static void insertOnDisk(const CacheSettings &settings, const Entry &entry) {
  auto warn = [](const Result<> &failure, const std::string &place) {
    warnOnce("cache", failure.error().message +
                          "; keeping compiled kernels in " + place);
  };
  std::optional<PreferredRoot> root = getPreferredRoot(settings);
  Result<> preferred;
  if (root) {
    preferred = DiskStore(root->path).insert(entry);
    if (preferred)
      return;
    if (!needsPrivateFolder(root))
      return warn(preferred, "memory");
  }

  Result<DiskStore> store = createPrivateFolder();
  Result<> fallback = store ? store->insert(entry) : store.error();
  if (!fallback)
    warn(root ? preferred : fallback, "memory");
  else if (root)
    warn(preferred, "'" + store->getRoot() + "'");
}

Cache::Found Cache::find(const Key &key) {
  CacheMode mode = getMode();
  if (mode == CacheMode::Off)
    return {CacheStatus::Off};
  if (ForkSafeLock lock(mutex); auto entry = memory.find(key))
    return {CacheStatus::Memory, entry};
  if (mode == CacheMode::Memory)
    return {CacheStatus::Miss};

  std::optional<Entry> found = findOnDisk(getSettings(), key);
  if (!found)
    return {CacheStatus::Miss};
  auto entry = std::make_shared<const Entry>(std::move(*found));
  ForkSafeLock lock(mutex);
  memory.insert(entry);
  return {CacheStatus::Disk, entry};
}

void Cache::insert(Entry entry) {
  CacheMode mode = getMode();
  if (mode == CacheMode::Off)
    return;
  if (mode == CacheMode::Disk)
    insertOnDisk(getSettings(), entry);
  ForkSafeLock lock(mutex);
  memory.insert(std::make_shared<const Entry>(std::move(entry)));
}

void Cache::configure(CacheSettings newSettings) {
  ForkSafeLock lock(mutex);
  settings = std::move(newSettings);
  memory.clear();
}

CacheSettings Cache::getSettings() const {
  ForkSafeLock lock(mutex);
  return settings;
}

CacheMode Cache::getMode() const {
  if (std::optional<CacheMode> mode = getSettings().mode)
    return *mode;
  std::optional<CacheMode> mode =
      parseCacheMode(getEnv("TILEC_CACHE").value_or("disk"));
  if (!mode)
    warnAboutEnv("TILEC_CACHE", "off, memory or disk");
  return mode.value_or(CacheMode::Disk);
}
