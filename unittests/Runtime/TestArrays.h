#ifndef TILEC_UNITTESTS_RUNTIME_TESTARRAYS_H
#define TILEC_UNITTESTS_RUNTIME_TESTARRAYS_H

#include "tilec/Runtime/Argument.h"

#include <algorithm>

namespace tilec::runtime {

/// An array at a made-up address, unless `address` is a real one.
inline ArrayArgument makeArray(DType dtype, uintptr_t address,
                               const std::vector<int64_t> &shape,
                               const std::vector<int64_t> &strides) {
  ArrayArgument array{};
  array.data = reinterpret_cast<void *>(address);
  array.dtype = dtype;
  array.rank = shape.size();
  std::ranges::copy(shape, array.shape.begin());
  std::ranges::copy(strides, array.strides.begin());
  return array;
}

} // namespace tilec::runtime

#endif // TILEC_UNITTESTS_RUNTIME_TESTARRAYS_H
