#ifndef TILEC_PYTHON_GIL_H
#define TILEC_PYTHON_GIL_H

#include <nanobind/nanobind.h>

#include <functional>

namespace tilec::python {

/// Takes the GIL back. Once Python is shutting down, never returns.
void restoreThread(PyThreadState *state);

/// Calls `work`, which touches no Python object, while other threads run.
template <typename Work>
auto callWithoutGIL(Work work) {
  struct Released {
    PyThreadState *state = PyEval_SaveThread();
    ~Released() { restoreThread(state); }
  } released;
  return work();
}

/// The same for the slow part of a compile, which the process then waits for
/// before it exits: LLVM's globals must not be destroyed under a daemon thread.
void compileWithoutGIL(const std::function<void()> &work);

} // namespace tilec::python

#endif // TILEC_PYTHON_GIL_H
