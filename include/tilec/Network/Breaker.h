#ifndef TILEC_NETWORK_BREAKER_H
#define TILEC_NETWORK_BREAKER_H

#include "tilec/Support/ForkGuard.h"

#include <algorithm>
#include <chrono>

namespace tilec {

/// A circuit breaker: a failure stops requests for a pause, after which one is
/// let through. If that fails too, the next pause is twice as long. Safe to
/// share between threads.
class Breaker {
public:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::seconds firstPause{30};
  static constexpr std::chrono::seconds longestPause{600};

  /// Whether to make a request. If so, report how it went.
  bool admit(Clock::time_point now = Clock::now()) {
    ForkSafeLock lock(mutex);
    if (!isTripped)
      return true;
    if (now < pauseEnd)
      return false;
    // The next pause starts at once, so that this trial is the only one.
    pause = std::min(2 * pause, longestPause);
    pauseEnd = now + pause;
    return true;
  }

  void reportSuccess() {
    ForkSafeLock lock(mutex);
    isTripped = false;
    pause = firstPause;
  }

  void reportFailure(Clock::time_point now = Clock::now()) {
    ForkSafeLock lock(mutex);
    isTripped = true;
    pauseEnd = now + pause;
  }

  bool isPaused(Clock::time_point now = Clock::now()) {
    ForkSafeLock lock(mutex);
    return isTripped && now < pauseEnd;
  }

private:
  std::mutex mutex;
  bool isTripped = false;
  std::chrono::seconds pause = firstPause;
  Clock::time_point pauseEnd;
};

} // namespace tilec

#endif // TILEC_NETWORK_BREAKER_H
