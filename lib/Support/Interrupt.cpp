#include "tilec/Support/Interrupt.h"

#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <mutex>

#include <pthread.h>

using namespace tilec;
using namespace std::chrono;

static constexpr milliseconds period(50);

static thread_local InterruptScope *threadScope = nullptr;

InterruptScope::InterruptScope()
    : innermost(&threadScope), outer(std::exchange(*innermost, this)) {}

bool tilec::isInterrupted() {
  InterruptScope *scope = threadScope;
  if (!scope || scope->hasEnded)
    return scope != nullptr;
  steady_clock::time_point now = steady_clock::now();
  if (now < scope->nextQuestion)
    return false;
  // The first call only starts the clock, so short work never asks.
  if (std::exchange(scope->nextQuestion, now + period) !=
      steady_clock::time_point())
    scope->hasEnded = scope->shouldEnd();
  return scope->hasEnded;
}

Error tilec::makeInterruptedError() {
  return {ErrorKind::Timeout, "the work was interrupted"};
}

namespace {
struct Errand {
  std::function<void()> work;
  std::atomic<bool> isAbandoned = false;
  std::mutex mutex;
  std::condition_variable ended;
  bool hasEnded = false;
};

class ErrandScope final : public InterruptScope {
public:
  explicit ErrandScope(const Errand &errand) : errand(errand) {}

private:
  bool shouldEnd() override { return errand.isAbandoned; }

  const Errand &errand;
};
} // namespace

static std::atomic<unsigned> runningErrands = 0;

[[maybe_unused]] static const int registered =
    pthread_atfork(nullptr, nullptr, [] { runningErrands = 0; });

/// Takes over a `std::shared_ptr<Errand>` from `new`.
static void *runErrand(void *given) {
  std::unique_ptr<std::shared_ptr<Errand>> owner(
      static_cast<std::shared_ptr<Errand> *>(given));
  Errand &errand = **owner;
  {
    ErrandScope scope(errand);
    std::exchange(errand.work, nullptr)();
  }
  --runningErrands;
  std::scoped_lock lock(errand.mutex);
  errand.hasEnded = true;
  errand.ended.notify_one();
  return nullptr;
}

/// An errand frees all of its thread's heap, which glibc then gives back to the
/// system, and to fault it in again makes the next small compile a third
/// slower. glibc keeps up to twice the size of the largest block that has been
/// freed.
static void keepFreedMemory() {
  static std::atomic<bool> isDone = false;
  if (!isDone.exchange(true)) {
    void *volatile block = std::malloc(8 << 20);
    std::free(block);
  }
}

bool tilec::runAbandonably(std::function<void()> work) {
  if (isInterrupted())
    return false;
  keepFreedMemory();
  auto errand = std::make_shared<Errand>();
  errand->work = std::move(work);
  auto *shared = new std::shared_ptr<Errand>(errand);
  ++runningErrands;
  pthread_t thread;
  // If nothing can interrupt it, or there is no thread to be had, it runs here.
  if (!threadScope ||
      pthread_create(&thread, nullptr, runErrand, shared) != 0) {
    runErrand(shared);
    return true;
  }

  auto hasEndedSoon = [&] {
    std::unique_lock lock(errand->mutex);
    return errand->ended.wait_for(lock, period,
                                  [&] { return errand->hasEnded; });
  };
  while (!hasEndedSoon()) {
    if (isInterrupted()) {
      errand->isAbandoned = true;
      pthread_detach(thread);
      return false;
    }
  }
  pthread_join(thread, nullptr);
  return true;
}

bool tilec::isAbandonableWorkRunning() { return runningErrands != 0; }
