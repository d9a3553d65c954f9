#ifndef TILEC_RUNTIME_STREAM_H
#define TILEC_RUNTIME_STREAM_H

#include "tilec/Support/Error.h"

#include <functional>

namespace tilec::runtime {

/// Memory and a clock that follow the order of one of a device's streams. On
/// the CPU, all has happened on return.
class Stream {
public:
  virtual ~Stream() = default;

  /// Whether work is being recorded in a graph, and so does not run.
  virtual Result<bool> isCapturing() = 0;

  virtual Result<void *> allocate(size_t bytes) = 0;
  virtual void release(void *memory) = 0;

  /// Either side may be the host's, and is then in use until `time` returns.
  virtual Result<> copy(void *to, const void *from, size_t bytes) = 0;

  /// Waits for all that has been queued.
  virtual Result<> synchronize() = 0;

  /// Waits for what `work` queues, and gives the microseconds that it ran for.
  virtual Result<double> time(const std::function<Result<>()> &work) = 0;

  /// Whether the device is a GPU's hardware.
  virtual bool isAsynchronous() const = 0;
};

/// Fails unless what is queued on `stream` runs, as timing needs.
Result<> checkNotCapturing(Stream &stream);

/// Memory of a stream's device that is kept from one use to the next.
class StreamBuffer {
public:
  explicit StreamBuffer(Stream &stream) : stream(stream) {}
  ~StreamBuffer();
  StreamBuffer(const StreamBuffer &) = delete;
  StreamBuffer &operator=(const StreamBuffer &) = delete;

  /// What it held is lost.
  Result<char *> reserve(size_t bytes);

  Stream &stream;

private:
  void *memory = nullptr;
  size_t capacity = 0;
};

} // namespace tilec::runtime

#endif // TILEC_RUNTIME_STREAM_H
