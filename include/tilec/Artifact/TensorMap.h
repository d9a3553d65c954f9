#ifndef TILEC_ARTIFACT_TENSORMAP_H
#define TILEC_ARTIFACT_TENSORMAP_H

#include <cstdint>
#include <vector>

namespace tilec {

/// How a kernel has the copy engine read one of its arrays. Each launch encodes
/// this with the array's address, extents and strides, as one more argument.
struct TensorMap {
  static constexpr unsigned maxRank = 5;

  struct Side {
    uint32_t axis;
    uint32_t length;

    bool operator==(const Side &) const = default;
  };

  /// The array's position among the arguments that are not constants.
  uint32_t argument = 0;
  /// What one copy moves, from the axis of unit stride on. That side is 32, 64
  /// or 128 bytes long, and is swizzled over its whole length.
  std::vector<Side> box;

  bool operator==(const TensorMap &) const = default;
};

} // namespace tilec

#endif // TILEC_ARTIFACT_TENSORMAP_H
