#include "Timing.h"

#include "GIL.h"
#include "Placement.h"

#include "tilec/Runtime/Stopwatch.h"

#include <nanobind/stl/unique_ptr.h>

using namespace tilec;
using namespace tilec::python;

namespace {
/// Times calls of Python functions on a GPU's stream.
class Clock {
public:
  explicit Clock(const Placement &placement) {
    if (placement.isRealGPU())
      watch.emplace(placement.getDevice(), placement.getQueue());
  }
  Clock(const Clock &) = delete;

  static std::unique_ptr<Clock> ofStream(nb::handle stream) {
    return std::make_unique<Clock>(Placement::ofStream(stream));
  }

  /// Calls `function` once. Null if it launches no kernel.
  static std::unique_ptr<Clock> ofLaunches(const nb::callable &function) {
    std::optional<Placement> seen =
        Placement::watch([&] { Helper{function}(); });
    return seen ? std::make_unique<Clock>(*seen) : nullptr;
  }

  bool isOnGPU() const { return watch.has_value(); }

  /// In microseconds.
  double time(const nb::callable &function) {
    if (!watch)
      raise(PyExc_ValueError, "this clock is on no GPU");
    // Nothing may unwind through the runtime, which restores the context.
    std::exception_ptr failure;
    auto call = [&]() -> Result<> {
      try {
        Helper{function}();
        return {};
      } catch (const std::exception &) {
        failure = std::current_exception();
        return Error{ErrorKind::Internal, "the function raised an exception"};
      }
    };
    Result<double> result = callWithoutGIL(
        [&] { return watch->time([&] { return callWithGIL(call); }); });
    if (failure)
      std::rethrow_exception(failure);
    return unwrap(std::move(result));
  }

  /// An exception may keep this object alive, but not its memory on the GPU.
  void close() { watch.reset(); }

private:
  std::optional<runtime::Stopwatch> watch;
};
} // namespace

void python::bindTiming(nb::module_ &module) {
  nb::class_<Clock>(module, "Clock")
      .def_static("of_stream", &Clock::ofStream)
      .def_static("of_launches", &Clock::ofLaunches)
      .def_prop_ro("is_on_gpu", &Clock::isOnGPU)
      .def("time", &Clock::time)
      .def("close", &Clock::close);
}
