#include "GIL.h"

#include <atomic>

#include <pthread.h>
#include <unistd.h>

using namespace tilec;

void python::sleepForever() {
  while (true)
    pause();
}

static std::atomic<unsigned> runningCompiles = 0;

/// Runs when no thread can take the GIL any more, so no compile can start.
static void awaitCompiles() {
  while (runningCompiles != 0)
    usleep(1000);
}

void python::compileWithoutGIL(const std::function<void()> &work) {
  [[maybe_unused]] static const bool registered =
      Py_AtExit(awaitCompiles) == 0 &&
      pthread_atfork(nullptr, nullptr, [] { runningCompiles = 0; }) == 0;
  ++runningCompiles;
  callWithoutGIL([&] {
    struct Finish {
      ~Finish() { --runningCompiles; }
    } finish;
    work();
  });
}
