#ifndef TILEC_LIB_SERVICE_CHANNEL_H
#define TILEC_LIB_SERVICE_CHANNEL_H

#include "tilec/Support/File.h"

#include <chrono>

/// Between the service and a worker, over a pair of sockets:
///
///     service                         worker
///     its limit of memory      ->
///                              <-     nothing, once it is warm
///     an Order                 ->
///                              <-     a Response; and so on
namespace tilec::service {

/// Where a worker finds its socket.
constexpr int workerSocket = 3;
/// The exit status of a worker that has met its limit of memory.
constexpr int outOfMemoryStatus = 86;

/// Whole messages. A call fails at its deadline, or once the other end closes.
class Channel {
public:
  using Deadline = std::chrono::steady_clock::time_point;

  Channel() = default;
  explicit Channel(FileDescriptor socket) : socket(std::move(socket)) {}

  bool send(std::string_view message, Deadline deadline = Deadline::max());
  std::optional<std::string> receive(Deadline deadline = Deadline::max());

  /// Whether the other end is there, and has sent nothing that is unread.
  bool isQuiet() const;
  /// Has the other end's next `receive` fail.
  void finishSending();

private:
  /// Calls `step` with the count of bytes so far, until that is `size`.
  bool transfer(size_t size, short event, Deadline deadline,
                const std::function<ssize_t(size_t)> &step);

  FileDescriptor socket;
};

} // namespace tilec::service

#endif // TILEC_LIB_SERVICE_CHANNEL_H
