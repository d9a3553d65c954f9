#ifndef TILEC_LIB_CACHE_REMOTE_UPLOADS_H
#define TILEC_LIB_CACHE_REMOTE_UPLOADS_H

#include <chrono>
#include <functional>

namespace tilec::remote {

struct Upload {
  /// Must end in a bounded time.
  std::function<void()> send;
  /// The memory that it holds while it waits.
  size_t bytes;
  /// It is dropped if it has not started this long after `exit` was called.
  std::chrono::milliseconds patience;
};

/// How much may wait. An upload that does not fit is dropped.
inline constexpr size_t maxWaitingBytes = 128 << 20;

/// Runs uploads in order, on a thread that lives while there are any, and makes
/// `exit` wait for them. Load libcurl first: its TLS library cleans up at exit,
/// and handlers run in the reverse order of their registration.
///
/// A child of `fork` leaves the waiting uploads to its parent. It runs its own
/// before returning, because such a child usually ends with `_exit`.
void startUpload(Upload upload);

} // namespace tilec::remote

#endif // TILEC_LIB_CACHE_REMOTE_UPLOADS_H
