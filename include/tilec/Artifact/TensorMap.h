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

  /// An integer argument of the kernel, or a property of an array that is one.
  struct Input {
    enum Kind : uint8_t { Scalar, Extent, Stride };

    uint16_t argument = 0;
    Kind kind = Scalar;
    uint8_t axis = 0;

    bool operator==(const Input &) const = default;
  };

  /// `factor` times some inputs.
  struct Number {
    int64_t factor = 1;
    std::vector<Input> inputs;
    /// Whether it is a signed 32-bit integer, and not one of 64.
    bool isNarrow = false;

    bool operator==(const Number &) const = default;
  };
  struct Axis {
    Number extent;
    /// In elements.
    Number stride;

    bool operator==(const Axis &) const = default;
  };

  /// The array's position among the arguments that are not constants.
  uint32_t argument = 0;
  /// What one copy moves, from the axis of unit stride on. That side is 32, 64
  /// or 128 bytes long, and is swizzled over its whole length.
  std::vector<Side> box;
  /// If there are any, the array gives only its address and its element's size.
  std::vector<Axis> axes;

  bool operator==(const TensorMap &) const = default;
};

} // namespace tilec

#endif // TILEC_ARTIFACT_TENSORMAP_H
