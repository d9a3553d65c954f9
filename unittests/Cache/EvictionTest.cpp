#include "tilec/Cache/Eviction.h"
#include "../Support/Sandbox.h"
#include "Entries.h"
#include "tilec/Cache/Cache.h"

#include <thread>

using namespace tilec;
using namespace tilec::test;
using namespace std::chrono;
using enum EvictionPolicy;

namespace {
using Ids = std::vector<int>;

struct Eviction : Sandbox {
  DiskStore getStore() const { return DiskStore(folder / "root"); }
  fs::path getPath(uint8_t id) const {
    return folder / "root" / DiskStore::getRelativePath({id});
  }
  Ids getIds() const {
    std::vector<DiskStore::File> files = *getStore().list();
    Ids ids;
    for (const DiskStore::File &file : files)
      ids.push_back(file.key[0]);
    return ids;
  }
  static void setAge(const fs::path &path, seconds age) {
    fs::last_write_time(path, fs::file_time_type::clock::now() - age);
  }

  /// Entries 1 to 10, made in that order and last used in the reverse. The even
  /// ones are another compiler's.
  void fill() {
    for (uint8_t id = 1; id <= 10; ++id) {
      Entry entry = makeEntry(id);
      entry.created += id;
      entry.fields.back().text = id % 2 ? "this" : "that";
      ASSERT_TRUE(put(getStore(), entry));
      setAge(getPath(id), minutes(id));
    }
  }
  Ids trimTo(const CacheBounds &bounds) {
    EXPECT_TRUE(trim(getStore(), bounds, "this"));
    return getIds();
  }
  Insertion insert(const Entry &entry, const CacheBounds &bounds) {
    return *insertWithinBounds(getStore(), entry.key, *entry.encode(), bounds,
                               "this");
  }

  const uint64_t entryBytes = makeEntry(1).encode()->size();
};
} // namespace

TEST_F(Eviction, EachPolicyPicksItsOwnVictims) {
  std::pair<EvictionPolicy, Ids> cases[] = {
      {LRU, {1, 2, 3, 4}},
      {FIFO, {7, 8, 9, 10}},
      {Version, {1, 3, 5, 7, 9}},
      {Never, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10}}};
  for (const auto &[policy, kept] : cases) {
    fill();
    EXPECT_EQ(trimTo({.maxFiles = 8, .policy = policy, .cleanFactor = 0.5}),
              kept);
    fill();
    EXPECT_EQ(
        trimTo(
            {.maxBytes = 8 * entryBytes, .policy = policy, .cleanFactor = 0.5}),
        kept);
  }
}

TEST_F(Eviction, TheFactorIsTheShareOfTheCapThatIsFreed) {
  for (auto [factor, kept] : {std::pair{0.0, 8U}, {0.25, 6}, {1.0, 0}}) {
    fill();
    EXPECT_EQ(trimTo({.maxFiles = 10, .cleanFactor = factor}).size(), 10U);
    EXPECT_EQ(trimTo({.maxFiles = 8, .cleanFactor = factor}).size(), kept);
  }
}

TEST_F(Eviction, WhatHasNoLabelsOrIsFromTheFutureGoesFirst) {
  for (EvictionPolicy policy : {FIFO, Version}) {
    fill();
    write(getPath(5), "damaged");
    setAge(getPath(5), days(1));
    EXPECT_EQ(trimTo({.maxFiles = 9, .policy = policy, .cleanFactor = 0}),
              (Ids{1, 2, 3, 4, 6, 7, 8, 9, 10}));
  }
  setAge(getPath(1), -years(1));
  EXPECT_EQ(trimTo({.maxFiles = 7, .cleanFactor = 0}),
            (Ids{2, 3, 4, 6, 7, 8, 9}));
}

TEST_F(Eviction, AHitInMemoryOrOnDiskKeepsAnEntry) {
  fill();
  Cache cache(CacheOverrides{{"directory", folder / "root"}});
  EXPECT_EQ(cache.find({9}).status, CacheStatus::Disk);
  setAge(getPath(9), years(1));
  setAge(getPath(10), -years(1));
  EXPECT_EQ(cache.find({9}).status, CacheStatus::Memory);
  EXPECT_EQ(cache.find({10}).status, CacheStatus::Disk);
  EXPECT_EQ(trimTo({.maxFiles = 3, .cleanFactor = 0}), (Ids{1, 9, 10}));
}

TEST_F(Eviction, OnlyStaleUnfinishedWritesAndEntriesAreRemoved) {
  fill();
  std::string fresh = *writeTemporaryFile(folder / "root/01", "");
  std::string stale = *writeTemporaryFile(folder / "root/01", "");
  std::string mine = write("root/01/notes.tilec", "");
  setAge(stale, days(1));
  setAge(mine, days(1));
  EXPECT_EQ(trimTo({.maxBytes = 0}), Ids{});
  EXPECT_TRUE(fs::exists(fresh) && fs::exists(mine) && !fs::exists(stale));
}

TEST_F(Eviction, NoInsertLeavesTheStoreOverACap) {
  for (CacheBounds bounds : {CacheBounds{.maxBytes = 20 * entryBytes},
                             {.maxFiles = 20, .policy = FIFO},
                             {.maxFiles = 20, .cleanFactor = 1}}) {
    fs::remove_all(folder / "root");
    for (uint8_t id = 0; id < 100; ++id) {
      // The tally is only a hint.
      if (id % 30 == 29)
        write(getStore().getLockPath(), std::string(id, 'x'));
      ASSERT_EQ(insert(makeEntry(id), bounds), Insertion::Added);
      ASSERT_TRUE(getStore().find({id}));
      ASSERT_LE(getIds().size(), 20U);
    }
  }
}

TEST_F(Eviction, EntriesFromBeforeTheTallyAreCounted) {
  fill();
  insert(makeEntry(11), {.maxFiles = 4, .cleanFactor = 0.25});
  EXPECT_EQ(getIds(), (Ids{1, 2, 11}));
}

TEST_F(Eviction, AnEntryOverTheCapEvictsNothing) {
  fill();
  EXPECT_EQ(insert(makeEntry(11, 1 << 20), {.maxBytes = 10 * entryBytes}),
            Insertion::OverTheCap);
  EXPECT_EQ(getIds().size(), 10U);
}

TEST_F(Eviction, WritersAtOnceStayBounded) {
  std::vector<std::jthread> threads;
  for (int first = 0; first < 4; ++first)
    threads.emplace_back([&, first] {
      for (int id = first; id < 256; id += 4)
        insert(makeEntry(id), {.maxFiles = 20});
    });
  threads.clear();
  EXPECT_LE(getIds().size(), 20U);
}
