#include "tilec/Runtime/Stream.h"

#include <utility>

using namespace tilec;
using namespace tilec::runtime;

StreamBuffer::~StreamBuffer() {
  if (memory)
    stream.release(memory);
}

Result<char *> StreamBuffer::reserve(size_t bytes) {
  if (bytes > capacity) {
    capacity = 0;
    if (memory)
      stream.release(std::exchange(memory, nullptr));
    Result<void *> allocated = stream.allocate(bytes);
    if (!allocated)
      return Error{ErrorKind::Device,
                   "timing needs " + std::to_string(bytes) +
                       " bytes of memory: " + allocated.error().message};
    memory = *allocated;
    capacity = bytes;
  }
  return static_cast<char *>(memory);
}

Result<> runtime::checkNotCapturing(Stream &stream) {
  if (TRY(stream.isCapturing()))
    return Error{
        ErrorKind::Unsupported,
        "a kernel cannot be tuned or timed while a graph is being captured; "
        "launch it once before"};
  return {};
}
