#ifndef TILEC_PYTHON_ARRAYS_H
#define TILEC_PYTHON_ARRAYS_H

#include "Tensors.h"

namespace tilec::python {

/// Where an array's memory is.
struct Location {
  enum class Kind : uint8_t { Host, CUDA, HIP };

  Kind kind = Kind::Host;
  int ordinal = 0;

  std::string str() const;
  bool operator==(const Location &) const = default;
};

/// Objects that must live for as long as the arrays read from them are in use.
using KeepAlive = std::vector<nb::object>;

/// Describes `object` in `array`, without copying or synchronising, if it is a
/// NumPy array or offers DLPack, `__cuda_array_interface__` or a buffer.
/// Returns nothing if it does not. An array that tilec cannot take raises a
/// TypeError or a ValueError whose message goes on from the argument's name.
/// `tensorType` is set if `object` is PyTorch's.
std::optional<Location> readArray(nb::handle object,
                                  runtime::ArrayArgument &array,
                                  KeepAlive &keepAlive,
                                  std::optional<TensorType> &tensorType);

/// The memory that a pointer into `array` may reach: that of the storage or the
/// array that `object` is a view of. The two are what `readArray` made of it.
Reach findReach(nb::handle object, const runtime::ArrayArgument &array,
                std::optional<TensorType> tensorType);

/// Whether `object` is a scalar such as `numpy.float32(1)`.
bool isNumPyScalar(nb::handle object);

/// The dtype of a NumPy array or scalar.
DType getNumPyDType(nb::handle object);

} // namespace tilec::python

#endif // TILEC_PYTHON_ARRAYS_H
