#ifndef TILEC_LAYOUT_PRODUCTLAYOUT_H
#define TILEC_LAYOUT_PRODUCTLAYOUT_H

#include "tilec/Layout/RegisterLayout.h"

namespace tilec {

/// An m x k tile times a k x n tile.
struct ProductShape {
  int64_t m = 1;
  int64_t n = 1;
  int64_t k = 1;
};

/// Where one instruction of a warp has its operands and its accumulator. The
/// default is a scalar multiply-add, which involves no other lane.
struct Fragments {
  ProductShape shape;
  RegisterLayout lhs;
  RegisterLayout rhs;
  RegisterLayout acc;
};

/// A product as a grid of instructions. The accumulator's layout decides which
/// of them each warp runs, and the operands' layouts follow from it.
class ProductLayout {
public:
  /// Where `shape` has fewer rows or columns than the instruction, they are
  /// repeated to fill it, and lanes hold copies.
  ProductLayout(ProductShape shape, const Fragments &instruction);

  /// Gives each warp a near-square part, which loads the fewest operands; or
  /// whole rows, so that rows reduce within a warp and the result can be the
  /// left operand of another product as it is.
  RegisterLayout chooseAccumulator(BlockShape block, bool wantsWholeRows) const;

  /// The operands for the first `depth` of k.
  RegisterLayout getLhs(const RegisterLayout &acc, int64_t depth) const;
  RegisterLayout getRhs(const RegisterLayout &acc, int64_t depth) const;

  /// The instruction's layouts, with indices in the whole tiles.
  const Fragments &getFragments() const { return fragments; }

  /// The same, with a zero column for each register that holds a repeat.
  const Fragments &getPaddedFragments() const { return padded; }

  /// From an accumulator's index to that of its row's first left operand, and
  /// of its column's first right operand.
  const LinearMap &getRows() const { return rows; }
  const LinearMap &getColumns() const { return columns; }

private:
  RegisterLayout getOperand(const RegisterLayout &fragment,
                            const RegisterLayout &acc,
                            const LinearMap &projection, Index depthBits) const;

  ProductShape shape;
  Fragments fragments;
  Fragments padded;
  LinearMap rows;
  LinearMap columns;
};

} // namespace tilec

#endif // TILEC_LAYOUT_PRODUCTLAYOUT_H
