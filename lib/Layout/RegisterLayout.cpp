#include "tilec/Layout/RegisterLayout.h"

#include <algorithm>

using namespace tilec;

bool RegisterLayout::isValid(int64_t elements) const {
  LinearMap bits = (registers + getThreads()).without(0);
  std::ranges::sort(bits.columns);
  return !registers.contains(0) && bits == LinearMap::ofBits(elements - 1);
}

RegisterLayout RegisterLayout::transform(const LinearMap &map) const {
  return {map(registers).without(0), map(lanes), map(warps)};
}

LinearMap RegisterLayout::getRunInRegisters(const LinearMap &vector) const {
  unsigned length = 0;
  while (length < vector.size() && registers.contains(vector.columns[length]))
    ++length;
  return vector.take(length);
}

bool tilec::isSameAcrossThreads(const RegisterLayout &a,
                                const RegisterLayout &b) {
  return a.lanes == b.lanes && a.warps == b.warps;
}

RegisterLayout tilec::getBlockedLayout(const LinearMap &order,
                                       unsigned vectorBits, BlockShape block) {
  LinearMap rest = order;
  auto deal = [&](unsigned count) {
    LinearMap dealt = rest.take(count);
    rest = rest.without(dealt.getSupport());
    dealt.columns.resize(count);
    return dealt;
  };
  unsigned spare =
      order.size() - std::min(order.size(), block.laneBits + block.warpBits);
  LinearMap vector = deal(std::min(vectorBits, spare));
  LinearMap lanes = deal(block.laneBits);
  LinearMap warps = deal(block.warpBits);
  return {vector + rest, lanes, warps};
}

RegisterLayout tilec::moveToRegisters(RegisterLayout layout, Index bits) {
  for (LinearMap *threads : {&layout.lanes, &layout.warps})
    for (Index &column : threads->columns) {
      if (!(column & bits))
        continue;
      LinearMap spare = layout.registers.without(bits);
      Index replacement = spare.size() ? spare.columns.back() : 0;
      layout.registers =
          layout.registers.without(replacement) + LinearMap{{column}};
      column = replacement;
    }
  return layout;
}
