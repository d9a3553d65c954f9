#include "tilec/Runtime/ThreadPool.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <functional>
#include <thread>

#include <sched.h>

using namespace tilec::runtime;

using Body = std::function<void(void *arena, int64_t item)>;

static bool forEach(int64_t count, size_t arenaBytes, const Body &body) {
  auto run = [](const void *context, void *arena, int64_t first, int64_t last) {
    for (int64_t item = first; item < last; ++item)
      (*static_cast<const Body *>(context))(arena, item);
  };
  return runInParallel({run, &body, count, arenaBytes});
}

static bool visitsEachOnce(int64_t count) {
  std::vector<int> visits(count);
  return forEach(count, 0, [&](void *, int64_t item) { ++visits[item]; }) &&
         std::ranges::count(visits, 1) == count;
}

/// Returns only if `threads` threads, each with its own arena, run at once.
static bool meet(int threads) {
  std::atomic<int> arrived = 0;
  std::atomic<bool> intact = true;
  constexpr size_t bytes = 1 << 16;
  return forEach(threads, bytes,
                 [&](void *arena, int64_t item) {
                   std::memset(arena, int(item), bytes);
                   for (++arrived; arrived < threads;)
                     std::this_thread::yield();
                   if (static_cast<char *>(arena)[bytes - 1] != item)
                     intact = false;
                 }) &&
         intact;
}

/// Checks `condition` in the child of a fork, which has a pool of its own.
#define EXPECT_IN_CHILD(condition)                                             \
  EXPECT_EXIT((alarm(60), _exit((condition) ? 0 : 1)),                         \
              testing::ExitedWithCode(0), "")

static bool askForThreads(const char *count) {
  return setenv("TILEC_NUM_THREADS", count, 1) == 0;
}

TEST(ThreadPool, DoesEveryItemOnce) {
  for (int64_t count : {0, 1, 2, 3, 17, 1000, 100000})
    EXPECT_TRUE(visitsEachOnce(count)) << count;
}

TEST(ThreadPool, RunsOneItemOnTheCaller) {
  std::thread::id runner;
  ASSERT_TRUE(forEach(
      1, 0, [&](void *, int64_t) { runner = std::this_thread::get_id(); }));
  EXPECT_EQ(runner, std::this_thread::get_id());
}

TEST(ThreadPool, ReportsAnArenaThatCannotBeHad) {
  EXPECT_FALSE(forEach(4, size_t(1) << 62, [](void *, int64_t) { FAIL(); }));
  EXPECT_TRUE(visitsEachOnce(4));
}

TEST(ThreadPool, ServesManyCallersAtOnce) {
  std::atomic<int> failures = 0;
  {
    std::vector<std::jthread> callers;
    callers.reserve(4);
    for (int i = 0; i < 4; ++i)
      callers.emplace_back([&] {
        for (int count = 0; count < 500; ++count)
          failures += !visitsEachOnce(count);
      });
  }
  EXPECT_EQ(failures, 0);
}

TEST(ThreadPool, HasWorkersAfterFork) {
  ASSERT_TRUE(visitsEachOnce(100));
  EXPECT_IN_CHILD(askForThreads("5") && getThreadCount() == 5 && meet(5));
}

TEST(ThreadPool, WakesWorkersThatSleep) {
  auto idle = [] { return usleep(20000) == 0; };
  EXPECT_IN_CHILD(askForThreads("3") && meet(3) && idle() && meet(3));
}

TEST(ThreadPool, FollowsTheAffinityMask) {
  auto pin = [] {
    cpu_set_t mask{};
    CPU_SET(sched_getcpu(), &mask);
    return sched_setaffinity(0, sizeof(mask), &mask) == 0;
  };
  EXPECT_IN_CHILD(askForThreads("") && pin() && getThreadCount() == 1);
}
