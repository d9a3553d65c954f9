#include "../Support/Sandbox.h"
#include "Entries.h"
#include "tilec/Cache/Cache.h"
#include "tilec/Cache/Explain.h"

#include <atomic>
#include <latch>
#include <thread>

using namespace tilec;
using namespace tilec::test;
using namespace std::chrono_literals;
using enum CacheStatus;

namespace {
struct Making : Sandbox {
  void SetUp() override {
    Sandbox::SetUp();
    setEnv("TILEC_CACHE_DIR", folder / "root");
    // Any wait for the deadline would outlast the test.
    setEnv("TILEC_CACHE_LOCK_TIMEOUT", "1e6");
  }

  CacheStatus obtain(uint8_t id) {
    return cache.findOrMake(makeEntry(id), [] { return "payload"; })->status;
  }

  /// Runs `body` while another thread is in the middle of making entry 1.
  void whileMaking(const std::function<void()> &body) {
    std::latch started(1), released(1);
    std::jthread maker([&] {
      EXPECT_TRUE(cache.findOrMake(makeEntry(1), [&] {
        started.count_down();
        released.wait();
        return "payload";
      }));
    });
    started.wait();
    body();
    released.count_down();
  }

  /// Eight threads want one key. Returns how many made it, and how many failed.
  std::pair<int, int> race(int failures) {
    std::atomic<int> made = 0, failed = 0;
    std::latch ready(8);
    auto maker = [&]() -> Result<std::string> {
      std::this_thread::sleep_for(10ms);
      if (made++ < failures)
        return Error{ErrorKind::Tool, "no"};
      return "payload";
    };
    std::vector<std::jthread> threads;
    for (int i = 0; i < 8; ++i)
      threads.emplace_back([&] {
        ready.arrive_and_wait();
        Result<Cache::Found> found = cache.findOrMake(makeEntry(1), maker);
        failed += !found;
        EXPECT_TRUE(!found || found->entry->payload == "payload");
      });
    threads.clear();
    return {made, failed};
  }

  Cache cache;
};
} // namespace

TEST_F(Making, ThreadsMakeAKeyOnce) {
  for (const char *mode : {"memory", "disk"}) {
    ASSERT_TRUE(cache.configure({{"mode", mode}}));
    EXPECT_EQ(race(0), std::pair(1, 0)) << mode;
  }
  ASSERT_TRUE(cache.configure({{"mode", "off"}}));
  EXPECT_EQ(race(0), std::pair(8, 0));
}

TEST_F(Making, AFailureIsNeitherStoredNorShared) {
  EXPECT_EQ(race(8), std::pair(8, 8));
  EXPECT_EQ(cache.find({1}).status, Miss);
  EXPECT_EQ(race(1), std::pair(2, 1));
}

TEST_F(Making, OtherKeysDoNotWait) {
  whileMaking([&] { EXPECT_EQ(obtain(2), Miss); });
}

TEST_F(Making, AThreadStopsWaitingAtItsDeadline) {
  ASSERT_TRUE(cache.configure({{"lock_timeout", "0.01"}}));
  whileMaking([&] { EXPECT_EQ(obtain(1), Miss); });
}

TEST_F(Making, AChildDoesNotWaitForAThreadThatItLacks) {
  ASSERT_TRUE(cache.configure({{"mode", "memory"}}));
  auto body = [&] { EXPECT_EQ(obtain(1), Miss); };
  whileMaking([&] { EXPECT_IN_CHILD(body, ""); });
}

TEST_F(Making, ALockOutlastsOtherUsesOfTheLockFile) {
  auto body = [&] {
    setEnv("TILEC_LOG", "1");
    setEnv("TILEC_CACHE_LOCK_TIMEOUT", "0");
    obtain(1);
  };
  whileMaking([&] {
    // By another path too.
    fs::create_directory_symlink("root", folder / "link");
    ASSERT_TRUE(cache.configure({{"directory", folder / "link"}}));
    obtain(2);
    EXPECT_IN_CHILD(body, ".*waiting for another process.*");
  });
}

TEST(Explain, NamesTheFieldsThatDifferFromTheNearestEntry) {
  Entry wanted = makeEntry(1);
  Entry otherKernel = makeEntry(2), otherIR = makeEntry(3),
        newer = makeEntry(4);
  otherKernel.kernel = "add";
  ++newer.created;
  Entry far = makeEntry(5);
  far.fields = {{"ir", 5}, {"target", 9, "sm_90"}};
  Entry assembled = wanted;
  assembled.key = {6};
  assembled.fields.push_back({"assembler"});

  auto explain = [&](const std::vector<Entry> &others) {
    return explainMiss(wanted, others);
  };
  EXPECT_EQ(explain({otherKernel, assembled}),
            "the cache has no earlier entry of this kernel");
  EXPECT_EQ(explain({far}), "differs from 0500000000000000 in ir, "
                            "target ('sm_90' -> 'sm_80'), compiler (new)");
  EXPECT_EQ(explain({far, otherIR, newer, otherKernel}),
            "differs from 0400000000000000 in ir");
  EXPECT_EQ(explain({newer, otherIR}), "differs from 0400000000000000 in ir");
  EXPECT_EQ(explain({far, wanted}), "its entry cannot be read");
}
