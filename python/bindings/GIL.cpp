#include "GIL.h"

#include <utility>

#include <unistd.h>

using namespace tilec;

void python::sleepForever() {
  while (true)
    pause();
}

static thread_local PyObject *threadCheck = nullptr;

bool python::SignalScope::shouldEnd() {
  return callWithGIL([] {
    return callIntoPython([] {
      if (PyErr_CheckSignals() == 0 && threadCheck)
        Py_XDECREF(PyObject_CallNoArgs(threadCheck));
      return PyErr_Occurred() != nullptr;
    });
  });
}

nanobind::object python::callWithCheck(const nanobind::callable &job,
                                       const nanobind::callable &check) {
  struct Checked {
    PyObject *outer;
    ~Checked() { threadCheck = outer; }
  } checked{std::exchange(threadCheck, check.ptr())};
  return callIntoPython([&] { return job(); });
}

void python::compileWithoutGIL(const std::function<void()> &work) {
  callWithoutGIL([&] { work(); });
}
