#include "tilec/Dialect/Tile/Pointers.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

#include <numeric>

using namespace mlir;
using namespace tilec;

bool tile::isThroughPointer(Value array) {
  return llvm::all_of(getRoots(array), [](Value root) {
    return cast<ArrayType>(root.getType()).getRank() == 0;
  });
}

bool tile::isThroughShortPointer(Value array) {
  return llvm::all_of(getRoots(array), [](Value root) {
    auto type = cast<ArrayType>(root.getType());
    return isKernelArgument(root) && type.getRank() == 0 &&
           type.getIndex() == 32;
  });
}

bool tile::isInSmallMemory(Value array) {
  return llvm::all_of(getRoots(array), [&](Value root) {
    return isThroughShortPointer(root) ||
           (isKernelArgument(root) &&
            getElementBytes(cast<ArrayType>(root.getType()).getElementType()) <=
                getElementBytes(
                    cast<ArrayType>(array.getType()).getElementType()) &&
            cast<KernelOp>(root.getParentBlock()->getParentOp())
                .getArgAttr(cast<BlockArgument>(root).getArgNumber(),
                            KernelOp::smallName));
  });
}

namespace {
/// Where a subarray starts: `constant` plus `terms` elements after `base`.
struct Start {
  explicit Start(Value array) : base(array) {
    for (auto part = base.getDefiningOp<tile::SubarrayOp>();
         part && part.getType().getElementType() ==
                     part.getSource().getType().getElementType();
         part = base.getDefiningOp<tile::SubarrayOp>()) {
      base = part.getSource();
      Value offset = part.getOffset();
      APInt known;
      if (auto sum = offset.getDefiningOp<arith::AddIOp>();
          sum && matchPattern(sum.getRhs(), m_ConstantInt(&known))) {
        constant += known.getZExtValue();
        offset = sum.getLhs();
      }
      if (matchPattern(offset, m_ConstantInt(&known)))
        constant += known.getZExtValue();
      else
        terms.push_back(offset);
    }
  }

  Value base;
  SmallVector<Value, 2> terms;
  uint64_t constant = 0;
};
} // namespace

bool tile::areSideBySide(StoreOp first, StoreOp second) {
  Start x(first.getArray()), y(second.getArray());
  if (x.base != y.base || x.terms != y.terms)
    return false;
  // Every row of either starts a multiple of this from its first.
  int64_t period = int64_t(1) << 40, width = 1;
  for (StoreOp store : {first, second}) {
    ArrayRef<Quantity> strides = store.getArray().getType().getStrides();
    if (!strides.back().is(1) ||
        !matchPattern(store.getIndices().back(), m_Zero()))
      return false;
    width = std::max(width, store.getValue().getType().getShape().back());
    for (Quantity stride : strides.drop_back())
      period = std::gcd(period, stride.value);
  }
  auto distance = int64_t((y.constant - x.constant) % period);
  return distance >= width && period - distance >= width;
}
