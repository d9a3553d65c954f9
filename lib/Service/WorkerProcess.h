#ifndef TILEC_LIB_SERVICE_WORKERPROCESS_H
#define TILEC_LIB_SERVICE_WORKERPROCESS_H

#include "Channel.h"
#include "Order.h"
#include "Response.h"
#include "tilec/Service/Service.h"

namespace tilec::service {

/// Why a worker gave no answer.
enum class Failure : uint8_t { Crash, Memory, Time };
constexpr std::array failureNames = {"crash", "memory", "time"};

/// A child process that compiles one order at a time, and those that replace
/// it. For one thread at a time. A child dies with the thread that started it.
class WorkerProcess {
public:
  explicit WorkerProcess(const Options &options) : options(options) {}
  /// Gives the child time to finish its uploads.
  ~WorkerProcess() { retire(); }
  WorkerProcess(const WorkerProcess &) = delete;

  /// Starts a child, unless there is one that is fit for more work.
  Result<> start();
  /// Calls `start`, and waits until the child is warm.
  Result<> prepare();

  struct Outcome {
    Response response;
    std::optional<Failure> failure;
  };
  /// Always has a response, within the time limit.
  Outcome run(const Order &order);

private:
  Result<> spawn();
  /// Ends the child and any ptxas of its own, and returns its wait status.
  int kill();
  void retire();

  const Options &options;
  /// 0 if there is no child.
  pid_t pid = 0;
  Channel channel;
  bool isWarm = false;
  unsigned ordersDone = 0;
};

} // namespace tilec::service

#endif // TILEC_LIB_SERVICE_WORKERPROCESS_H
