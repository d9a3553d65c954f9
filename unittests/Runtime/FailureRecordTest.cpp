// The loader's side of a FailureRecord. The tests play the GPU's.

#include "tilec/Artifact/FailureRecord.h"
#include "tilec/Runtime/Device.h"

#include "Inputs/FakeCUDA.h"
#include "TestArrays.h"

#include <gtest/gtest.h>

#include <atomic>
#include <sys/wait.h>
#include <thread>

using namespace tilec;
using namespace tilec::runtime;
using testing::internal::CaptureStdout;
using testing::internal::GetCapturedStdout;

namespace {

class FailedAssertion : public testing::Test {
protected:
  /// A context keeps its record, so each test has a new one.
  void SetUp() override {
    static unsigned long long nextId = 1000;
    context.id = nextId++;
    fake = {.contextStack = {&context}};
  }
  void TearDown() override { fake = {}; }

  static std::unique_ptr<Function>
  load(const std::string &image = FailureRecord::symbol) {
    Artifact artifact{.format = ImageFormat::Cubin,
                      .image = image,
                      .target = "sm_90",
                      .entry = "k",
                      .threads = 128};
    return std::move(*(*getCUDADevice(0))->load(artifact));
  }

  FailureRecord &fail() const {
    auto &record = *static_cast<FailureRecord *>(fake.pinned.at(0));
    record.isClaimed = 1;
    record.block = {3, 2, 1};
    std::ranges::copy("k (%lld, %lld, %lld): 5%%\n", record.format.begin());
    std::atomic_ref(record.isWritten) = 1;
    return record;
  }

  void seeError(Function &function) const {
    fake.failLaunches = true;
    std::vector<Argument> arguments{makeArray(DType::Int32, 4096, {9}, {1})};
    EXPECT_FALSE(function.launch({1, 1, 1}, arguments));
  }

  static constexpr const char *message = "k (3, 2, 1): 5%\n";
  FakeCUDA &fake = FakeCUDA::get();
  CUctx_st context{};
};

} // namespace

TEST_F(FailedAssertion, OtherKernelsGetNoRecord) {
  load("cubin");
  EXPECT_TRUE(fake.pinned.empty());
}

TEST_F(FailedAssertion, EachContextGetsOneRecordDespiteACapture) {
  for (uint64_t address : {1, 1, 2}) {
    context.id += address == 2 ? 1000 : 0;
    fake.global = 0;
    load();
    EXPECT_EQ(fake.global, address);
    EXPECT_EQ(fake.captureMode, 0U);
    EXPECT_EQ(fake.ownStreams, 0);
  }
}

TEST_F(FailedAssertion, AKernelLoadsWhereNothingCanBePinned) {
  fake.refusePinning = true;
  EXPECT_TRUE(load());
  EXPECT_EQ(fake.global, 0U);
  EXPECT_EQ(fake.captureMode, 0U);
}

TEST_F(FailedAssertion, IsPrintedOnceWhileTheKernelWaits) {
  std::unique_ptr<Function> function = load();
  CaptureStdout();
  FailureRecord &record = fail();
  while (!std::atomic_ref(record.isPrinted))
    std::this_thread::yield();
  seeError(*function);
  EXPECT_EQ(GetCapturedStdout(), message);
}

TEST_F(FailedAssertion, IsPrintedByTheTimeThatAnErrorIsSeen) {
  std::unique_ptr<Function> function = load();
  CaptureStdout();
  seeError(*function);
  fail();
  seeError(*function);
  EXPECT_EQ(GetCapturedStdout(), message);
}

TEST_F(FailedAssertion, IsNotPrintedByAChild) {
  std::unique_ptr<Function> function = load();
  std::fflush(nullptr);
  CaptureStdout();
  fail();
  pid_t child = fork();
  if (child == 0) {
    seeError(*function);
    std::exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  seeError(*function);
  EXPECT_EQ(GetCapturedStdout(), message);
  EXPECT_EQ(status, 0);
}

TEST_F(FailedAssertion, IsPrintedAtExit) {
  // A new process, and not a fork of this one.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  auto failAndExit = [&] {
    std::fflush(stdout);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    load();
    fail();
    std::exit(0);
  };
  EXPECT_EXIT(failAndExit(), testing::ExitedWithCode(0),
              testing::Eq(std::string(message)));
}
