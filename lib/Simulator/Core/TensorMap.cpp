#include "Core/TensorMap.h"

#include "llvm/Support/FormatVariadic.h"

namespace tilec::sim {

template <typename... Values>
static Error invalid(const char *format, Values... values) {
  return {ErrorKind::Simulation,
          "invalid tensor map: " + llvm::formatv(format, values...).str()};
}

Result<> TensorMap::check() const {
  unsigned lowestRank = interleaveBytes ? 3 : 1;
  if (rank < lowestRank || rank > maxRank)
    return invalid("the rank must be {0} to {1}", lowestRank, maxRank);
  if (!std::has_single_bit(elementBytes) || elementBytes > 8)
    return invalid("an element must have 1, 2, 4 or 8 bytes");
  if (!std::has_single_bit(swizzleBytes) || swizzleBytes < chunkBytes)
    return invalid("the swizzle must be none, or of 32, 64 or 128 bytes");
  unsigned unit = std::max<unsigned>(interleaveBytes, chunkBytes);
  if (address % unit)
    return invalid("the address {0:x} is not a multiple of {1}", address, unit);

  for (unsigned axis = 0; axis < rank; ++axis) {
    if (extents[axis] == 0 || extents[axis] > uint64_t{1} << 32)
      return invalid("the extent {0} is not between 1 and 2^32", extents[axis]);
    if (axis && (strides[axis - 1] % unit || strides[axis - 1] >> 40))
      return invalid("the stride of {0} bytes is not a multiple of {1} that is "
                     "less than 2^40",
                     strides[axis - 1], unit);
    if (box[axis] == 0 || box[axis] > 256)
      return invalid("the box's extent {0} is not between 1 and 256",
                     box[axis]);
    if (steps[axis] == 0 || steps[axis] > 8)
      return invalid("an element stride must be 1 to 8");
  }

  unsigned rowBytes = box[0] * elementBytes;
  if (interleaveBytes == 32 && swizzleBytes != 32)
    return invalid("an interleave of 32 bytes needs the swizzle of 32 bytes");
  if (!interleaveBytes && rowBytes % chunkBytes)
    return invalid("a row of the box has {0} bytes, not a multiple of 16",
                   rowBytes);
  if (!interleaveBytes && swizzleBytes > chunkBytes && rowBytes > swizzleBytes)
    return invalid(
        "a row of the box has {0} bytes, more than the swizzle's {1}", rowBytes,
        unsigned{swizzleBytes});
  return {};
}

} // namespace tilec::sim
