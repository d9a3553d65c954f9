#ifndef TILEC_PYTHON_TIMING_H
#define TILEC_PYTHON_TIMING_H

#include <nanobind/nanobind.h>

namespace tilec::python {

/// Adds `Clock`, for testing.py.
void bindTiming(nanobind::module_ &module);

} // namespace tilec::python

#endif // TILEC_PYTHON_TIMING_H
