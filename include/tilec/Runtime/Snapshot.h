#ifndef TILEC_RUNTIME_SNAPSHOT_H
#define TILEC_RUNTIME_SNAPSHOT_H

#include "tilec/Runtime/Argument.h"
#include "tilec/Runtime/Stream.h"

/// A launch's arguments as bytes, to launch them later or elsewhere.
namespace tilec::runtime {

/// Holds what `Function::launch` looks at: no constants, and no tuples but
/// their items. Arrays have the contents that the work in `stream` leaves.
/// Only this build of tilec reads the bytes.
Result<std::string> takeSnapshot(Arguments arguments, Stream &stream);

/// Arguments whose arrays are in `memory`, with the strides, alignment and
/// overlaps that they had.
Result<std::vector<Argument>> restoreSnapshot(std::string_view bytes,
                                              StreamBuffer &memory);

} // namespace tilec::runtime

#endif // TILEC_RUNTIME_SNAPSHOT_H
