#ifndef TILEC_LIB_CONVERSION_TILETOTILEGPU_LAYOUTPLAN_H
#define TILEC_LIB_CONVERSION_TILETOTILEGPU_LAYOUTPLAN_H

#include "Coalescing.h"
#include "Instructions.h"

#include "llvm/ADT/EquivalenceClasses.h"

#include <deque>

namespace tilec::tilegpu {

/// The layout in which an elementwise operation or a view needs its operands.
RegisterLayout getOperandLayout(mlir::Operation *op,
                                const RegisterLayout &result);

/// The layout that a reshape, permute, extraction or reduction gives to its
/// results.
RegisterLayout getResultLayout(mlir::Operation *op,
                               const RegisterLayout &source);

/// The layout that suits each tile of a kernel. Changes nothing in the IR.
class LayoutPlan {
public:
  LayoutPlan(tile::KernelOp kernel, BlockShape block);

  /// Whether `tile` is better computed again than converted: it is a view, or
  /// is made from no full-sized data.
  bool isRebuilt(mlir::Value tile) const { return rebuilt.contains(tile); }

  RegisterLayout getHome(mlir::Value tile) const {
    return homes.at(groups.getLeaderValue(tile));
  }
  const Coalescing &getAccess(mlir::Operation *op) const {
    return accesses.at(op);
  }
  const ProductPlan &getProduct(mlir::Operation *op) const {
    return products.at(op);
  }

private:
  struct Recipe {
    /// Bounds the recursion that rebuilds it.
    unsigned depth;
    /// Whether it derives from scalars, counting and broadcasts alone.
    bool isLight;
  };

  std::pair<mlir::Value, RegisterLayout>
  findTransposingLayout(tile::MmaOp product, unsigned operand) const;
  std::pair<mlir::Value, RegisterLayout>
  findUnpackedLayout(mlir::Operation *load) const;
  void classify(mlir::Operation *op);
  void join(mlir::Operation *op);
  void anchor(mlir::Value tile, const RegisterLayout &layout);
  void spread(mlir::Value tile, const RegisterLayout &layout);
  void suggest(mlir::ValueRange values, const RegisterLayout &layout);

  llvm::DenseMap<mlir::Value, Recipe> rebuilt;
  llvm::DenseMap<mlir::Operation *, Coalescing> accesses;
  llvm::DenseMap<mlir::Operation *, ProductPlan> products;

  /// Tiles that meet elementwise or in control flow share a layout.
  llvm::EquivalenceClasses<mlir::Value> groups;
  llvm::DenseMap<mlir::Value, RegisterLayout> homes;
  std::deque<std::pair<mlir::Value, RegisterLayout>> suggestions;
};

} // namespace tilec::tilegpu

#endif // TILEC_LIB_CONVERSION_TILETOTILEGPU_LAYOUTPLAN_H
