#ifndef TILEC_RUNTIME_STREAMOWNER_H
#define TILEC_RUNTIME_STREAMOWNER_H

#include "tilec/Support/Error.h"

/// Which GPU a stream belongs to.
namespace tilec::runtime {

struct StreamOwner {
  bool isCUDA;
  int ordinal;
};

/// Whether the process has loaded CUDA or HIP. Quick enough for every launch.
bool isGPUDriverLoaded();

/// Whether this is the null, the legacy or the per-thread stream.
inline bool isDefaultStream(void *stream) {
  return reinterpret_cast<uintptr_t>(stream) <= 2;
}

/// The device of a stream of CUDA or HIP. A default stream's is the current
/// one.
Result<int> findStreamDevice(void *stream, bool isCUDA);

/// The device of `stream`, or nothing if no driver that the process uses can
/// have made it. `ordinal` is the device if the caller knows it, or else -1.
///
/// Only `mayStartDriver` lets this load a driver, or take a default stream for
/// one of CUDA's while the thread has no context.
Result<std::optional<StreamOwner>> findStreamOwner(void *stream, int ordinal,
                                                   bool mayStartDriver);

} // namespace tilec::runtime

#endif // TILEC_RUNTIME_STREAMOWNER_H
