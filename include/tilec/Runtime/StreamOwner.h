#ifndef TILEC_RUNTIME_STREAMOWNER_H
#define TILEC_RUNTIME_STREAMOWNER_H

#include "tilec/Support/Error.h"

/// Which GPU a stream belongs to, for a launch that has no array there to say.
namespace tilec::runtime {

struct StreamOwner {
  bool isCUDA;
  int ordinal;
};

/// Whether the process has loaded CUDA or HIP. Quick enough for every launch.
bool isGPUDriverLoaded();

/// The device of `stream`, or nothing if no driver that the process uses can
/// have made it. `ordinal` is the device if the caller knows it, or else -1.
///
/// Only `mayStartDriver` lets this load a driver, or take a default stream for
/// one of CUDA's while the thread has no context.
Result<std::optional<StreamOwner>> findStreamOwner(void *stream, int ordinal,
                                                   bool mayStartDriver);

} // namespace tilec::runtime

#endif // TILEC_RUNTIME_STREAMOWNER_H
