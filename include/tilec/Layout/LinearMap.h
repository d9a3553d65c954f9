#ifndef TILEC_LAYOUT_LINEARMAP_H
#define TILEC_LAYOUT_LINEARMAP_H

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

namespace tilec {

/// The position of an element in a tile, in row-major order. Extents are
/// powers of two, so each axis owns a run of its bits.
using Index = uint32_t;
using Shape = std::span<const int64_t>;

/// A linear map between bit vectors, over the field in which addition is XOR.
/// Column `i` is the image of bit `i`. With the columns {2, 4, 1},
///
///     0b101 -> 2 ^ 1 = 0b011
///
/// Every layout is made of these, as in Zhou et al., "Linear Layouts"
/// (arXiv 2505.23819).
struct LinearMap {
  std::vector<uint32_t> columns;

  /// The map whose columns are the bits of `mask`, from the lowest up.
  static LinearMap ofBits(uint32_t mask);

  unsigned size() const { return columns.size(); }
  uint32_t getNumInputs() const { return 1U << size(); }
  bool contains(uint32_t column) const;

  uint32_t operator()(uint32_t input) const;
  /// This map after `inner`.
  LinearMap operator()(const LinearMap &inner) const;
  /// The columns of this map, then those of `other`.
  LinearMap operator+(const LinearMap &other) const;
  bool operator==(const LinearMap &) const = default;

  /// The first `count` columns, or all if there are fewer.
  LinearMap take(unsigned count) const;
  /// The columns that have a bit outside `mask`.
  LinearMap without(uint32_t mask) const;

  /// The bits that any output may have.
  uint32_t getSupport() const;
  unsigned getRank() const;

  /// The input with the output `image`, ignoring bits outside the support.
  /// Every column must be zero or a bit of its own.
  uint32_t invert(uint32_t image) const;
};

/// The bits of an index that `axis` owns.
Index getAxisBits(Shape shape, unsigned axis);

/// From an index in `shape` to one in `smaller`, in which some axes are 1: how
/// a broadcast finds its source, and a reduction its result.
LinearMap getProjection(Shape shape, Shape smaller);

/// From an index in the permuted tile to one in the tile of `shape`.
LinearMap getPermutation(Shape shape, std::span<const int64_t> axes);

/// The inverse of a map that only reorders bits.
LinearMap invertPermutation(const LinearMap &permutation);

} // namespace tilec

#endif // TILEC_LAYOUT_LINEARMAP_H
