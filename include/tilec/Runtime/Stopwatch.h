#ifndef TILEC_RUNTIME_STOPWATCH_H
#define TILEC_RUNTIME_STOPWATCH_H

#include "tilec/Runtime/Device.h"

namespace tilec::runtime {

/// Times launches on one stream, from one thread at a time.
class Stopwatch {
public:
  /// `handle` is the vendor's stream. Unless `flushesCache`, a GPU's cache
  /// keeps what the last run left there.
  Stopwatch(Device &device, void *handle, bool flushesCache = true)
      : handle(handle), flushesCache(flushesCache),
        stream(device.openStream(handle)) {}

  enum class Writes : uint8_t {
    InPlace,
    /// The kernel gets fresh copies of the arrays that it may write, with the
    /// same strides, alignment and overlaps. The caller's are only read.
    ToCopies,
  };

  /// Runs `function` once, and gives its microseconds. A GPU starts with a cold
  /// cache. A stream that is capturing is refused, and its graph left as it is.
  Result<double> time(Function &function, const Grid &grid, Arguments arguments,
                      Writes writes);

  /// The same for whatever `work` queues on the stream.
  Result<double> time(const std::function<Result<>()> &work);

private:
  /// Moves `arguments` to fresh copies of the memory that `artifact` writes.
  Result<> redirectWrites(const Artifact &artifact,
                          std::span<Argument> arguments);
  Result<> emptyCache();

  void *handle;
  bool flushesCache;
  std::unique_ptr<Stream> stream;
  StreamBuffer copies{*stream};
  StreamBuffer filler{*stream};
};

} // namespace tilec::runtime

#endif // TILEC_RUNTIME_STOPWATCH_H
