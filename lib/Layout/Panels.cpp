#include "tilec/Layout/Panels.h"

#include <algorithm>

using namespace tilec;

constexpr unsigned maxSideBits = 8;

/// The number of a 128-byte line flips that of the 16-byte piece within a row.
/// Doing so twice undoes it.
static LinearMap swapPieces(LinearMap offsets, unsigned panelBytes,
                            unsigned elementBytes) {
  for (uint32_t &offset : offsets.columns)
    offset ^= (offset * elementBytes / 128 * 16 % panelBytes) / elementBytes;
  return offsets;
}

/// The axis that `order` starts along, and how many bits it stays there.
static std::pair<unsigned, unsigned> findRun(Shape shape,
                                             const LinearMap &order) {
  unsigned axis = 0;
  while (!(getAxisBits(shape, axis) & order.columns[0]))
    ++axis;
  LinearMap along = LinearMap::ofBits(getAxisBits(shape, axis));
  return {axis, std::ranges::mismatch(along.columns, order.columns).in1 -
                    along.columns.begin()};
}

Panels Panels::along(Shape shape, unsigned axis, int64_t width,
                     unsigned elementBytes) {
  unsigned bytes = std::min<int64_t>(width * elementBytes, maxBytes);
  LinearMap whole = LinearMap::ofBits(getAxisBits(shape, axis));
  LinearMap row = whole.take(std::countr_zero(bytes / elementBytes));
  Index others = 0;
  for (unsigned other = 0; other < shape.size(); ++other)
    others |= other == axis ? 0 : getAxisBits(shape, other);
  return {row + LinearMap::ofBits(others) + whole.without(row.getSupport()),
          axis, bytes};
}

std::optional<Panels> Panels::find(Shape shape, const LinearMap &offsets,
                                   unsigned elementBytes) {
  for (unsigned bytes = minBytes; bytes <= maxBytes; bytes *= 2) {
    LinearMap plain = swapPieces(offsets, bytes, elementBytes);
    if (plain.size() == 0 ||
        !std::ranges::all_of(plain.columns, std::has_single_bit<uint32_t>))
      continue;
    LinearMap order = invertPermutation(plain);
    if (auto [axis, bits] = findRun(shape, order);
        elementBytes << bits == bytes)
      return Panels{order, axis, bytes};
  }
  return std::nullopt;
}

LinearMap Panels::getOffsets(unsigned elementBytes) const {
  return swapPieces(invertPermutation(order), bytes, elementBytes);
}

std::optional<Box> Box::find(Shape shape, const Panels &panels,
                             unsigned count) {
  Box box{{}, panels.order};
  unsigned rows = 1;
  while (box.origins.size() != 0) {
    auto [axis, bits] = findRun(shape, box.origins);
    if (bits == 0)
      break;
    unsigned spare =
        box.origins.size() -
        std::min<unsigned>(box.origins.size(), std::countr_zero(count));
    bool isLast = bits > spare;
    if (isLast && (box.sides.empty() || !spare))
      break;
    bits = std::min({bits, maxSideBits, spare});
    rows <<= box.sides.empty() ? 0 : bits;
    box.sides.push_back({axis, 1U << bits});
    box.origins = box.origins.without(box.origins.take(bits).getSupport());
  }
  for (unsigned axis = shape.size(); axis-- > 0;)
    if (std::ranges::count(box.sides, axis, &Side::axis) == 0)
      box.sides.push_back({axis, 1});
  return rows >= Panels::patternRows ? std::optional(box) : std::nullopt;
}
