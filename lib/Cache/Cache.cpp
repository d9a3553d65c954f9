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
    if (std::optional<DiskStore> store = findPrivateFolder(settings))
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

  Result<DiskStore> store = createPrivateFolder(settings);
  Result<> fallback = store ? store->insert(entry) : store.error();
  if (!fallback)
    warn(root ? preferred : fallback, "memory");
  else if (root)
    warn(preferred, "'" + store->getRoot() + "'");
}

std::vector<Tier> Cache::getFurtherTiers(const CacheSettings &settings) {
  if (ForkSafeLock lock(mutex); haveSameFurtherTiers(settings, tierSettings))
    return furtherTiers;
  // Those that are not kept are closed after the lock is released.
  std::vector<Tier> tiers = openFurtherTiers(settings);
  ForkSafeLock lock(mutex);
  if (!haveSameFurtherTiers(settings, tierSettings)) {
    std::swap(furtherTiers, tiers);
    tierSettings = settings;
  }
  return furtherTiers;
}

Cache::Found Cache::remember(CacheStatus status, Entry entry,
                             const CacheSettings &settings) {
  auto shared = std::make_shared<const Entry>(std::move(entry));
  ForkSafeLock lock(mutex);
  memory.insert(shared, settings.memoryBytes);
  return {status, shared};
}

Cache::Found Cache::find(const Key &key) {
  CacheSettings settings = getSettings();
  if (settings.mode == CacheMode::Off)
    return {CacheStatus::Off};
  if (ForkSafeLock lock(mutex); auto entry = memory.find(key))
    return {CacheStatus::Memory, entry};
  bool usesRoot = settings.mode == CacheMode::Disk;
  if (usesRoot)
    if (std::optional<Entry> entry = findOnDisk(settings, key))
      return remember(CacheStatus::Disk, std::move(*entry), settings);
  for (const auto &[status, store] : getFurtherTiers(settings))
    if (std::optional<Entry> entry = store->find(key)) {
      if (usesRoot && status == CacheStatus::Remote)
        insertOnDisk(settings, *entry);
      return remember(status, std::move(*entry), settings);
    }
  return {CacheStatus::Miss};
}

void Cache::insert(Entry entry) {
  CacheSettings settings = getSettings();
  if (settings.mode == CacheMode::Off)
    return;
  if (settings.mode == CacheMode::Disk)
    insertOnDisk(settings, entry);
  for (const Tier &tier : getFurtherTiers(settings))
    tier.store->offer(entry);
  remember(CacheStatus::Miss, std::move(entry), settings);
}

Result<> Cache::configure(CacheOverrides newOverrides) {
  if (Result<> checked = checkCacheOverrides(newOverrides); !checked)
    return checked;
  ForkSafeLock lock(mutex);
  overrides = std::move(newOverrides);
  memory.clear();
  return {};
}

CacheSettings Cache::getSettings() const {
  ForkSafeLock lock(mutex);
  return readCacheSettings(overrides);
}
