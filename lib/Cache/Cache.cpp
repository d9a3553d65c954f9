#include "tilec/Cache/Cache.h"
#include "Flight.h"
#include "LockFile.h"
#include "Tally.h"
#include "tilec/Cache/Explain.h"
#include "tilec/Cache/Root.h"
#include "tilec/Support/Environment.h"
#include "tilec/Support/ForkGuard.h"
#include "tilec/Support/Interrupt.h"

#include <algorithm>
#include <cstring>

using namespace tilec;
using namespace std::chrono;

static void log(const Entry &entry, std::string_view event) {
  logMessage(describe(entry) + ": " + std::string(event));
}

static std::vector<DiskStore> getRoots(const CacheSettings &settings) {
  return settings.mode == CacheMode::Disk ? findReadableRoots(settings)
                                          : std::vector<DiskStore>();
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

Cache::Found Cache::lookUp(const Key &key, Reach reach,
                           const CacheSettings &settings) {
  if (settings.mode == CacheMode::Off)
    return {CacheStatus::Off};
  std::vector<DiskStore> roots = getRoots(settings);
  auto findInMemory = [&] {
    ForkSafeLock lock(mutex);
    return memory.find(key);
  };
  if (std::shared_ptr<const Entry> entry = findInMemory()) {
    // Or a long-lived process's hottest entries would look the coldest.
    for (const DiskStore &root : roots)
      root.markUsed(key);
    return {CacheStatus::Memory, entry};
  }
  for (const DiskStore &root : roots)
    if (std::optional<Entry> entry = root.find(key)) {
      root.markUsed(key);
      return remember(CacheStatus::Disk, std::move(*entry), settings);
    }
  for (const auto &[status, store] : getFurtherTiers(settings)) {
    bool isRemote = status == CacheStatus::Remote;
    if (isRemote && reach == Reach::ThisMachine)
      continue;
    if (std::optional<Entry> entry = store->find(key)) {
      if (isRemote && settings.mode == CacheMode::Disk)
        insertInRoot(settings, *entry);
      return remember(status, std::move(*entry), settings);
    }
  }
  return {CacheStatus::Miss};
}

Cache::Found Cache::find(const Key &key) {
  return lookUp(key, Reach::Everywhere, getSettings());
}

Cache::Found Cache::findOnThisMachine(const Entry &wanted) {
  Found found = lookUp(wanted.key, Reach::ThisMachine, getSettings());
  if (found.entry)
    log(wanted, std::string(getName(found.status)) + " hit");
  return found;
}

Cache::Found Cache::store(Entry entry, const CacheSettings &settings) {
  if (settings.mode == CacheMode::Off)
    return {CacheStatus::Off, std::make_shared<const Entry>(std::move(entry))};
  if (settings.mode == CacheMode::Disk)
    insertInRoot(settings, entry);
  for (const Tier &tier : getFurtherTiers(settings))
    tier.store->offer(entry);
  return remember(CacheStatus::Miss, std::move(entry), settings);
}

Cache::Found Cache::elect(Entry entry, const CacheSettings &settings) {
  if (settings.mode == CacheMode::Off)
    return store(std::move(entry), settings);
  CacheStatus status = CacheStatus::Miss;
  auto yieldTo = [&](std::optional<Entry> first, CacheStatus place) {
    if (first && *first != entry) {
      entry = std::move(*first);
      status = place;
    }
  };
  for (const Tier &tier : getFurtherTiers(settings))
    yieldTo(tier.store->claim(entry), tier.status);
  if (settings.mode == CacheMode::Disk)
    insertInRoot(settings, entry);
  for (const DiskStore &root : getRoots(settings))
    yieldTo(root.find(entry.key), CacheStatus::Disk);

  ForkSafeLock lock(mutex);
  if (std::shared_ptr<const Entry> first = memory.find(entry.key))
    return {CacheStatus::Memory, first};
  auto shared = std::make_shared<const Entry>(std::move(entry));
  memory.insert(shared, settings.memoryBytes);
  return {status, shared};
}

void Cache::insert(Entry entry) { store(std::move(entry), getSettings()); }

Result<Cache::Found> Cache::make(Entry wanted, const Maker &maker) {
  return makeAndKeep(std::move(wanted), maker, &Cache::store);
}

Result<Cache::Found> Cache::makeAndKeep(Entry wanted, const Maker &maker,
                                        Keeper keep) {
  wanted.created = FileTime(system_clock::now()).time_since_epoch().count();
  wanted.payload = TRY(maker());
  return (this->*keep)(std::move(wanted), getSettings());
}

std::vector<Entry> Cache::listLabels(const std::string &kernel,
                                     const CacheSettings &settings) {
  std::vector<Entry> all;
  auto add = [&](const Entry &entry) {
    if (entry.kernel == kernel)
      all.push_back(entry);
  };
  for (const DiskStore &root : getRoots(settings))
    std::ranges::for_each(root.listLabels(), add);
  for (const Tier &tier : getFurtherTiers(settings))
    std::ranges::for_each(tier.store->listLabels(), add);
  ForkSafeLock lock(mutex);
  for (const std::shared_ptr<const Entry> &entry : memory.getEntries())
    add(*entry);
  return all;
}

/// Waits for any other process that makes `wanted` for the same root, and has
/// the rest wait for as long as the result lives.
static std::unique_ptr<LockFile> lockKey(const Entry &wanted,
                                         steady_clock::time_point deadline,
                                         const CacheSettings &settings) {
  if (settings.mode != CacheMode::Disk)
    return nullptr;
  Result<DiskStore> root = createActiveRoot(settings);
  if (!root)
    return nullptr;
  // Two keys that share these 48 bits merely take turns.
  uint64_t byte = 0;
  std::memcpy(&byte, wanted.key.data(), 6);
  byte += Tally::lockedByte + 1;

  auto file = std::make_unique<LockFile>(root->getLockPath());
  if (!file->lock(byte)) {
    log(wanted, "waiting for another process");
    while (!file->lock(byte, std::min(deadline, steady_clock::now() + 200ms)))
      if (steady_clock::now() >= deadline || isInterrupted()) {
        log(wanted, "done with waiting");
        break;
      }
  }
  return file;
}

Result<Cache::Found> Cache::awaitOrMake(const Entry &wanted, const Maker &maker,
                                        Keeper keep,
                                        steady_clock::time_point deadline,
                                        const CacheSettings &settings) {
  Flight flight(wanted.key);
  if (std::shared_ptr<const Entry> entry = flight.awaitOthers(deadline))
    return Found{CacheStatus::Memory, entry};
  std::unique_ptr<LockFile> lock = lockKey(wanted, deadline, settings);
  if (isInterrupted())
    return makeInterruptedError();

  // The remote is asked only now, so that a machine downloads an entry once.
  Result<Found> found = lookUp(wanted.key, Reach::Everywhere, settings);
  if (!found->entry) {
    if (isLogging())
      log(wanted, "miss, compiling: " +
                      explainMiss(wanted, listLabels(wanted.kernel, settings)));
    found = makeAndKeep(wanted, maker, keep);
  }
  if (found)
    flight.result = found->entry;
  return found;
}

Result<Cache::Found> Cache::findOrMake(const Entry &wanted, const Maker &maker,
                                       steady_clock::time_point start) {
  return obtain(wanted, maker, &Cache::store, start);
}

Result<Cache::Found> Cache::findOrElect(const Entry &wanted,
                                        const Maker &maker) {
  return obtain(wanted, maker, &Cache::elect, steady_clock::now());
}

Result<Cache::Found> Cache::obtain(const Entry &wanted, const Maker &maker,
                                   Keeper keep,
                                   steady_clock::time_point start) {
  CacheSettings settings = getSettings();
  Result<Found> found = lookUp(wanted.key, Reach::ThisMachine, settings);
  if (found->status == CacheStatus::Off) {
    log(wanted, "cache off, compiling");
    return make(wanted, maker);
  }
  if (!found->entry)
    found = awaitOrMake(wanted, maker, keep, start + settings.lockTimeout,
                        settings);
  if (found && found->status != CacheStatus::Miss)
    log(wanted, std::string(getName(found->status)) + " hit");
  return found;
}

Result<> Cache::configure(CacheOverrides newOverrides) {
  TRY(checkCacheOverrides(newOverrides));
  ForkSafeLock lock(mutex);
  overrides = std::move(newOverrides);
  memory.clear();
  return {};
}

CacheSettings Cache::getSettings() const {
  ForkSafeLock lock(mutex);
  return readCacheSettings(overrides);
}
