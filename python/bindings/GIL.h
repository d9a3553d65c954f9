#ifndef TILEC_PYTHON_GIL_H
#define TILEC_PYTHON_GIL_H

#include "tilec/Support/Interrupt.h"

#include <nanobind/nanobind.h>

#include <cxxabi.h>
#include <functional>

namespace tilec::python {

[[noreturn]] void sleepForever();

/// Calls `work`, which runs Python code or takes the GIL.
///
/// At shutdown Python ends a daemon thread there with pthread_exit. To unwind
/// further would release objects without the GIL and abort the process, so the
/// thread sleeps until the process is gone.
template <typename Work>
auto callIntoPython(Work work) {
  try {
    return work();
  } catch (abi::__forced_unwind &) {
    sleepForever();
  }
}

/// Runs Python's handlers of signals, and ends the work if one raises. The
/// exception then stays set, for `raise` to find.
class SignalScope final : public InterruptScope {
  bool shouldEnd() override;
};

/// Calls `job`. While that has released the GIL, `check` is called as a handler
/// of a signal would be; only the main thread runs those.
nanobind::object callWithCheck(const nanobind::callable &job,
                               const nanobind::callable &check);

/// Calls `work`, which touches no Python object, while other threads run.
template <typename Work>
auto callWithoutGIL(Work work) {
  struct Released {
    PyThreadState *state = PyEval_SaveThread();
    ~Released() {
      callIntoPython([&] { PyEval_RestoreThread(state); });
    }
  } released;
  SignalScope scope;
  return work();
}

/// Calls `work` with the GIL, from within `callWithoutGIL`.
template <typename Work>
auto callWithGIL(Work work) {
  struct Held {
    PyGILState_STATE state = callIntoPython(PyGILState_Ensure);
    ~Held() { PyGILState_Release(state); }
  } held;
  return work();
}

/// `callWithoutGIL`, as CompileOptions takes it.
void compileWithoutGIL(const std::function<void()> &work);

} // namespace tilec::python

#endif // TILEC_PYTHON_GIL_H
