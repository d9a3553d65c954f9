#ifndef TILEC_PYTHON_TENSORS_H
#define TILEC_PYTHON_TENSORS_H

#include "Errors.h"

#include "tilec/Runtime/Argument.h"

/// What DLPack does not tell of a PyTorch tensor, and what PyTorch must be told
/// of a launch. _tensors.py has the rules. Its questions would take longer than
/// the rest of a launch, so the usual answers come straight from libtorch.
namespace tilec::python {

/// How to ask about the tensors of one type.
struct TensorType {
  static TensorType of(nb::handle tensor);

  /// Where the object holds its `at::Tensor`; 0 if Python must be asked.
  size_t offset = 0;
};

/// Raises a ValueError, which goes on from the argument's name, if the memory
/// of `tensor` is not its values. `array` is what DLPack has made of it, or
/// null if that has failed or is yet to be asked.
void checkTensor(nb::handle tensor, TensorType type,
                 const runtime::ArrayArgument *array);

/// The addresses from `begin` up to `end`.
struct Reach {
  uintptr_t begin = 0;
  uintptr_t end = 0;
};

/// Of the storage of `tensor`. `array` is what DLPack has made of that.
Reach findStorage(nb::handle tensor, TensorType type,
                  const runtime::ArrayArgument &array);

/// Tells autograd that `tensor` has been changed in place.
void noteWrite(nb::handle tensor, TensorType type);

} // namespace tilec::python

#endif // TILEC_PYTHON_TENSORS_H
