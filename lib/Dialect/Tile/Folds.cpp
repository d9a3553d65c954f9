// Folders and canonical forms of the tile dialect.

#include "tilec/Dialect/Tile/Ops.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace tilec::tile;

static OpFoldResult foldQuantity(Quantity quantity, Type type) {
  if (!quantity.isExact)
    return {};
  return IntegerAttr::get(type, quantity.value);
}

OpFoldResult ExtentOp::fold(FoldAdaptor) {
  return foldQuantity(getArray().getType().getExtents()[getAxis()], getType());
}

OpFoldResult StrideOp::fold(FoldAdaptor) {
  return foldQuantity(getArray().getType().getStrides()[getAxis()], getType());
}

OpFoldResult SplatOp::fold(FoldAdaptor adaptor) {
  if (!isa_and_present<IntegerAttr, FloatAttr>(adaptor.getSource()))
    return {};
  return DenseElementsAttr::get(getType(), adaptor.getSource());
}

OpFoldResult ItemOp::fold(FoldAdaptor adaptor) {
  if (auto constant =
          dyn_cast_if_present<SplatElementsAttr>(adaptor.getSource()))
    return constant.getSplatValue<Attribute>();
  if (auto splat = getSource().getDefiningOp<SplatOp>())
    return splat.getSource();
  if (auto reshape = getSource().getDefiningOp<ReshapeOp>()) {
    getSourceMutable().assign(reshape.getSource());
    return getResult();
  }
  return {};
}

/// Folds a view of a constant, a view that changes nothing, and two views of
/// one kind in a row.
template <typename Op>
static OpFoldResult foldView(Op op, Attribute source) {
  if (auto constant = dyn_cast_if_present<SplatElementsAttr>(source))
    return constant.resizeSplat(op.getType());
  if (op.getSource().getType() == op.getType())
    return op.getSource();
  if (auto inner = op.getSource().template getDefiningOp<Op>()) {
    op.getSourceMutable().assign(inner.getSource());
    return op.getResult();
  }
  return {};
}

OpFoldResult BroadcastOp::fold(FoldAdaptor adaptor) {
  return foldView(*this, adaptor.getSource());
}

OpFoldResult ReshapeOp::fold(FoldAdaptor adaptor) {
  return foldView(*this, adaptor.getSource());
}

OpFoldResult PermuteOp::fold(FoldAdaptor adaptor) {
  if (auto constant =
          dyn_cast_if_present<SplatElementsAttr>(adaptor.getSource()))
    return constant.resizeSplat(getType());
  if (isIdentityPermutation(getAxes()) && getSource().getType() == getType())
    return getSource();
  if (auto inner = getSource().getDefiningOp<PermuteOp>()) {
    setAxes(applyPermutation(inner.getAxes(), getAxes()));
    getSourceMutable().assign(inner.getSource());
    return getResult();
  }
  return {};
}

OpFoldResult ExtractOp::fold(FoldAdaptor adaptor) {
  if (auto constant =
          dyn_cast_if_present<SplatElementsAttr>(adaptor.getSource()))
    return constant.resizeSplat(getType());
  return getSource().getType() == getType() ? getSource() : OpFoldResult();
}

/// Any view of a splat is a splat.
static LogicalResult splatDirectly(Operation *view, PatternRewriter &rewriter) {
  auto splat = view->getOperand(0).getDefiningOp<SplatOp>();
  if (!splat)
    return failure();
  rewriter.replaceOpWithNewOp<SplatOp>(view, view->getResult(0).getType(),
                                       splat.getSource());
  return success();
}

LogicalResult BroadcastOp::canonicalize(BroadcastOp op,
                                        PatternRewriter &rewriter) {
  return splatDirectly(op, rewriter);
}

LogicalResult ReshapeOp::canonicalize(ReshapeOp op, PatternRewriter &rewriter) {
  return splatDirectly(op, rewriter);
}

LogicalResult PermuteOp::canonicalize(PermuteOp op, PatternRewriter &rewriter) {
  return splatDirectly(op, rewriter);
}

LogicalResult ExtractOp::canonicalize(ExtractOp op, PatternRewriter &rewriter) {
  return splatDirectly(op, rewriter);
}
