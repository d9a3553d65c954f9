#ifndef TILEC_LAYOUT_TENSORLAYOUT_H
#define TILEC_LAYOUT_TENSORLAYOUT_H

#include "tilec/Layout/RegisterLayout.h"

#include <optional>

namespace tilec {

/// Blackwell's tensor memory has 128 lanes of so many bytes. Each warp of a
/// group of four reaches a quarter of the lanes, one for each of its threads.
constexpr unsigned tensorLaneBytes = 2048;

/// Where a tile lies in tensor memory, and which threads can move it.
struct TensorLayout {
  /// From an index to an offset along its lane, in elements.
  LinearMap offsets;
  RegisterLayout threads;

  /// An accumulator or a left operand: a lane holds a row. With 64 rows, only
  /// half of each quarter is used, and two threads share a row. Nothing if a
  /// thread would have less than a word.
  static std::optional<TensorLayout> ofRows(int64_t rows, int64_t columns,
                                            unsigned elementBytes,
                                            BlockShape block);

  /// The scales of `lines` rows or columns, `count` bytes for each. Every
  /// quarter has all of them: a word holds four of one line, and a column 32
  /// lines. One instruction's lines follow each other.
  static TensorLayout ofScales(int64_t lines, int64_t count, bool isLeft,
                               BlockShape block);
};

} // namespace tilec

#endif // TILEC_LAYOUT_TENSORLAYOUT_H
