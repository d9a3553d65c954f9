#include "tilec/Compiler/Compiler.h"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>

#include <sys/wait.h>

using namespace tilec;

/// Compiles a kernel that stores `value` in its second argument.
static Result<Compilation> compileFill(int value,
                                       const CompileOptions &options = {}) {
  std::string text = R"(
    !array = !tile.array<i32, [?], [1]>
    tile.kernel @fill(%unused: !array, %to: !array) {
      %i = tile.block_id 0
      %t = arith.constant dense<)" +
                     std::to_string(value) + R"(> : tensor<64xi32>
      tile.store %t, %to[%i] : tensor<64xi32>, !array[i32]
      tile.return
    })";
  return compile(TileIRKernel{"fill.mlir", text}, options);
}

namespace {
struct Compiler : testing::Test {
  void SetUp() override { ASSERT_TRUE(configureCache({{"mode", "memory"}})); }
};
} // namespace

TEST_F(Compiler, AHitEqualsItsMissAndIsCounted) {
  CompileStats before = getCompileStats();
  Result<Compilation> miss = compileFill(1);
  Result<Compilation> hit = compileFill(1);
  ASSERT_TRUE(miss && hit);
  EXPECT_EQ(miss->cache, CacheStatus::Miss);
  EXPECT_EQ(hit->cache, CacheStatus::Memory);
  EXPECT_EQ(hit->key, miss->key);
  EXPECT_EQ(hit->artifact, miss->artifact);
  EXPECT_EQ(hit->artifact.writtenArguments, (std::vector{false, true}));
  EXPECT_EQ(getCompileStats().compiles, before.compiles + 1);
  EXPECT_EQ(getCompileStats().hits, before.hits + 1);
}

TEST_F(Compiler, TheSlowPartRunsInsideTheCallersHook) {
  int calls = 0;
  CompileOptions options;
  options.runWithoutHost = [&](const std::function<void()> &work) {
    ++calls;
    std::jthread elsewhere(work);
  };
  EXPECT_TRUE(compileFill(1, options));
  EXPECT_EQ(calls, 1);
}

TEST_F(Compiler, ThreadsAndReusedContextsGiveTheSameBytes) {
  ASSERT_TRUE(configureCache({{"mode", "off"}}));
  std::vector<std::string> expected;
  for (int value = 0; value < 3; ++value)
    expected.push_back(compileFill(value)->artifact.image);
  auto work = [&] {
    for (int i = 0; i < 70; ++i)
      EXPECT_TRUE(compileFill(i % 3)->artifact.image == expected[i % 3]);
  };
  std::jthread first(work), second(work), third(work);
}

TEST_F(Compiler, AChildForkedDuringACompileCanCompile) {
  ASSERT_TRUE(configureCache({{"mode", "off"}}));
  std::atomic<bool> done = false;
  std::jthread busy([&] {
    while (!done)
      EXPECT_TRUE(compileFill(1));
  });
  for (int i = 0; i < 10; ++i) {
    pid_t child = fork();
    if (child == 0) {
      alarm(120);
      _exit(!compileFill(2));
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  done = true;
}
