#ifndef TILEC_SERVICE_SERVICE_H
#define TILEC_SERVICE_SERVICE_H

#include "tilec/Support/Error.h"

#include <chrono>
#include <functional>
#include <vector>

/// The compile service, which docs/service.md describes.
///
///     HTTPServer -> Routes -> Dispatcher -> WorkerProcess ~> runWorker
///
/// The first four share a process, which parses no source and no IR.
namespace tilec::service {

struct Options {
  std::string host = "127.0.0.1";
  /// 0 takes any that is free.
  uint16_t port = 8471;
  /// Empty lets anyone in.
  std::string token;
  /// Allows an address beyond loopback with no token.
  bool isOpenToAll = false;

  /// The words, its name first, with which this program calls `runWorker`.
  std::vector<std::string> workerCommand;
  /// 0 is one for each core.
  uint64_t workers = 0;
  /// How many requests may wait for a worker. By default 64 for each worker.
  std::optional<uint64_t> queue;
  /// These two are for one compile.
  std::chrono::milliseconds timeLimit = std::chrono::seconds(60);
  uint64_t memoryLimit = uint64_t(2) << 30;

  uint64_t maxBodyBytes = 8 << 20;
  /// For a client to send a request, and again to take the answer.
  std::chrono::milliseconds clientTimeout = std::chrono::seconds(10);
};

/// Serves until SIGTERM or SIGINT, and then finishes what is under way.
/// `announce` is given the URL once the workers are warm. An error of the kind
/// Argument means that the options are at fault.
Result<> serve(const Options &options,
               const std::function<void(const std::string &url)> &announce);

/// The whole of a worker process. Returns the exit status.
int runWorker();

} // namespace tilec::service

#endif // TILEC_SERVICE_SERVICE_H
