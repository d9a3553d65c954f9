#ifndef TILEC_PYTHON_TUNING_H
#define TILEC_PYTHON_TUNING_H

#include "Kernel.h"

namespace tilec::python {

/// The native base of an autotuned kernel: a table from the class of a launch's
/// arguments and shapes to the winner's code. tune/_autotune.py fills it.
class TunedDispatcher {
public:
  /// `parameters` leave out those that are tuned. These are constants, which a
  /// launch does not pass, so the winner's code takes the arguments as they
  /// come. `classify` is None, or gives the class of shapes for the arguments.
  TunedDispatcher(ParameterList parameters, nb::object classify)
      : parameters(std::move(parameters)), classify(std::move(classify)) {}

  /// `grid` may be a function of the winner's configuration.
  void launch(nb::handle self, nb::handle stream, nb::handle grid,
              nb::handle objects);

  int traverse(visitproc visit, void *arg) const;
  void clear();

private:
  ParameterList parameters;
  nb::object classify;
  LaunchTable table;
};

/// Adds `Stopwatch` and `find_or_tune`.
void bindTuning(nb::module_ &module);

} // namespace tilec::python

#endif // TILEC_PYTHON_TUNING_H
