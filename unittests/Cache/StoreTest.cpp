#include "../Support/Sandbox.h"
#include "Entries.h"
#include "tilec/Cache/DiskStore.h"
#include "tilec/Cache/MemoryStore.h"

#include <thread>

#include <sys/stat.h>

using namespace tilec;
using namespace tilec::test;

TEST(MemoryStore, DropsTheLeastRecentlyUsed) {
  MemoryStore store;
  store.insert(std::make_shared<Entry>(makeEntry(1, 10000)), 25000);
  store.insert(std::make_shared<Entry>(makeEntry(2, 10000)), 25000);
  EXPECT_TRUE(store.find({1}));
  store.insert(std::make_shared<Entry>(makeEntry(3, 10000)), 25000);
  store.insert(std::make_shared<Entry>(makeEntry(4, 30000)), 25000);
  EXPECT_TRUE(store.find({1}));
  EXPECT_FALSE(store.find({2}));
  EXPECT_TRUE(store.find({3}));
  EXPECT_FALSE(store.find({4}));
}

namespace {
struct Disk : Sandbox {
  DiskStore getStore() const { return DiskStore(folder / "root"); }
  fs::path getPath(uint8_t id) const {
    return folder / "root" / DiskStore::getRelativePath({id});
  }
  static fs::perms getMode(const fs::path &path) {
    return fs::status(path).permissions();
  }
};
} // namespace

TEST_F(Disk, OnlyAWriteCreatesAnything) {
  DiskStore store = getStore();
  EXPECT_FALSE(store.find({1}));
  EXPECT_TRUE(store.isWritable());
  EXPECT_TRUE(store.list()->empty());
  EXPECT_TRUE(store.clear());
  EXPECT_TRUE(listAll().empty());

  EXPECT_TRUE(put(store, makeEntry(1)));
  EXPECT_EQ(store.find({1}), makeEntry(1));
  EXPECT_EQ(getMode(folder / "root"), fs::perms(0700));
  EXPECT_EQ(listAll(), (std::set<std::string>{
                           "root", "root/CACHEDIR.TAG", "root/01",
                           "root/01/01" + std::string(62, '0') + ".tilec"}));
}

TEST_F(Disk, AUsersFolderKeepsItsModeAndEntriesFollowTheUmask) {
  fs::create_directory(folder / "root");
  fs::permissions(folder / "root", fs::perms(0775));
  mode_t old = umask(002);
  EXPECT_TRUE(put(getStore(), makeEntry(1)));
  umask(old);
  EXPECT_EQ(getMode(folder / "root"), fs::perms(0775));
  EXPECT_EQ(getMode(getPath(1).parent_path()), fs::perms(0775));
  EXPECT_EQ(getMode(getPath(1)), fs::perms(0664));
  EXPECT_FALSE(fs::exists(folder / "root/CACHEDIR.TAG"));
}

TEST_F(Disk, ASoundEntryIsNeverReplaced) {
  EXPECT_TRUE(put(getStore(), makeEntry(1, 10)));
  EXPECT_TRUE(put(getStore(), makeEntry(1, 20)));
  EXPECT_EQ(getStore().find({1}), makeEntry(1, 10));
}

TEST_F(Disk, DamageIsAMissAndIsRepaired) {
  const std::function<void()> damages[] = {
      [&] { write(getPath(1), ""); },
      [&] { write(getPath(1), makeEntry(1).encode()->substr(0, 100)); },
      [&] { write(getPath(1), *makeEntry(2).encode()); },
      [&] { mkfifo(getPath(1).c_str(), 0600); },
      [&] { fs::create_directory(getPath(1)); },
      [&] { fs::create_symlink("missing", getPath(1)); }};
  for (const auto &damage : damages) {
    damage();
    EXPECT_FALSE(getStore().find({1}));
    EXPECT_TRUE(put(getStore(), makeEntry(1)));
    EXPECT_EQ(getStore().find({1}), makeEntry(1));
    fs::remove(getPath(1));
  }
}

TEST_F(Disk, ACutAtAnyLengthOrAChangeOfAnyByteIsRepaired) {
  Entry entry = makeEntry(1);
  std::string bytes = *entry.encode();
  for (size_t i = 0; i < bytes.size(); ++i) {
    std::string changed = bytes;
    ++changed[i];
    for (const std::string &damaged : {bytes.substr(0, i), changed}) {
      write(getPath(1), damaged);
      ASSERT_FALSE(getStore().find({1})) << i;
      ASSERT_TRUE(put(getStore(), entry)) << i;
      ASSERT_EQ(getStore().read({1}), bytes) << i;
    }
  }
}

TEST_F(Disk, ClearSparesOtherFiles) {
  std::string entryName = getPath(1).filename();
  for (const std::string &name :
       {std::string("notes"), std::string("01/notes.tilec"), "02/" + entryName,
        entryName, "01/" + entryName + ".bak"})
    write("root/" + name, "mine");
  std::set<std::string> before = listAll();
  EXPECT_TRUE(put(getStore(), makeEntry(1)));
  EXPECT_TRUE(writeTemporaryFile(folder / "root/01", "unfinished"));

  std::vector<DiskStore::File> files = *getStore().list();
  ASSERT_EQ(files.size(), 1U);
  EXPECT_EQ(files[0].key, Key{1});
  EXPECT_EQ(files[0].bytes, fs::file_size(getPath(1)));
  EXPECT_TRUE(getStore().clear());
  EXPECT_EQ(listAll(), before);
}

TEST_F(Disk, ReadersSeeWholeEntriesBesideWritersAndClear) {
  auto work = [&] {
    DiskStore store = getStore();
    for (int i = 0; i < 200; ++i) {
      Entry entry = makeEntry(i % 4, 50000);
      (void)put(store, entry);
      EXPECT_EQ(store.find(entry.key).value_or(entry), entry);
      if (i % 16 == 0)
        EXPECT_TRUE(store.clear());
    }
  };
  std::jthread first(work), second(work), third(work);
}
