#include "tilec/Cache/Cache.h"
#include "../Support/Sandbox.h"
#include "Entries.h"
#include "tilec/Cache/Export.h"
#include "tilec/Cache/Root.h"

#include <sys/resource.h>

using namespace tilec;
using namespace tilec::test;
using enum CacheStatus;

namespace {
/// Each Cache() stands for a new process.
struct Tiers : Sandbox {
  void SetUp() override {
    Sandbox::SetUp();
    setEnv("XDG_CACHE_HOME", std::nullopt);
    for (const char *name : {"HOME", "TMPDIR"}) {
      fs::create_directory(folder / name);
      setEnv(name, folder / name);
    }
  }

  /// Root may write anywhere, but not below a regular file.
  void spoilHome() { write("HOME/.cache", "a file"); }

  /// Inserts two entries, which must then be found in memory.
  static void insertTwo() {
    Cache cache;
    for (uint8_t id : {1, 2}) {
      cache.insert(makeEntry(id));
      EXPECT_EQ(cache.find({id}).status, Memory);
    }
  }

  const std::set<std::string> nothing = {"HOME", "TMPDIR"};
};
} // namespace

TEST_F(Tiers, LookupCreatesNothing) {
  EXPECT_EQ(Cache().find({1}).status, Miss);
  setEnv("HOME", std::nullopt);
  EXPECT_EQ(Cache().find({1}).status, Miss);
  EXPECT_EQ(listAll(), nothing);
}

TEST_F(Tiers, ADiskHitIsThenInMemory) {
  Cache().insert(makeEntry(1));
  Cache cache;
  for (CacheStatus expected : {Disk, Memory}) {
    Cache::Found found = cache.find({1});
    ASSERT_EQ(found.status, expected);
    EXPECT_EQ(*found.entry, makeEntry(1));
  }
  EXPECT_TRUE(cache.configure({{"directory", folder / "elsewhere"}}));
  EXPECT_EQ(cache.find({1}).status, Miss);
}

TEST_F(Tiers, OffAndMemoryLeaveTheDiskAlone) {
  setEnv("TILEC_CACHE", "memory");
  insertTwo();
  Cache off(CacheOverrides{{"mode", "off"}});
  off.insert(makeEntry(1));
  EXPECT_EQ(off.find({1}).status, Off);
  EXPECT_EQ(listAll(), nothing);
}

TEST_F(Tiers, AnUnknownModeWarnsOnceAndStoresNothing) {
  setEnv("TILEC_CACHE", "of");
  auto body = [] {
    Cache cache;
    cache.insert(makeEntry(1));
    EXPECT_EQ(cache.find({1}).status, Off);
  };
  EXPECT_IN_CHILD(body, "tilec: warning: TILEC_CACHE is 'of'[^\n]*\n");
  EXPECT_EQ(listAll(), nothing);
}

TEST_F(Tiers, RootsHaveAnOrder) {
  auto getRoot = [](const CacheOverrides &overrides = {}) {
    return getPreferredRoot(readCacheSettings(overrides))
        .value_or(PreferredRoot{"none"})
        .path;
  };
  EXPECT_EQ(getRoot(), folder / "HOME/.cache/tilec");
  setEnv("HOME", folder / "missing");
  EXPECT_EQ(getRoot(), "none");
  setEnv("XDG_CACHE_HOME", "relative");
  EXPECT_EQ(getRoot(), "none");
  setEnv("XDG_CACHE_HOME", "/xdg");
  EXPECT_EQ(getRoot(), "/xdg/tilec");
  setEnv("TILEC_CACHE_DIR", "mine/");
  EXPECT_EQ(getRoot(), fs::current_path() / "mine");
  EXPECT_EQ(getRoot({{"directory", "/set"}}), "/set");
}

TEST(Settings, SizesTakeTheUsualSuffixes) {
  std::pair<const char *, uint64_t> sizes[] = {
      {"0", 0},           {"1000", 1000},        {"12B", 12},
      {"64kib", 65536},   {"200 MB", 200 << 20}, {"1.5G", 3 << 29},
      {"2Ti", 2ULL << 40}};
  for (auto [text, bytes] : sizes)
    EXPECT_EQ(readCacheSettings({{"max_size", text}}).bounds.maxBytes, bytes);
  for (const char *text :
       {"", "G", "-1", "1X", "1ib", "1GG", "nan", "inf", "1e30", "1,5G"})
    EXPECT_FALSE(checkCacheOverrides({{"max_size", text}})) << text;
}

