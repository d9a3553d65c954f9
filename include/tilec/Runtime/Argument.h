#ifndef TILEC_RUNTIME_ARGUMENT_H
#define TILEC_RUNTIME_ARGUMENT_H

#include "tilec/Artifact/Signature.h"

#include <array>
#include <span>

namespace tilec::runtime {

/// A view of memory that the caller owns, on the host or on a GPU.
struct ArrayArgument {
  static constexpr unsigned maxRank = 16;

  /// The element whose indices are all zero.
  void *data = nullptr;
  DType dtype = DType::Float32;
  /// How the kernel takes the extents and strides: Int32 or Int64.
  DType indexType = DType::Int32;
  bool readOnly = false;
  unsigned rank = 0;
  std::array<int64_t, maxRank> shape;
  /// In elements; may be zero or negative.
  std::array<int64_t, maxRank> strides;

  bool empty() const;
};

struct ScalarArgument {
  DType dtype;
  /// The value as it lies in memory, in the low bytes.
  uint64_t bits;
};

/// What a launch gives for one parameter of a kernel.
using Argument =
    std::variant<ArrayArgument, ScalarArgument, ConstantConstraint>;
using Arguments = std::span<const Argument>;

/// cuTile's argument layout, with each value in the low bytes of its own slot:
/// a scalar's value; an array's address, extents and strides; no constants.
std::vector<uint64_t> packArguments(Arguments arguments);

/// Fails if no kernel can take `array`: an extent is negative, or its address
/// is null or not a multiple of the element's size.
Result<> checkArray(const ArrayArgument &array);

/// Whether every extent and stride of `array` fits its index type.
bool fitsIndexType(const ArrayArgument &array);

/// False only if no two indices name one element.
bool mayOverlapItself(const ArrayArgument &array);

/// False only if the arrays share no byte. Arrays that interleave, such as two
/// ranges of columns of one matrix, are found to be disjoint.
bool mayOverlap(const ArrayArgument &lhs, const ArrayArgument &rhs);

} // namespace tilec::runtime

#endif // TILEC_RUNTIME_ARGUMENT_H
