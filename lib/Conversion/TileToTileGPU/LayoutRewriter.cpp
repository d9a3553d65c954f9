#include "LayoutRewriter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

/// Of the number of registers in which a thread may collect other warps' data.
constexpr unsigned maxGatheredBits = 6;

void LayoutRewriter::run() {
  SmallVector<Operation *> kept, rebuilt;
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    bool isRebuilt =
        op->getNumResults() == 1 && plan.isRebuilt(op->getResult(0));
    (isRebuilt ? rebuilt : kept).push_back(op);
  });
  for (Operation *op : kept)
    rewrite(op);

  for (auto [product, replacement] : replaced) {
    product.replaceAllUsesWith(replacement);
    rebuilt.push_back(product);
  }
  for (Operation *op : rebuilt)
    op->dropAllReferences();
  for (Operation *op : rebuilt)
    op->erase();
}

Value LayoutRewriter::get(Value tile, const RegisterLayout &layout) {
  Type type = withLayout(tile.getType(), layout);
  if (type == tile.getType())
    return tile;
  if (Value known = made.lookup({tile, type}))
    return known;

  OpBuilder builder(kernel.getContext());
  builder.setInsertionPointAfterValue(tile);
  if (!plan.isRebuilt(tile))
    return made[{tile, type}] =
               ConvertOp::create(builder, tile.getLoc(), type, tile, Value());

  // Before the original, so that it follows all that its operands turn into.
  builder.setInsertionPoint(tile.getDefiningOp());
  Operation *copy = builder.clone(*tile.getDefiningOp());
  setOperands(copy, getOperandLayout(copy, layout));
  copy->getResult(0).setType(type);
  if (auto constant = dyn_cast<arith::ConstantOp>(copy))
    constant.setValueAttr(cast<DenseElementsAttr>(constant.getValue())
                              .reshape(cast<ShapedType>(type)));
  return made[{tile, type}] = copy->getResult(0);
}

void LayoutRewriter::setOperands(Operation *op, const RegisterLayout &layout) {
  for (OpOperand &operand : op->getOpOperands())
    if (isTile(operand.get()))
      operand.set(get(operand.get(), layout));
}

void LayoutRewriter::setResults(ValueRange values,
                                const RegisterLayout &layout) {
  for (Value value : values)
    value.setType(withLayout(value.getType(), layout));
}

RegisterLayout LayoutRewriter::getNaturalLayout(Value tile) const {
  if (!plan.isRebuilt(tile))
    return getLayout(tile);
  Operation *op = tile.getDefiningOp();
  if (isa<tile::ReshapeOp, tile::PermuteOp>(op))
    return getResultLayout(op, getNaturalLayout(op->getOperand(0)));
  return plan.getHome(tile);
}

/// `layout`, changed so that no two warps share the axis that `op` chooses
/// along.
static RegisterLayout keepWithinWarps(tile::ExtractOp op,
                                      RegisterLayout layout) {
  Index axis = getAxisBits(op.getSource().getType().getShape(), op.getAxis());
  LinearMap moved = layout.warps.without(~axis);
  if (moved.size() == 0)
    return layout;
  if (layout.registers.size() + moved.size() > maxGatheredBits)
    return moveToRegisters(layout, axis);
  // Every warp takes a copy, so the result lines up with the source.
  layout.registers = layout.registers + moved;
  for (Index &column : layout.warps.columns)
    column &= ~axis;
  return layout;
}

void LayoutRewriter::rewrite(Operation *op) {
  if (auto product = dyn_cast<tile::MmaOp>(op))
    return rewriteProduct(product);

  if (auto moves = dyn_cast<tile::AccessOpInterface>(op)) {
    Value tile = moves.getMovedTile();
    const Coalescing &access = plan.getAccess(op);
    bool onlyWrites = op->use_empty() && tile::getWrittenArray(op);
    RegisterLayout layout = access.chooseLayout(
        onlyWrites ? getNaturalLayout(op->getOperand(0)) : plan.getHome(tile));
    setOperands(op, layout);
    setResults(op->getResults(), layout);
    return access.annotate(moves);
  }

  if (isa<tile::ReduceOp, tile::ExtractOp, tile::ItemOp>(op)) {
    RegisterLayout layout = getNaturalLayout(op->getOperand(0));
    if (auto extract = dyn_cast<tile::ExtractOp>(op))
      layout = keepWithinWarps(extract, layout);
    setOperands(op, layout);
    if (!isa<tile::ItemOp>(op))
      setResults(op->getResults(), getResultLayout(op, layout));
    return;
  }

  // What is left runs where its results are at home.
  auto settle = [&](ValueRange values) {
    for (Value tile : llvm::make_filter_range(values, isTile))
      setResults(tile, plan.getHome(tile));
  };
  settle(op->getResults());
  for (Region &region : op->getRegions())
    settle(region.getArguments());
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isTile(operand.get()))
      continue;
    SmallVector<Value, 2> successors = getSuccessors(operand);
    operand.set(get(operand.get(),
                    successors.empty()
                        ? getOperandLayout(op, getLayout(op->getResult(0)))
                        : getLayout(successors[0])));
  }
}
