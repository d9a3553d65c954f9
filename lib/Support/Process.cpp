#include "tilec/Support/Process.h"
#include "tilec/Support/ForkGuard.h"
#include "tilec/Support/Interrupt.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <thread>

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace tilec;
using namespace std::chrono;

static constexpr size_t maxOutputBytes = 1 << 16;

static Result<pid_t> spawn(const std::vector<std::string> &arguments,
                           int output, const std::vector<int> &inherited) {
  std::vector<char *> argv;
  for (const std::string &argument : arguments)
    argv.push_back(const_cast<char *>(argument.c_str()));
  argv.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null",
                                   O_RDONLY, 0);
  // Duplicating a descriptor onto itself clears its close-on-exec flag.
  for (int fd : inherited)
    posix_spawn_file_actions_adddup2(&actions, fd, fd);
  pid_t pid = 0;
  int cause =
      posix_spawn(&pid, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (cause == 0)
    return pid;
  return Error{ErrorKind::Tool, "cannot run '" + arguments[0] + "': " +
                                    std::generic_category().message(cause)};
}

/// Reads until the pipe is closed, the deadline passes or it is interrupted.
static std::string drain(int fd, steady_clock::time_point deadline) {
  std::string output;
  std::array<char, 4096> buffer;
  while (true) {
    int64_t left = ceil<milliseconds>(deadline - steady_clock::now()).count();
    if (left <= 0 || isInterrupted())
      return output;
    pollfd request{fd, POLLIN};
    if (poll(&request, 1, int(std::min<int64_t>(left, 50))) <= 0)
      continue;
    ssize_t count = TEMP_FAILURE_RETRY(read(fd, buffer.data(), buffer.size()));
    if (count <= 0)
      return output;
    if (output.size() < maxOutputBytes)
      output.append(buffer.data(), count);
  }
}

/// The child's wait status, or nothing if it had to be killed. Where the host
/// program ignores SIGCHLD there is no status, which is taken for success.
static std::optional<int> reap(pid_t pid, steady_clock::time_point deadline) {
  int status = 0;
  for (microseconds pause(50); waitpid(pid, &status, WNOHANG) == 0;) {
    if (steady_clock::now() >= deadline || isInterrupted()) {
      kill(pid, SIGKILL);
      TEMP_FAILURE_RETRY(waitpid(pid, nullptr, 0));
      return std::nullopt;
    }
    std::this_thread::sleep_for(pause);
    pause = std::min<microseconds>(pause * 2, 10ms);
  }
  return status;
}

Result<std::string> tilec::runProcess(const std::vector<std::string> &arguments,
                                      milliseconds timeout,
                                      const std::vector<int> &inherited) {
  steady_clock::time_point deadline = steady_clock::now() + timeout;
  // A forked child would keep the pipe open, and this thread reading it.
  std::optional<ForkGuard> guard(std::in_place);
  Pipe pipe = TRY(createPipe());
  pid_t pid = TRY(spawn(arguments, pipe.writeEnd.get(), inherited));
  pipe.writeEnd.close();
  guard.reset();

  std::string output = drain(pipe.readEnd.get(), deadline);
  std::optional<int> status = reap(pid, deadline);
  if (status == 0)
    return output;
  if (isInterrupted())
    return makeInterruptedError();

  std::string outcome;
  if (!status)
    outcome = "did not finish in " + std::to_string(timeout.count()) + " ms";
  else if (WIFSIGNALED(*status))
    outcome = "was ended by signal " + std::to_string(WTERMSIG(*status));
  else
    outcome = "failed with status " + std::to_string(WEXITSTATUS(*status));
  output.erase(output.find_last_not_of('\n') + 1);
  return Error{status ? ErrorKind::Tool : ErrorKind::Timeout,
               "'" + arguments[0] + "' " + outcome,
               {},
               std::move(output)};
}
