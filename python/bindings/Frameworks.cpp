#include "Frameworks.h"

#include "Bytes.h"
#include "Kernel.h"

#include "tilec/Runtime/XLA.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

using namespace tilec;
using namespace tilec::python;

/// `buffers` has an index for each array among `objects`.
static nb::bytes writeXLACall(const CompiledKernel &kernel,
                              const runtime::Grid &grid, nb::handle objects,
                              const std::vector<uint64_t> &buffers) {
  LaunchArguments arguments(kernel.getExpectedParameters(), objects);
  runtime::XLACall call{kernel.getCompilation().artifact, grid};
  size_t arrays = 0;
  for (const runtime::Argument &argument : arguments.values) {
    if (const auto *scalar = std::get_if<runtime::ScalarArgument>(&argument))
      call.words.push_back(scalar->bits);
    if (std::holds_alternative<runtime::ArrayArgument>(argument))
      call.words.push_back(buffers.at(arrays++));
  }
  return toBytes(call.serialize());
}

void python::bindFrameworks(nb::module_ &module) {
  module.def("read_grid", readGrid, nb::arg().none());
  module.def("get_cuda_target", [](int ordinal) {
    return unwrap(runtime::getCUDADevice(ordinal))->getTarget();
  });
  module.def("get_portable_cpu_target", [] {
    std::vector<std::string> targets =
        runtime::getCPUDevice().getRunnableTargets();
    return targets.empty() ? "cpu" : targets.front();
  });
  module.def("write_xla_call", writeXLACall);
  module.def("get_xla_handler", [](bool isCUDA) {
    return nb::capsule(reinterpret_cast<void *>(
        isCUDA ? runtime::handleXLACallOnCUDA : runtime::handleXLACallOnCPU));
  });
}