TEST(Settings, TimesTakeTheUsualSuffixes) {
  std::pair<const char *, int> times[] = {{"1.5", 1500},   {"500ms", 500},
                                          {"30s", 30000},  {"2 Min", 120000},
                                          {"1h", 3600000}, {"1_000", 1000000}};
  for (auto [text, milliseconds] : times)
    EXPECT_EQ(readCacheSettings({{"lock_timeout", text}}).lockTimeout.count(),
              milliseconds);
  for (const char *text : {"", "s", "-1s", "1 day", "1s1", "inf"})
    EXPECT_FALSE(checkCacheOverrides({{"lock_timeout", text}})) << text;
}

TEST_F(Tiers, FlagsAreReadAsPeopleTypeThem) {
  auto read = [&](const char *text) {
    setEnv("TILEC_CACHE", text);
    setEnv("TILEC_CACHE_REMOTE_READ_ONLY", text);
    CacheSettings settings = readCacheSettings();
    return std::pair(settings.mode, settings.isRemoteReadOnly);
  };
  for (const char *text : {"1", "True", "YES", "on", " true\r", "\"1\"", "'y'"})
    EXPECT_EQ(read(text), std::pair(CacheMode::Disk, true)) << text;
  for (const char *text : {"0", "False", "no", "OFF", "None", "disabled\n"})
    EXPECT_EQ(read(text), std::pair(CacheMode::Off, false)) << text;
  auto body = [&] { EXPECT_EQ(read("ture"), std::pair(CacheMode::Off, true)); };
  EXPECT_IN_CHILD(body, "[^\n]*using off\n[^\n]*using true\n");
}

TEST_F(Tiers, PathsAreExpandedAsAShellWould) {
  setEnv("HOME", "/home/me");
  for (const char *text : {"~/a b", "$HOME/a b", "${HOME}/a b", "'~/a b'\r"}) {
    setEnv("TILEC_CACHE_DIR", text);
    EXPECT_EQ(readCacheSettings().directory, "/home/me/a b") << text;
  }
  EXPECT_EQ(readCacheSettings({{"layers", "~:a/~:~/b"}}).layers,
            (std::vector<std::string>{"/home/me", "a/~", "/home/me/b"}));
  for (const char *text : {"~no such user/a", "$TILEC_UNSET/a"})
    EXPECT_FALSE(checkCacheOverrides({{"directory", text}})) << text;
}

TEST_F(Tiers, ARefusedOverrideChangesNothing) {
  Cache cache(CacheOverrides{{"policy", "fifo"}});
  for (auto [name, text] : {std::pair{"factor", "1.1"},
                            {"max_files", "1.5"},
                            {"policy", "oldest"},
                            {"lock_timeout", "-1"},
                            {"colour", "red"}})
    EXPECT_FALSE(cache.configure({{name, text}})) << name;
  EXPECT_EQ(cache.getSettings().bounds.policy, EvictionPolicy::FIFO);
}

TEST_F(Tiers, MemoryIsBounded) {
  Cache cache({{"mode", "memory"}, {"memory_size", "25K"}});
  for (uint8_t id : {1, 2, 3})
    cache.insert(makeEntry(id, 10000));
  EXPECT_EQ(cache.find({1}).status, Miss);
  EXPECT_EQ(cache.find({2}).status, Memory);
}

TEST_F(Tiers, LayersAnswerInOrderAndAreNeverWritten) {
  ASSERT_TRUE(put(DiskStore(folder / "first"), makeEntry(1, 10)));
  for (uint8_t id : {1, 2})
    ASSERT_TRUE(put(DiskStore(folder / "gone"), makeEntry(id, 20)));
  ASSERT_TRUE(exportEntries(DiskStore(folder / "gone"), folder / "second"));
  fs::remove_all(folder / "gone");
  fs::path path = folder / "first" / DiskStore::getRelativePath({1});
  fs::last_write_time(path, {});
  std::set<std::string> before = listAll();

  setEnv("TILEC_CACHE_LAYERS",
         (folder / "first::").string() + (folder / "second").string());
  for (const Entry &entry : {makeEntry(1, 10), makeEntry(2, 20)}) {
    Cache::Found found = Cache().find(entry.key);
    ASSERT_EQ(found.status, Layer);
    EXPECT_EQ(*found.entry, entry);
  }
  EXPECT_EQ(Cache().find({3}).status, Miss);
  EXPECT_EQ(listAll(), before);
  EXPECT_EQ(fs::last_write_time(path), fs::file_time_type());
}

