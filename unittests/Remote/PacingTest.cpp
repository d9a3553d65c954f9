#include "Uploads.h"
#include "tilec/Network/Breaker.h"

#include <gtest/gtest.h>

#include <semaphore>
#include <thread>

#include <sys/wait.h>
#include <unistd.h>

using namespace tilec;
using namespace tilec::remote;
using namespace std::chrono_literals;

TEST(Breaker, AdmitsOneTrialAfterEachPauseAndDoublesThePause) {
  Breaker breaker;
  Breaker::Clock::time_point now;
  EXPECT_TRUE(breaker.admit(now));
  for (auto pause : {30s, 60s, 120s, 240s, 480s, 600s, 600s}) {
    breaker.reportFailure(now);
    now += pause;
    EXPECT_TRUE(breaker.isPaused(now - 1s));
    EXPECT_FALSE(breaker.admit(now - 1s));
    EXPECT_FALSE(breaker.isPaused(now));
    EXPECT_TRUE(breaker.admit(now));
    EXPECT_FALSE(breaker.admit(now));
  }
}

TEST(Breaker, SuccessForgetsTheFailures) {
  Breaker breaker;
  Breaker::Clock::time_point now;
  breaker.reportFailure(now);
  ASSERT_TRUE(breaker.admit(now += 30s));
  breaker.reportSuccess();
  EXPECT_TRUE(breaker.admit(now));
  EXPECT_TRUE(breaker.admit(now));
  breaker.reportFailure(now);
  EXPECT_TRUE(breaker.admit(now + 30s));
}

namespace {
/// Each test is a new process, whose uploads print their names.
class Uploads : public testing::Test {
protected:
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

  static void print(const char *name, std::chrono::milliseconds patience = 1h,
                    size_t bytes = 0) {
    startUpload({[=] { std::fputs(name, stderr); }, bytes, patience});
  }

  /// Holds up the uploads that follow until `exit` waits for them. From then
  /// on a new upload is not kept, and so lets go of what it holds.
  static void blockUntilExit() {
    auto wait = [] {
      for (std::shared_ptr<int> held; held.use_count() != 1;) {
        held = std::make_shared<int>();
        startUpload({[held] {}, 0, 1h});
        std::this_thread::sleep_for(1ms);
      }
    };
    startUpload({wait, 0, 1h});
  }
};
} // namespace

#define EXPECT_AT_EXIT(body, pattern)                                          \
  EXPECT_EXIT((body(), std::exit(0)), testing::ExitedWithCode(0),              \
              "^" pattern "$")

TEST_F(Uploads, RunInTheBackgroundAndFinishAtExit) {
  auto body = [] {
    blockUntilExit();
    print("a ");
    print("b");
    std::fputs("exit ", stderr);
  };
  EXPECT_AT_EXIT(body, "exit a b");
}

TEST_F(Uploads, AreDroppedOnceExitHasWaitedTooLong) {
  auto body = [] {
    blockUntilExit();
    print("late ", 0ms);
    print("patient");
  };
  EXPECT_AT_EXIT(body, "tilec: warning: [^\n]* at exit\npatient");
}

TEST_F(Uploads, HoldBoundedMemory) {
  auto body = [] {
    blockUntilExit();
    print("fits", 1h, maxWaitingBytes);
    print("excess", 1h, 1);
  };
  EXPECT_AT_EXIT(body, "tilec: warning: [^\n]* too many were waiting\nfits");
}

TEST_F(Uploads, OfAForkedChildAreItsOwnAndDoneAtOnce) {
  auto body = [] {
    auto *childIsGone = new std::binary_semaphore(0);
    startUpload({[=] { childIsGone->acquire(); }, 0, 1h});
    print("parent");
    if (fork() == 0) {
      print("child ");
      std::fputs("exit ", stderr);
      std::exit(0);
    }
    wait(nullptr);
    childIsGone->release();
  };
  EXPECT_AT_EXIT(body, "child exit parent");
}
