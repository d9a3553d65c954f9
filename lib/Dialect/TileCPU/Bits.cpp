#include "tilec/Dialect/TileCPU/Bits.h"

using namespace mlir;

namespace tilec::tilecpu {

BitRanges getAxisBits(Value tile) {
  BitRanges axes;
  unsigned end = getAllBits(tile).count;
  for (int64_t extent : getShape(tile)) {
    end -= llvm::Log2_64(extent);
    axes.push_back({end, llvm::Log2_64(extent)});
  }
  return axes;
}

BitRange getAllBits(Value tile) {
  return {0, llvm::Log2_64(ShapedType::getNumElements(getShape(tile)))};
}

BitRange getInnermostBits(Value tile) {
  for (BitRange axis : getAxisBits(tile))
    if (axis.contains(0))
      return axis;
  return {};
}

BitRange getUnitStrideBits(Value tile, Value array) {
  ArrayRef<tile::Quantity> strides =
      cast<tile::ArrayType>(array.getType()).getStrides();
  BitRange found;
  for (auto [bits, stride] : llvm::zip_equal(getAxisBits(tile), strides))
    if (stride.is(1) && bits.count != 0)
      found = bits;
  return found;
}

BitRanges subtract(ArrayRef<BitRange> ranges, BitRange removed) {
  BitRanges rest;
  for (BitRange range : ranges) {
    unsigned high = std::clamp(removed.end(), range.first, range.end());
    unsigned low = std::clamp(removed.first, range.first, range.end());
    if (high < range.end())
      rest.push_back({high, range.end() - high});
    if (low > range.first)
      rest.push_back({range.first, low - range.first});
  }
  return rest;
}

BitMap getIdentityMap(Value tile) {
  return llvm::to_vector_of<int8_t, 24>(llvm::seq(getAllBits(tile).count));
}

BitRange getMemberBits(GroupOp op) {
  return getAxisBits(op.getSource())[op.getAxis()].low(
      llvm::Log2_32(op.getSize()));
}

bool movesElements(Operation *op) {
  return isa<tile::PermuteOp, tile::BroadcastOp, tile::ExtractOp, InterleaveOp,
             GroupOp, LookupOp>(op);
}

BitMap getResultBits(Operation *op, Value source) {
  BitMap map = getIdentityMap(source);
  if (!movesElements(op))
    return map;
  if (auto group = dyn_cast<GroupOp>(op)) {
    BitRange members = getMemberBits(group);
    map.pop_back_n(members.count);
    map.insert(map.begin() + members.first, members.count, -1);
    return map;
  }
  auto permute = dyn_cast<tile::PermuteOp>(op);
  BitRanges from = getAxisBits(source);
  for (auto [axis, to] : llvm::enumerate(getAxisBits(op->getResult(0)))) {
    BitRange bits = from[permute ? permute.getAxes()[axis] : axis];
    for (unsigned i : llvm::seq(bits.count))
      map[bits.first + i] = int8_t(i < to.count ? to.first + i : -1);
  }
  if (auto lookup = dyn_cast<LookupOp>(op);
      lookup && source != lookup.getCodes())
    std::fill_n(map.begin(), LookupOp::codeBits, -1);
  return map;
}

std::optional<AxisMatch> matchAxis(BitRange source, const BitMap &map,
                                   Value result) {
  for (auto [axis, bits] : llvm::enumerate(getAxisBits(result))) {
    unsigned common = 0;
    while (common < std::min(source.count, bits.count) &&
           map[source.end() - 1 - common] == int(bits.end() - 1 - common))
      ++common;
    if (common != 0)
      return AxisMatch{unsigned(axis), source.count - common,
                       bits.count - common};
  }
  return std::nullopt;
}

} // namespace tilec::tilecpu
