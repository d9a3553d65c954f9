#ifndef TILEC_PYTHON_BUNDLES_H
#define TILEC_PYTHON_BUNDLES_H

#include "Placement.h"

#include "tilec/Runtime/LoadedBundle.h"

namespace tilec::python {

struct OpenBundle;

/// The variants of one kernel in a bundle, which `ct.launch` takes.
class BundledKernel {
public:
  /// The bundle must have a kernel called `name`.
  BundledKernel(std::shared_ptr<OpenBundle> owner, std::string name);

  const std::vector<const Variant *> &getVariants() const { return variants; }

  /// As for the kernel that was recorded: if that was tuned, `objects` leave
  /// out the tuned constants, and `grid` may be a function of the
  /// configuration.
  void launch(nb::handle stream, nb::handle grid, nb::handle objects);

private:
  /// One way to read a launch's arguments.
  struct Form {
    Signature signature;
    /// For each parameter.
    std::vector<bool> isTuned;
    /// Of those that are not.
    ParameterList passed;
  };
  struct Call;

  /// Raises if `objects` do not suit `form`, or no variant takes them.
  std::unique_ptr<Call> prepare(const Form &form, nb::handle stream,
                                nb::handle objects);

  std::shared_ptr<OpenBundle> owner;
  std::string name;
  std::vector<const Variant *> variants;
  std::vector<Form> forms;
};

/// Adds the native parts of bundle.py.
void bindBundles(nb::module_ &module);

} // namespace tilec::python

#endif // TILEC_PYTHON_BUNDLES_H
