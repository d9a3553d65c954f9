#ifndef TILEC_LIB_CONVERSION_TILETOTILEGPU_LAYOUTREWRITER_H
#define TILEC_LIB_CONVERSION_TILETOTILEGPU_LAYOUTREWRITER_H

#include "LayoutPlan.h"

namespace tilec::tilegpu {

/// Carries out a LayoutPlan, in program order.
class LayoutRewriter {
public:
  LayoutRewriter(tile::KernelOp kernel, const LayoutPlan &plan)
      : kernel(kernel), target(getTarget(kernel)), plan(plan) {}

  void run();

private:
  void rewrite(mlir::Operation *op);

  /// `tile` in `layout`, made where `tile` is made and only once.
  mlir::Value get(mlir::Value tile, const RegisterLayout &layout);
  void setOperands(mlir::Operation *op, const RegisterLayout &layout);
  void setResults(mlir::ValueRange values, const RegisterLayout &layout);

  /// The layout in which `tile` can be had with no conversion.
  RegisterLayout getNaturalLayout(mlir::Value tile) const;

  // In Products.cpp.
  struct Operand;
  void rewriteProduct(tile::MmaOp product);
  mlir::Value placeEarly(const Operand &operand, tile::MmaOp product);
  mlir::Value share(mlir::OpBuilder &builder, mlir::Value tile,
                    const Operand &operand);

  tile::KernelOp kernel;
  TargetAttr target;
  const LayoutPlan &plan;
  llvm::DenseMap<std::pair<mlir::Value, mlir::Type>, mlir::Value> made;
  /// Products stay until the end, since the plan knows tiles by their values.
  llvm::SmallVector<std::pair<tile::MmaOp, mlir::Value>> replaced;
  /// What put the operands of this product, and of the last, in shared memory.
  llvm::SmallVector<WriteOp, 2> writes, lastWrites;
  /// Shared memory that holds operands across whole loops.
  uint64_t residentBytes = 0;
  /// The most that the other operands of a product have taken so far.
  uint64_t passingBytes = 0;
};

} // namespace tilec::tilegpu

#endif // TILEC_LIB_CONVERSION_TILETOTILEGPU_LAYOUTREWRITER_H
