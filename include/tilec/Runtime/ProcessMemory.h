#ifndef TILEC_RUNTIME_PROCESSMEMORY_H
#define TILEC_RUNTIME_PROCESSMEMORY_H

#include "tilec/Runtime/Argument.h"

namespace tilec::runtime {

/// All that this process can read now, as vectors of bytes in the order of
/// their addresses. It bounds a simulated kernel that makes its own pointers.
std::vector<ArrayArgument> listProcessMemory();

} // namespace tilec::runtime

#endif // TILEC_RUNTIME_PROCESSMEMORY_H
