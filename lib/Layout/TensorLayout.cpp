#include "tilec/Layout/TensorLayout.h"

#include <bit>

using namespace tilec;

/// The offsets of a tile of `elements` whose bits follow each other in `order`.
static LinearMap getOffsets(const LinearMap &order, int64_t elements) {
  LinearMap offsets = LinearMap::ofBits(elements - 1);
  for (Index &column : offsets.columns)
    column = order.invert(column);
  return offsets;
}

std::optional<TensorLayout> TensorLayout::ofRows(int64_t rows, int64_t columns,
                                                 unsigned elementBytes,
                                                 BlockShape block) {
  LinearMap down = LinearMap::ofBits((rows - 1) * columns),
            across = LinearMap::ofBits(columns - 1);
  LinearMap inLanes = down.take(7), below = down.without(inLanes.getSupport());
  LinearMap offsets = getOffsets(across + below, rows * columns);

  // Further warps take further rows, so that they need not share a reduction.
  auto deal = [&](LinearMap &to) {
    LinearMap &from = below.size() ? below : across;
    if (from.getNumInputs() * elementBytes <= 4 && !below.size())
      return false;
    to.columns.push_back(from.columns.back());
    from.columns.pop_back();
    return true;
  };
  LinearMap lanes = inLanes.take(inLanes.size() - 2),
            warps = inLanes.without(lanes.getSupport());
  while (lanes.size() < block.laneBits)
    if (!deal(lanes))
      return std::nullopt;
  while (warps.size() < block.warpBits)
    if (!deal(warps))
      return std::nullopt;
  return TensorLayout{offsets, {across + below, lanes, warps}};
}

TensorLayout TensorLayout::ofScales(int64_t lines, int64_t count, bool isLeft,
                                    BlockShape block) {
  LinearMap ofLines = LinearMap::ofBits((lines - 1) * (isLeft ? count : 1)),
            ofBlocks = LinearMap::ofBits((count - 1) * (isLeft ? 1 : lines));
  LinearMap lanes = ofLines.take(block.laneBits);
  LinearMap order = ofBlocks.take(2) + ofLines.without(lanes.getSupport());
  order = order + ofBlocks.without(order.getSupport());
  return {getOffsets(order, lines * count),
          {order, lanes, {std::vector<uint32_t>(block.warpBits)}}};
}