TEST_F(Tiers, AnUnusableLayerCostsOneWarning) {
  for (const std::string &path :
       {write("text", "text"), (folder / "missing").string()}) {
    setEnv("TILEC_CACHE_LAYERS", path);
    EXPECT_IN_CHILD(insertTwo,
                    "tilec: warning: [^\n]*ignoring this layer[^\n]*\n");
  }
}

TEST_F(Tiers, AMovedRootStillHits) {
  Cache().insert(makeEntry(1));
  fs::rename(folder / "HOME/.cache/tilec", folder / "moved");
  EXPECT_EQ(
      Cache(CacheOverrides{{"directory", folder / "moved"}}).find({1}).status,
      Disk);
}

TEST_F(Tiers, NoHomeMeansThePrivateFolder) {
  setEnv("HOME", "");
  EXPECT_IN_CHILD(insertTwo, "");
  EXPECT_EQ(Cache().find({1}).status, Disk);
  fs::path expected = folder / "TMPDIR/tilec-";
  expected += std::to_string(geteuid());
  EXPECT_EQ(fs::status(expected).permissions(), fs::perms(0700));
}

TEST_F(Tiers, AnUnusableDefaultRootFallsBackToThePrivateFolder) {
  spoilHome();
  EXPECT_IN_CHILD(insertTwo,
                  "tilec: warning: [^\n]*Not a directory[^\n]*TMPDIR[^\n]*\n");
  EXPECT_EQ(Cache().find({1}).status, Disk);
}

TEST_F(Tiers, AReadOnlyHomeIsNamedAsTheCause) {
  fs::permissions(folder, fs::perms(0755));
  fs::permissions(folder / "HOME", fs::perms(0555));
  fs::permissions(folder / "TMPDIR", fs::perms(01777));
  if (geteuid() == 0 && chown((folder / "TMPDIR").c_str(), 65534, 65534) != 0)
    GTEST_SKIP() << "root ignores modes, and there is no other user";
  auto body = [] {
    if (geteuid() == 0)
      ASSERT_EQ(setuid(65534), 0);
    insertTwo();
  };
  EXPECT_IN_CHILD(body, "tilec: warning: [^\n]*Permission denied[^\n]*\n");
}

TEST_F(Tiers, AnUnusableExplicitRootFallsBackToMemory) {
  setEnv("TILEC_CACHE_DIR", write("file", "") + "/root");
  EXPECT_IN_CHILD(insertTwo, "tilec: warning: [^\n]*in memory\n");
  EXPECT_TRUE(fs::is_empty(folder / "TMPDIR"));
}

TEST_F(Tiers, NoWritableFolderMeansMemory) {
  spoilHome();
  setEnv("TILEC_TMP_DIR", write("file", ""));
  EXPECT_IN_CHILD(insertTwo, "tilec: warning: [^\n]*in memory\n");
}

TEST_F(Tiers, AFileSizeLimitLeavesNoFile) {
  auto body = [] {
    // GoogleTest keeps the child's standard error in a file, under this limit.
    rlimit limit{1000, 1000};
    setrlimit(RLIMIT_FSIZE, &limit);
    Entry entry = makeEntry(1);
    entry.kernel.resize(4000, 'k');
    Cache().insert(entry);
  };
  EXPECT_IN_CHILD(body, "tilec: warning: [^\n]*File too large[^\n]*\n");
  EXPECT_TRUE(fs::is_empty(folder / "HOME/.cache/tilec/01"));
}

TEST_F(Tiers, APrivateFolderThatOthersControlIsNotUsed) {
  setEnv("HOME", std::nullopt);
  std::string path = getPrivateFolderPath({});
  auto expectUnused = [&] {
    EXPECT_EQ(Cache().find({9}).status, Miss);
    insertTwo();
    EXPECT_FALSE(DiskStore(path).find({1}));
    std::string substitute = createActiveRoot({})->getRoot();
    EXPECT_TRUE(DiskStore(substitute).find({1}));
    EXPECT_EQ(fs::status(substitute).permissions(), fs::perms(0700));
  };

  ASSERT_TRUE(put(DiskStore(folder / "planted"), makeEntry(9)));
  fs::create_directory_symlink(folder / "planted", path);
  expectUnused();

  fs::remove(path);
  fs::rename(folder / "planted", path);
  fs::permissions(path, fs::perms::all);
  expectUnused();

  fs::permissions(path, fs::perms::owner_all);
  if (chown(path.c_str(), geteuid() + 1, getegid()) == 0)
    expectUnused();
}
