// What a local file system cannot be made to do, at every call of the cache's.

#include "../Support/Sandbox.h"
#include "Entries.h"
#include "FileFaults.h"
#include "tilec/Cache/Cache.h"

#include <algorithm>
#include <cerrno>
#include <csignal>

#include <sys/wait.h>

using namespace tilec;
using namespace tilec::test;

namespace {
struct Faults : Sandbox {
  void SetUp() override {
    Sandbox::SetUp();
    setEnv("TILEC_CACHE_DIR", folder / "root");
    setEnv("TILEC_CACHE_MAX_FILES", "2");
    // Any wait would outlast the test.
    setEnv("TILEC_CACHE_LOCK_TIMEOUT", "1e6");
  }
  void TearDown() override {
    chooseFault = nullptr;
    Sandbox::TearDown();
  }

  DiskStore getStore() const { return DiskStore(folder / "root"); }

  static CacheStatus obtain(uint8_t id) {
    Entry entry = makeEntry(id);
    Result<Cache::Found> found =
        Cache().findOrMake(entry, [&] { return entry.payload; });
    EXPECT_TRUE(found->entry->payload == entry.payload);
    return found->status;
  }

  /// Creates the root, hits, inserts and evicts.
  static void work() {
    for (uint8_t id : {1, 1, 2, 3})
      obtain(id);
  }

  /// Runs `attempt`, with no root yet, on the number of each call in `work`.
  void atEachCall(const std::function<void(int)> &attempt) {
    int calls = 0;
    chooseFault = [&](std::string_view) {
      ++calls;
      return 0;
    };
    work();
    chooseFault = nullptr;
    ASSERT_GT(calls, 50);
    for (int call = 0; call < calls; ++call) {
      SCOPED_TRACE("at call " + std::to_string(call));
      fs::remove_all(folder / "root");
      attempt(call);
      chooseFault = nullptr;
      expectRecovery();
    }
  }

  void expectRecovery() {
    Result<std::vector<DiskStore::File>> files = getStore().list();
    for (const DiskStore::File &file : *files)
      EXPECT_TRUE(getStore().find(file.key));
    EXPECT_EQ(obtain(0), CacheStatus::Miss);
    EXPECT_EQ(obtain(0), CacheStatus::Disk);
  }

  size_t countUnfinished() const {
    return std::ranges::count_if(listAll(), [](const fs::path &path) {
      return isTemporaryFileName(path.filename().native());
    });
  }
};
} // namespace

TEST_F(Faults, AnyOneCallMayFail) {
  for (int fault : {ESTALE, EBUSY, ENOENT})
    atEachCall([&](int left) {
      bool wasUnlink = false;
      chooseFault = [&](std::string_view call) {
        if (left-- != 0)
          return 0;
        wasUnlink = call == "unlink";
        return fault;
      };
      work();
      EXPECT_EQ(countUnfinished(), size_t(wasUnlink));
    });
}

TEST_F(Faults, EveryCallMayFailFromSomePointOn) {
  atEachCall([&](int left) {
    chooseFault = [&](std::string_view) { return --left < 0 ? ESTALE : 0; };
    work();
  });
}

TEST_F(Faults, TheProcessMayBeKilledAtAnyCall) {
  atEachCall([&](int left) {
    pid_t child = fork();
    if (child == 0) {
      chooseFault = [&](std::string_view) {
        return --left < 0 ? raise(SIGKILL) : 0;
      };
      work();
      _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    EXPECT_EQ(WTERMSIG(status), SIGKILL);
  });
}

TEST_F(Faults, AFullDiskOrQuotaLeavesNoFile) {
  ASSERT_TRUE(getStore().create());
  for (int fault : {ENOSPC, EDQUOT})
    // NFS reports it only on closing.
    for (std::string_view failing : {"mkdir", "write", "close"}) {
      chooseFault = [&](auto call) { return call == failing ? fault : 0; };
      work();
      chooseFault = nullptr;
      EXPECT_TRUE(getStore().list()->empty()) << failing;
      EXPECT_EQ(countUnfinished(), 0U) << failing;
    }
}

TEST_F(Faults, LocksAndLinksAreNotNeeded) {
  for (int fault : {ENOLCK, ENOSYS}) {
    fs::remove_all(folder / "root");
    chooseFault = [&](std::string_view call) {
      return call == "fcntl" ? fault : call == "link" ? EPERM : 0;
    };
    work();
    EXPECT_EQ(obtain(3), CacheStatus::Disk);
    EXPECT_EQ(getStore().list()->size(), 2U);
  }
}

TEST_F(Faults, ScansAreRareEvenWhereNothingCanBeEvicted) {
  // One for each 20 entries that a trim frees, or each hundredth of growth.
  setEnv("TILEC_CACHE_MAX_FILES", "100");
  for (auto [policy, most] : {std::pair{"lru", 9}, {"never", 80}}) {
    fs::remove_all(folder / "root");
    setEnv("TILEC_CACHE_POLICY", policy);
    int tallyWrites = 0;
    chooseFault = [&](std::string_view call) {
      tallyWrites += call == "pwrite";
      return 0;
    };
    for (int id = 0; id < 250; ++id)
      obtain(id);
    // An insert writes the tally once, and a scan twice.
    int scans = (tallyWrites - 250) / 2;
    EXPECT_TRUE(scans > 1 && scans <= most) << policy << ": " << scans;
  }
}
