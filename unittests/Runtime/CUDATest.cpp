#include "tilec/Runtime/Stopwatch.h"
#include "tilec/Runtime/StreamOwner.h"

#include "Inputs/FakeCUDA.h"
#include "TestArrays.h"

#include <gtest/gtest.h>

using namespace tilec;
using namespace tilec::runtime;
using testing::IsSubstring;

namespace {

class CUDA : public testing::Test {
protected:
  void SetUp() override { fake = {}; }

  Result<std::unique_ptr<Function>> load(int ordinal = 0) const {
    return (*getCUDADevice(ordinal))->load(artifact);
  }

  FakeCUDA &fake = FakeCUDA::get();
  Artifact artifact{.format = ImageFormat::Cubin,
                    .image = "cubin",
                    .ptx = "ptx",
                    .target = "sm_90",
                    .entry = "k",
                    .threads = 128};
  std::vector<Argument> arguments{makeArray(DType::Int32, 4096, {9}, {-2})};
};

} // namespace

TEST_F(CUDA, ChoosesTheNewestTargetThatRuns) {
  EXPECT_EQ(getCUDATarget(7, 5), std::nullopt);
  EXPECT_EQ(getCUDATarget(8, 0), "sm_80");
  EXPECT_EQ(getCUDATarget(8, 7), "sm_87");
  EXPECT_EQ(getCUDATarget(8, 8), "sm_86");
  EXPECT_EQ(getCUDATarget(11, 0), "sm_110");
  EXPECT_EQ(getCUDATarget(10, 3), "sm_103");
  EXPECT_EQ(getCUDATarget(12, 1), "sm_121");
  EXPECT_EQ((*getCUDADevice(0))->getTarget(), "sm_90");
  EXPECT_PRED_FORMAT2(IsSubstring, "7.5", getCUDADevice(2).error().message);
  EXPECT_EQ(getCUDADevice(3).error().kind, ErrorKind::Device);
}

TEST_F(CUDA, PassesTheShapeTheStreamAndTheArguments) {
  artifact.sharedBytes = 100UL * 1024;
  int stream = 0;
  ASSERT_TRUE((*load())->launch({2, 3, 4}, arguments, &stream));
  const FakeCUDA::Launch &launch = fake.launches.at(0);
  EXPECT_EQ(launch.grid, (std::array<unsigned, 3>{2, 3, 4}));
  EXPECT_EQ(launch.threads, 128U);
  EXPECT_EQ(launch.sharedBytes, artifact.sharedBytes);
  EXPECT_EQ(launch.stream, &stream);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(launch.data), 4096U);
  EXPECT_EQ(launch.extent, 9);
  EXPECT_EQ(launch.stride, -2);
  EXPECT_EQ(fake.unloads, 1);
}

TEST_F(CUDA, LaunchesAClusterForEachBlockOfTheGrid) {
  artifact.clusterSize = 4;
  ASSERT_TRUE((*load())->launch({2, 3, 4}, arguments));
  EXPECT_EQ(fake.launches.at(0).grid, (std::array<unsigned, 3>{8, 3, 4}));
  EXPECT_PRED_FORMAT2(
      IsSubstring, "0 to 536870911",
      (*load())->launch({1 << 30, 1, 1}, arguments).error().message);
}

TEST_F(CUDA, StartsEarlyOnlyAKernelThatWaits) {
  auto startsEarly = [&](EarlyStart mode, bool isAsked) {
    artifact.earlyStart = mode;
    ScopedEarlyStart scope(isAsked);
    EXPECT_TRUE((*load())->launch({1, 1, 1}, arguments));
    return fake.launches.back().startsEarly;
  };
  EXPECT_FALSE(startsEarly(EarlyStart::Never, true));
  EXPECT_FALSE(startsEarly(EarlyStart::IfAsked, false));
  EXPECT_TRUE(startsEarly(EarlyStart::IfAsked, true));
  EXPECT_TRUE(startsEarly(EarlyStart::Always, false));
}

TEST_F(CUDA, RefusesTheInstructionsOfAnotherChip) {
  artifact.target = "sm_100";
  artifact.ptx = ".version 8.6\n.target sm_100a";
  EXPECT_PRED_FORMAT2(IsSubstring, "compile it for sm_90",
                      load().error().message);
}

