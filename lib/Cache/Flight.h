#ifndef TILEC_LIB_CACHE_FLIGHT_H
#define TILEC_LIB_CACHE_FLIGHT_H

#include "tilec/Cache/Entry.h"

#include <chrono>
#include <future>

namespace tilec {

/// One thread's turn at making an entry, which the others of its process await.
class Flight {
public:
  explicit Flight(const Key &key) : key(key) {}
  /// Ends the turn. With no `result`, one of those who wait takes the next.
  ~Flight();
  Flight(const Flight &) = delete;
  Flight &operator=(const Flight &) = delete;

  /// What another thread made of the key. Null if it is this one's turn, if
  /// `deadline` has passed, or if the thread is interrupted.
  std::shared_ptr<const Entry>
  awaitOthers(std::chrono::steady_clock::time_point deadline);

  /// For those who wait. They need no tier to have kept it.
  std::shared_ptr<const Entry> result;

private:
  Key key;
  std::optional<std::promise<std::shared_ptr<const Entry>>> turn;
};

} // namespace tilec

#endif // TILEC_LIB_CACHE_FLIGHT_H
