#include "GIL.h"

#include <atomic>

#include <pthread.h>
#include <unistd.h>

using namespace tilec;

void python::restoreThread(PyThreadState *state) {
  // At shutdown Python ends a daemon thread here with pthread_exit. To unwind
  // further would release objects without the GIL and abort the process, so
  // the thread sleeps until the process is gone.
  struct Parking {
    bool isExiting = true;
    ~Parking() {
      while (isExiting)
        pause();
    }
  } parking;
  PyEval_RestoreThread(state);
  parking.isExiting = false;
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
