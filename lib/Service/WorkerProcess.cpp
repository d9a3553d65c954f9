#include "WorkerProcess.h"

#include "llvm/ADT/StringRef.h"

#include <csignal>

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace std::chrono;

namespace tilec::service {

/// Whatever LLVM leaks would otherwise take some innocent order over the limit.
static constexpr unsigned maxOrders = 1000;
static constexpr seconds startTimeout{60};
static constexpr seconds exitTimeout{15};

static std::string describeEnd(int status) {
  if (WIFSIGNALED(status))
    return "was ended by signal " + std::to_string(WTERMSIG(status));
  if (WEXITSTATUS(status) == outOfMemoryStatus)
    return "ran out of memory";
  return "exited with status " + std::to_string(WEXITSTATUS(status));
}

/// A worker must not ask a service in its turn, and needs no token.
static std::vector<char *> getWorkerEnvironment() {
  std::vector<char *> variables;
  for (char **variable = environ; *variable; ++variable)
    if (!llvm::StringRef(*variable).starts_with("TILEC_SERVER"))
      variables.push_back(*variable);
  variables.push_back(nullptr);
  return variables;
}

Result<> WorkerProcess::spawn() {
  std::array<int, 2> ends;
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return makeSystemError("cannot start a worker");
  FileDescriptor ours(ends[0]), theirs(ends[1]);

  std::vector<char *> arguments;
  for (const std::string &argument : options.workerCommand)
    arguments.push_back(const_cast<char *>(argument.c_str()));
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, theirs.get(), workerSocket);
  // A client's socket must close when the server closes it.
  posix_spawn_file_actions_addclosefrom_np(&actions, workerSocket + 1);
  for (int stream : {STDIN_FILENO, STDOUT_FILENO})
    posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
  // In a group of its own, a worker can be killed together with its ptxas.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  pid_t child = 0;
  int cause = posix_spawn(&child, "/proc/self/exe", &actions, &attributes,
                          arguments.data(), getWorkerEnvironment().data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (cause != 0) {
    errno = cause;
    return makeSystemError("cannot start a worker");
  }

  pid = child;
  channel = Channel(std::move(ours));
  isWarm = false;
  ordersDone = 0;
  // If this fails, so does the wait for the answer.
  channel.send(std::to_string(options.memoryLimit));
  return {};
}

int WorkerProcess::kill() {
  int status = 0;
  ::kill(-pid, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
  pid = 0;
  channel = Channel();
  return status;
}

void WorkerProcess::retire() {
  if (pid == 0)
    return;
  channel.finishSending();
  // The socket closes when the child has exited.
  if (isWarm)
    channel.receive(steady_clock::now() + exitTimeout);
  kill();
}

Result<> WorkerProcess::start() {
  if (isWarm && (ordersDone >= maxOrders || !channel.isQuiet()))
    retire();
  return pid == 0 ? spawn() : Result<>();
}

Result<> WorkerProcess::prepare() {
  TRY(start());
  if (!isWarm && !channel.receive(steady_clock::now() + startTimeout))
    return Error{ErrorKind::Tool,
                 "a worker " + describeEnd(kill()) + " as it started"};
  isWarm = true;
  return {};
}

WorkerProcess::Outcome WorkerProcess::run(const Order &order) {
  if (Result<> ready = prepare(); !ready)
    return {makeRefusal(503, ready.error().message), Failure::Crash};
  ++ordersDone;
  Channel::Deadline deadline = steady_clock::now() + options.timeLimit;
  if (channel.send(order.serialize(), deadline))
    if (std::optional<std::string> answer = channel.receive(deadline))
      if (std::optional<Response> response = Response::deserialize(*answer))
        return {std::move(*response)};

  bool isLate = steady_clock::now() >= deadline;
  int status = kill();
  auto exceed = [](const std::string &limit) {
    return makeDiagnosis(
        {ErrorKind::Unsupported,
         "the compile passed the service's limit of " + limit});
  };
  if (isLate)
    return {exceed(std::to_string(options.timeLimit.count()) + " ms"),
            Failure::Time};
  if (WIFEXITED(status) && WEXITSTATUS(status) == outOfMemoryStatus)
    return {
        exceed(std::to_string(options.memoryLimit >> 20) + " MiB of memory"),
        Failure::Memory};
  return {makeRefusal(500, "the worker " + describeEnd(status) +
                               " while it compiled this kernel"),
          Failure::Crash};
}

} // namespace tilec::service
