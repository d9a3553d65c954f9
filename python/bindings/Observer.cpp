#include "Observer.h"

#include "tilec/Runtime/LoadedBundle.h"

#include <nanobind/stl/vector.h>

using namespace tilec;
using namespace tilec::python;

/// Owns a reference, which is not given up at exit. The GIL is its lock.
static nb::handle current;

void python::observeLaunches(nb::handle observer) {
  std::exchange(current, observer.is_none() ? nb::handle() : observer.inc_ref())
      .dec_ref();
}

void python::reportLaunch(nb::handle kernel, nb::handle config,
                          const Origin &origin, runtime::Arguments arguments) {
  if (current)
    Helper{nb::borrow(current)}(kernel, config ? config : nb::handle(Py_None),
                                Origin(origin), runtime::getShapes(arguments));
}
