#include "Limits.h"

#include <algorithm>
#include <pthread.h>

namespace tilec::frontend {

/// Left for MLIR and for the host, which may run Python.
constexpr size_t stackReserve = size_t(128) << 10;
/// Bounds the depth where the stack itself is unlimited.
constexpr size_t maxStackUse = size_t(64) << 20;
/// Assumed to fit without asking, since asking reads a file in /proc on the
/// main thread and would double the time of an ordinary kernel.
constexpr size_t freeStackUse = size_t(48) << 10;

static uintptr_t findStackFloor(uintptr_t here) {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0)
    return here - stackReserve;
  void *bottom = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &bottom, &size);
  pthread_attr_destroy(&attributes);
  return reinterpret_cast<uintptr_t>(bottom) + size -
         std::min(size, maxStackUse) + stackReserve;
}

bool isStackNearlyFull() {
  thread_local uintptr_t shallowest = 0;
  thread_local uintptr_t floor = 0;
  auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  shallowest = std::max(shallowest, here);
  if (shallowest - here < freeStackUse)
    return false;
  if (floor == 0)
    floor = findStackFloor(here);
  return here < floor;
}

} // namespace tilec::frontend
