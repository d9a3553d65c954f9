#ifndef TILEC_LAYOUT_PANELS_H
#define TILEC_LAYOUT_PANELS_H

#include "tilec/Layout/LinearMap.h"

#include <optional>

namespace tilec {

/// The few layouts of shared memory that Hopper's tensor cores and copy engine
/// can address by themselves. A tile is cut across its fastest axis into
/// panels, which follow each other. In a 16 x 128 tile of halves:
///
///     offsets     0 ..   63 | 1024 .. 1087      each row of a panel has its
///                64 ..  127 | 1088 .. 1151      16-byte pieces swapped about,
///               ...         |  ...              in a pattern that repeats
///               960 .. 1023 | 1984 .. 2047      after eight rows
struct Panels {
  static constexpr unsigned minBytes = 32;
  static constexpr unsigned maxBytes = 128;
  static constexpr unsigned patternRows = 8;

  /// The bits of an index, from the fastest on, before any swapping.
  LinearMap order;
  /// The fastest axis, and the width of a panel along it.
  unsigned axis;
  unsigned bytes;

  /// The widest panels that have at most `width` elements along `axis`.
  static Panels along(Shape shape, unsigned axis, int64_t width,
                      unsigned elementBytes);

  /// The inverse of `getOffsets`, for a tile of any rank.
  static std::optional<Panels> find(Shape shape, const LinearMap &offsets,
                                    unsigned elementBytes);

  LinearMap getOffsets(unsigned elementBytes) const;

  bool operator==(const Panels &) const = default;
};

/// The part of a tile that the copy engine moves with one instruction.
struct Box {
  struct Side {
    unsigned axis;
    unsigned length;

    bool operator==(const Side &) const = default;
  };
  /// One for each axis, from the fastest on.
  std::vector<Side> sides;
  /// From the number of a box to its first element. Boxes follow each other.
  LinearMap origins;

  /// The largest box of which there are at least `count`, if any is a whole
  /// number of patterns.
  static std::optional<Box> find(Shape shape, const Panels &panels,
                                 unsigned count = 1);
};

} // namespace tilec

#endif // TILEC_LAYOUT_PANELS_H
