#include "tilec/Layout/ProductLayout.h"

#include <algorithm>

using namespace tilec;

static LinearMap zeros(int64_t extent) {
  return {std::vector<uint32_t>(std::countr_zero(uint64_t(extent)))};
}

/// The bits that count up to `extent` in multiples of `step`.
static LinearMap counting(int64_t extent, int64_t step = 1) {
  return LinearMap::ofBits((extent - 1) * step);
}

ProductLayout::ProductLayout(ProductShape shape, const Fragments &instruction)
    : shape(shape), rows(zeros(shape.n) + counting(shape.m, shape.k)),
      columns(counting(shape.n) + zeros(shape.m)) {
  auto [m, n, k] = instruction.shape;
  auto repeating = [](int64_t extent, int64_t present, int64_t step) {
    LinearMap bits = counting(present, step);
    bits.columns.resize(std::countr_zero(uint64_t(extent)));
    return bits;
  };
  padded = fragments = {instruction.shape};
  auto place = [&](RegisterLayout Fragments::*operand, const LinearMap &map) {
    padded.*operand = fragments.*operand =
                          (instruction.*operand).transform(map);
    (padded.*operand).registers = map((instruction.*operand).registers);
  };
  place(&Fragments::lhs, counting(k) + repeating(m, shape.m, shape.k));
  place(&Fragments::rhs, repeating(n, shape.n, 1) + counting(k, shape.n));
  place(&Fragments::acc,
        repeating(n, shape.n, 1) + repeating(m, shape.m, shape.n));
}

RegisterLayout ProductLayout::chooseAccumulator(BlockShape block,
                                                bool wantsWholeRows) const {
  RegisterLayout acc = fragments.acc;
  Index across = shape.n - 1, down = (shape.m - 1) * shape.n;
  if (acc.lanes.size() == 0) {
    // Scalar instructions: four columns a thread and eight threads a row read
    // the right operand a whole line at a time.
    LinearMap order = counting(shape.n).take(5) + LinearMap::ofBits(down);
    order = order + counting(shape.n).without(order.getSupport());
    unsigned spare =
        order.size() - std::min(order.size(), block.laneBits + block.warpBits);
    acc = getBlockedLayout(order, std::min(spare, 2U), {block.laneBits, 0});
    acc.registers = acc.registers.take(std::min(spare, 2U));
  }

  for (unsigned i = acc.warps.size(); i < block.warpBits; ++i) {
    Index freeRows = down & ~acc.getSupport(),
          freeColumns = across & ~acc.getSupport();
    Index own = ~acc.warps.getSupport();
    bool isTall = std::popcount(down & own) >= std::popcount(across & own);
    bool splitsRows = freeRows && (wantsWholeRows || isTall || !freeColumns);
    acc.warps.columns.push_back(
        std::bit_floor(splitsRows ? freeRows : freeColumns));
  }
  acc.registers =
      acc.registers + LinearMap::ofBits((down | across) & ~acc.getSupport());
  return acc;
}

RegisterLayout ProductLayout::getOperand(const RegisterLayout &fragment,
                                         const RegisterLayout &acc,
                                         const LinearMap &projection,
                                         Index depthBits) const {
  RegisterLayout operand = acc.transform(projection);
  if (fragment.lanes.size() != 0)
    operand.lanes = fragment.lanes;
  LinearMap repeats = LinearMap::ofBits(depthBits) + operand.registers;
  operand.registers =
      fragment.registers + repeats.without(fragment.getSupport());
  return operand;
}

RegisterLayout ProductLayout::getLhs(const RegisterLayout &acc,
                                     int64_t depth) const {
  return getOperand(fragments.lhs, acc, rows, depth - 1);
}

RegisterLayout ProductLayout::getRhs(const RegisterLayout &acc,
                                     int64_t depth) const {
  return getOperand(fragments.rhs, acc, columns, (depth - 1) * shape.n);
}
