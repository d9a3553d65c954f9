#include "Flight.h"
#include "tilec/Support/ForkGuard.h"
#include "tilec/Support/Interrupt.h"

#include <map>

#include <pthread.h>

using namespace tilec;
using namespace std::chrono;

using Outcome = std::shared_future<std::shared_ptr<const Entry>>;

static std::mutex mutex;
/// Never destroyed, since other threads may compile while the process exits.
static auto &flights = *new std::map<Key, Outcome>;

// A child has none of the threads that would end these.
[[maybe_unused]] static const int registered =
    pthread_atfork(nullptr, nullptr, [] { flights.clear(); });

std::shared_ptr<const Entry>
Flight::awaitOthers(steady_clock::time_point deadline) {
  while (true) {
    Outcome other;
    {
      ForkSafeLock lock(mutex);
      Outcome &current = flights[key];
      if (!current.valid()) {
        current = turn.emplace().get_future();
        return nullptr;
      }
      other = current;
    }
    while (other.wait_for(25ms) == std::future_status::timeout)
      if (steady_clock::now() >= deadline || isInterrupted())
        return nullptr;
    if (other.get())
      return other.get();
  }
}

Flight::~Flight() {
  if (!turn)
    return;
  ForkSafeLock lock(mutex);
  flights.erase(key);
  turn->set_value(std::move(result));
}
