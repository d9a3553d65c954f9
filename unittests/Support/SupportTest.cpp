#include "Sandbox.h"
#include "tilec/Support/DType.h"
#include "tilec/Support/Environment.h"
#include "tilec/Support/ForkGuard.h"
#include "tilec/Support/Percent.h"
#include "tilec/Support/Pipes.h"
#include "tilec/Support/Process.h"

#include <atomic>
#include <thread>

#include <sys/resource.h>
#include <sys/wait.h>

using namespace tilec;
using namespace tilec::test;
using namespace std::chrono_literals;

TEST(DType, NamesParseBack) {
  for (DType dtype : getAllDTypes())
    EXPECT_EQ(parseDType(getName(dtype)), dtype);
  EXPECT_EQ(parseDType("bool"), DType::Bool);
  EXPECT_EQ(parseDType("float"), std::nullopt);
}

TEST(DType, PropertiesAgreeWithNames) {
  for (DType dtype : getAllDTypes()) {
    std::string_view name = getName(dtype);
    EXPECT_EQ(isSignedInteger(dtype), name.starts_with("int")) << name;
    EXPECT_EQ(isFloat(dtype), name.find("float") != name.npos) << name;
    if (size_t digits = name.find_first_of("123456789"); digits != name.npos)
      EXPECT_EQ(getBitWidth(dtype), std::stoul(&name[digits])) << name;
  }
}

using Environment = Sandbox;

TEST_F(Environment, EmptyIsUnset) {
  setEnv("TILEC_TEST", "");
  EXPECT_EQ(getEnv("TILEC_TEST"), std::nullopt);
  setEnv("TILEC_TEST", "12");
  EXPECT_EQ(getEnvCount("TILEC_TEST"), 12U);
}

TEST_F(Environment, BadValuesWarnOnce) {
  auto body = [&] {
    for (const char *bad : {"12x", "0", "-1", "99999999999999999999"}) {
      setEnv("TILEC_TEST", bad);
      EXPECT_EQ(getEnvCount("TILEC_TEST"), std::nullopt);
    }
  };
  EXPECT_IN_CHILD(body, "tilec: warning: TILEC_TEST is '12x'[^\n]*\n");
}

using File = Sandbox;

TEST_F(File, ReplacingFollowsALink) {
  std::string real = write("real", "old");
  fs::create_symlink(real, folder / "link");
  EXPECT_TRUE(replaceFile(folder / "link", "new"));
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(*readFile(real), "new");
}

TEST_F(File, FailedReplacementLeavesTheOldAndNothingElse) {
  std::string path = write("out", "old");
  auto body = [&] {
    rlimit limit{1000, 1000};
    setrlimit(RLIMIT_FSIZE, &limit);
    EXPECT_FALSE(replaceFile(path, std::string(2000, 'x')));
    EXPECT_FALSE(replaceFile(path, [](const FileDescriptor &file) {
      std::string piece(600, 'x');
      return file.writeAll(piece) && file.writeAll(piece);
    }));
  };
  EXPECT_IN_CHILD(body, "");
  EXPECT_EQ(*readFile(path), "old");
  EXPECT_EQ(listAll(), std::set<std::string>{"out"});
}

TEST_F(File, ReadingStopsAtTheLimit) {
  EXPECT_EQ(*readFile(write("four", "1234"), 4), "1234");
  EXPECT_EQ(readFile("/dev/zero", 1000).error().message,
            "cannot read '/dev/zero': File too large");
}

using Process = Sandbox;

TEST_F(Process, ArgumentsStayText) {
  std::string echo = writeScript("echo", "printf %s \"$1\"; echo ! >&2");
  EXPECT_EQ(*runProcess({echo, "$HOME; 'a b'"}, 1min), "$HOME; 'a b'!\n");
}

TEST_F(Process, InheritsOnlyTheGivenFiles) {
  std::string cat = writeScript("cat", "cat \"$1\"");
  Result<FileDescriptor> file = createMemoryFile("text");
  EXPECT_EQ(*runProcess({cat, file->getPath()}, 1min, {file->get()}), "text");
  EXPECT_FALSE(runProcess({cat, file->getPath()}, 1min));
}

TEST_F(Process, InheritsFilesWithStandardInputClosed) {
  std::string cat = writeScript("cat", "cat \"$1\"");
  auto body = [&] {
    close(STDIN_FILENO);
    Result<FileDescriptor> file = createMemoryFile("text");
    EXPECT_EQ(*runProcess({cat, file->getPath()}, 1min, {file->get()}), "text");
  };
  EXPECT_IN_CHILD(body, "");
}

TEST_F(Process, FailureCarriesStatusAndOutput) {
  Error error =
      runProcess({writeScript("no", "echo why; exit 3")}, 1min).error();
  EXPECT_EQ(error.kind, ErrorKind::Tool);
  EXPECT_TRUE(error.message.ends_with("failed with status 3"));
  EXPECT_EQ(error.details, "why");
  EXPECT_EQ(runProcess({folder / "none"}, 1min).error().kind, ErrorKind::Tool);
}

TEST_F(Process, IsKilledAtTheTimeout) {
  for (const char *body : {"exec sleep 600", "exec sleep 600 >&- 2>&-"})
    EXPECT_EQ(runProcess({writeScript("hang", body)}, 50ms).error().kind,
              ErrorKind::Timeout);
}

TEST(Pipes, CarryMoreThanTheyHold) {
  std::string input(3 << 20, 'x');
  auto copy = [](const FileDescriptor &from, const FileDescriptor &to) {
    EXPECT_TRUE(to.writeAll(*from.readAll()));
    return Result<>();
  };
  EXPECT_TRUE(*runThroughPipes(input, copy) == input);
  EXPECT_EQ(*runThroughPipes("", copy), "");
}

TEST(Pipes, EndWithTheFilterWhateverItLeaves) {
  FileDescriptor stray;
  auto leave = [&](const FileDescriptor &, const FileDescriptor &to) {
    stray = FileDescriptor(dup(to.get()));
    EXPECT_TRUE(to.writeAll("early"));
    return Result<>();
  };
  EXPECT_EQ(*runThroughPipes(std::string(3 << 20, 'x'), leave), "early");
}

TEST(ForkGuard, ChildNeverInheritsAHeldLock) {
  std::mutex mutex;
  std::atomic<bool> done = false;
  std::thread holder([&] {
    while (!done) {
      ForkSafeLock lock(mutex);
      std::this_thread::sleep_for(200us);
    }
  });
  for (int i = 0; i < 20; ++i) {
    pid_t child = fork();
    if (child == 0) {
      ForkGuard guard;
      _exit(!mutex.try_lock());
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  done = true;
  holder.join();
}

TEST(Percents, EveryByteComesBack) {
  auto isPlain = [](char c) { return c >= ' ' && c <= '~'; };
  std::string bytes = "%41";
  for (int byte = 0; byte < 256; ++byte)
    bytes += static_cast<char>(byte);
  EXPECT_EQ(decodePercents(encodePercents(bytes, isPlain)), bytes);
  EXPECT_EQ(encodePercents("a b/é%", isPlain), "a b/%C3%A9%25");
  EXPECT_EQ(decodePercents("%zz %4 %-1 %4"), "%zz %4 %-1 %4");
}