TEST_F(CUDA, RefusesAListOnACapturingStream) {
  arguments = {ListArgument{{makeArray(DType::Int32, 4096, {9}, {1})}}};
  EXPECT_PRED_FORMAT2(IsSubstring, "cannot be captured",
                      (*load())->launch({1, 1, 1}, arguments).error().message);
  EXPECT_TRUE(fake.launches.empty());
}

TEST_F(CUDA, TimesNothingOnACapturingStream) {
  Stopwatch watch(**getCUDADevice(0), nullptr);
  Result<double> time =
      watch.time(**load(), {1, 1, 1}, arguments, Stopwatch::Writes::ToCopies);
  EXPECT_PRED_FORMAT2(IsSubstring, "being captured", time.error().message);
  EXPECT_TRUE(fake.launches.empty());
}

TEST_F(CUDA, TheModelHasTheNameAndTheSize) {
  EXPECT_EQ((*getCUDADevice(1))->getModel(), "Fake 1, 132 multiprocessors");
}

TEST_F(CUDA, BorrowsThePrimaryContextOfTheArraysDevice) {
  std::unique_ptr<Function> function = std::move(*load(1));
  ASSERT_TRUE(function->launch({1, 1, 1}, arguments));
  EXPECT_TRUE(fake.contextStack.empty());

  fake.contextStack = {fake.primaryContexts.data()};
  ASSERT_TRUE(function->launch({1, 1, 1}, arguments));
  EXPECT_EQ(fake.contextStack, std::vector{fake.primaryContexts.data()});
  EXPECT_EQ(fake.launches.at(0).context, &fake.primaryContexts[1]);
  EXPECT_EQ(fake.launches.at(1).context, &fake.primaryContexts[1]);
  EXPECT_EQ(fake.images.size(), 1U);
}

TEST_F(CUDA, LoadsOnceInEachOfTheCallersContexts) {
  CUctx_st own{.device = 0, .id = 10};
  fake.contextStack = {&own};
  std::unique_ptr<Function> function = std::move(*load());
  // A new context can have the address of one that was destroyed.
  for (unsigned long long id : {10, 10, 11, 11}) {
    own.id = id;
    ASSERT_TRUE(function->launch({1, 1, 1}, arguments));
    EXPECT_EQ(fake.launches.back().context, &own);
  }
  EXPECT_EQ(fake.images.size(), 2U);
}

TEST_F(CUDA, FallsBackToPTXWhenTheCubinIsRefused) {
  artifact.image = "bad cubin";
  ASSERT_TRUE(load());
  EXPECT_EQ(fake.images, std::vector<std::string>{"ptx"});

  artifact.ptx = "bad ptx";
  EXPECT_EQ(load().error().details, "log of bad ptx");
}

TEST_F(CUDA, RefusesWhatTheDeviceCannotHold) {
  EXPECT_PRED_FORMAT2(
      IsSubstring, "0 to 65535",
      (*load())->launch({1, 65536, 1}, arguments).error().message);
  artifact.sharedBytes = 228UL * 1024;
  EXPECT_PRED_FORMAT2(IsSubstring, "shared memory", load().error().message);
}

TEST_F(CUDA, NamesTheDriversErrorAndRestoresTheContext) {
  fake.failLaunches = true;
  EXPECT_EQ(
      (*load())->launch({1, 1, 1}, arguments).error().message,
      "cuLaunchKernel failed with CUDA_ERROR_LAUNCH_FAILED: it went wrong");
  EXPECT_TRUE(fake.contextStack.empty());
}

TEST_F(CUDA, FindsTheDeviceOfAStream) {
  auto find = [](void *stream) {
    std::optional<StreamOwner> owner = *findStreamOwner(stream, -1, false);
    return owner ? owner->ordinal : -1;
  };
  CUctx_st *second = &fake.primaryContexts[1];
  EXPECT_EQ(find(second), 1);
  EXPECT_EQ(find(nullptr), -1);
  EXPECT_TRUE(fake.contextStack.empty());
  fake.contextStack.push_back(second);
  EXPECT_EQ(find(nullptr), 1);
}
