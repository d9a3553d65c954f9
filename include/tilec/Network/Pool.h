#ifndef TILEC_NETWORK_POOL_H
#define TILEC_NETWORK_POOL_H

#include "tilec/Support/ForkGuard.h"

#include <memory>
#include <vector>

#include <unistd.h>

namespace tilec {

/// Keeps idle connections for their next use. Safe to share between threads,
/// and empty in a child after `fork`.
template <typename T>
class Pool {
public:
  ~Pool() { abandonInherited(); }

  /// Null if none is idle.
  std::unique_ptr<T> take() {
    ForkSafeLock lock(mutex);
    abandonInherited();
    if (idle.empty())
      return nullptr;
    std::unique_ptr<T> connection = std::move(idle.back());
    idle.pop_back();
    return connection;
  }

  void giveBack(std::unique_ptr<T> connection) {
    ForkSafeLock lock(mutex);
    abandonInherited();
    idle.push_back(std::move(connection));
  }

private:
  /// The parent still uses these sockets, and even closing one would end its
  /// TLS session.
  void abandonInherited() {
    if (pid_t self = getpid(); std::exchange(owner, self) != self) {
      for (std::unique_ptr<T> &connection : idle)
        (void)connection.release();
      idle.clear();
    }
  }

  std::mutex mutex;
  std::vector<std::unique_ptr<T>> idle;
  pid_t owner = getpid();
};

} // namespace tilec

#endif // TILEC_NETWORK_POOL_H
