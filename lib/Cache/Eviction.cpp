#include "tilec/Cache/Eviction.h"
#include "Tally.h"
#include "tilec/Support/Environment.h"

#include <algorithm>

using namespace tilec;
using namespace std::chrono;

/// No write takes this long, and no sound clock is further ahead.
static constexpr hours margin(1);

Usage tilec::getUsage(const std::vector<DiskStore::File> &files) {
  Usage usage{0, files.size()};
  for (const DiskStore::File &file : files)
    usage.bytes += file.bytes;
  return usage;
}

static Usage getCap(const CacheBounds &bounds) {
  return {bounds.maxBytes, bounds.maxFiles};
}

static Usage getGoal(Usage held, const CacheBounds &bounds) {
  auto lower = [&](uint64_t amount, uint64_t cap) {
    return amount > cap
               ? cap - std::min(cap, uint64_t(cap * bounds.cleanFactor))
               : cap;
  };
  return {lower(held.bytes, bounds.maxBytes),
          lower(held.files, bounds.maxFiles)};
}

/// The time by which `policy` ranks `file`, or nothing if it must stay.
/// An entry whose labels are damaged is the oldest.
static std::optional<FileTime> getRank(const DiskStore &store,
                                       const DiskStore::File &file,
                                       EvictionPolicy policy,
                                       std::string_view compiler) {
  switch (policy) {
  case EvictionPolicy::LRU:
    return file.used;
  case EvictionPolicy::FIFO:
    return FileTime(
        nanoseconds(store.readLabels(file.key).value_or(Entry()).created));
  case EvictionPolicy::Version:
    if (auto labels = store.readLabels(file.key);
        !labels || labels->getCompiler() != compiler)
      return file.used;
    break;
  case EvictionPolicy::Never:
    break;
  }
  return std::nullopt;
}

/// The files that may be removed, the first to go first.
static std::vector<const DiskStore::File *>
orderVictims(const DiskStore &store, const std::vector<DiskStore::File> &files,
             EvictionPolicy policy, std::string_view compiler, FileTime now) {
  // A time in the future would otherwise outlast every honest one.
  std::vector<std::tuple<bool, FileTime, const DiskStore::File *>> ranked;
  for (const DiskStore::File &file : files)
    if (std::optional<FileTime> rank = getRank(store, file, policy, compiler))
      ranked.emplace_back(*rank <= now + margin, *rank, &file);
  std::ranges::sort(ranked);

  std::vector<const DiskStore::File *> victims;
  for (const auto &[isPast, rank, file] : ranked)
    victims.push_back(file);
  return victims;
}

Result<Trim> tilec::trim(const DiskStore &store, const CacheBounds &bounds,
                         std::string_view compiler,
                         const std::optional<Key> &spared) {
  // With no lock file there is no tally to correct, and none is created.
  std::optional<Tally> tally;
  if (getModificationTime(store.getLockPath()))
    tally.emplace(store).beginScan();
  // That has just been written, so it shows the clock of a file server.
  FileTime now = std::max<FileTime>(
      system_clock::now(),
      getModificationTime(store.getLockPath()).value_or(FileTime()));

  store.removeUnfinished([&](FileTime time) {
    return time < now - margin || time > now + margin;
  });
  std::vector<DiskStore::File> files = TRY(store.list());
  Usage held = getUsage(files);
  Usage goal = getGoal(held, bounds);
  Usage kept = held;
  Result<> status;
  if (!held.fitsIn(goal))
    for (const DiskStore::File *file :
         orderVictims(store, files, bounds.policy, compiler, now)) {
      if (kept.fitsIn(goal) || file->key == spared)
        continue;
      if (Result<> removed = store.remove(file->key))
        kept = kept - Usage{file->bytes, 1};
      else
        status = removed;
    }

  if (tally)
    tally->endScan(kept);
  if (kept != held)
    logMessage("evicted " + std::to_string(held.files - kept.files) + " of " +
               std::to_string(held.files) + " entries from " + store.getRoot());
  if (!status)
    return status.error();
  return Trim{held - kept, kept};
}

Result<Insertion> tilec::insertWithinBounds(const DiskStore &store,
                                            const Key &key,
                                            std::string_view bytes,
                                            const CacheBounds &bounds,
                                            std::string_view compiler) {
  bool isBounded = bounds.policy == EvictionPolicy::LRU ||
                   bounds.policy == EvictionPolicy::FIFO;
  if (isBounded && !Usage{bytes.size(), 1}.fitsIn(getCap(bounds)))
    return Insertion::OverTheCap;

  if (!TRY(store.insert(key, bytes)))
    return Insertion::AlreadyThere;
  // Other processes may be waiting for the new entry, so it is spared.
  if (Tally(store).add(bytes.size(), getCap(bounds)))
    if (Result<Trim> trimmed = trim(store, bounds, compiler, key); !trimmed)
      logMessage(trimmed.error().message);
  return Insertion::Added;
}
