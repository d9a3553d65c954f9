#ifndef TILEC_SUPPORT_FORKGUARD_H
#define TILEC_SUPPORT_FORKGUARD_H

#include <mutex>

namespace tilec {

/// While one exists, `fork` in another thread waits.
///
/// A child has only the thread that forked, so any lock that another thread
/// held, in tilec or in LLVM, would stay locked for ever. Work that takes such
/// locks happens inside a guard. Guards nest, and do not exclude each other.
/// Never wait inside one for a lock that the forking thread may hold, such as
/// Python's.
class ForkGuard {
public:
  ForkGuard();
  ~ForkGuard();
  ForkGuard(const ForkGuard &) = delete;
  ForkGuard &operator=(const ForkGuard &) = delete;
};

/// Holds a mutex inside a ForkGuard.
class ForkSafeLock {
public:
  explicit ForkSafeLock(std::mutex &mutex) : lock(mutex) {}

private:
  ForkGuard guard;
  std::lock_guard<std::mutex> lock;
};

} // namespace tilec

#endif // TILEC_SUPPORT_FORKGUARD_H
