// What passes ask about the layouts in the IR.

#include "tilec/Dialect/Tile/Affine.h"
#include "tilec/Dialect/TileGPU/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace tilec;

constexpr StringLiteral targetName = "tilegpu.target";

tilegpu::TargetAttr tilegpu::getTarget(Operation *op) {
  while (op && !isa<tile::KernelOp>(op))
    op = op->getParentOp();
  return op ? op->getAttrOfType<TargetAttr>(targetName) : nullptr;
}

LogicalResult tilegpu::requireTarget(tile::KernelOp kernel) {
  if (!getTarget(kernel))
    return kernel.emitOpError("has no target; run tilegpu-attach-target first");
  return success();
}

void tilegpu::setTarget(tile::KernelOp kernel, TargetAttr target) {
  kernel->setAttr(targetName, target);
}

std::pair<Operation *, Operation *> tilegpu::findSpan(ArrayRef<Operation *> ops,
                                                      Block *block) {
  Operation *first = nullptr, *last = nullptr;
  for (Operation *op : ops) {
    op = block->findAncestorOpInBlock(*op);
    if (op && (!first || op->isBeforeInBlock(first)))
      first = op;
    if (op && (!last || last->isBeforeInBlock(op)))
      last = op;
  }
  return {first, last};
}

RegisterLayout tilegpu::getLayout(Value tile) {
  return cast<LayoutAttr>(cast<RankedTensorType>(tile.getType()).getEncoding())
      .getValue();
}

RankedTensorType tilegpu::withLayout(Type tile, const RegisterLayout &layout) {
  return cast<RankedTensorType>(tile).cloneWithEncoding(
      LayoutAttr::get(tile.getContext(), layout));
}

RankedTensorType tilegpu::getTileType(Value tile) {
  if (auto shared = dyn_cast<SharedType>(tile.getType()))
    return shared.getTile();
  return cast<RankedTensorType>(tile.getType()).dropEncoding();
}

LinearMap tilegpu::getSourceMap(Operation *view) {
  RankedTensorType source = getTileType(view->getOperand(0));
  RankedTensorType result = getTileType(view->getResult(0));
  Index all = source.getNumElements() - 1;
  if (auto slice = dyn_cast<SliceOp>(view)) {
    unsigned axis = slice.getAxis();
    return LinearMap::ofBits((all & ~getAxisBits(source.getShape(), axis)) |
                             getAxisBits(result.getShape(), axis));
  }
  return tile::getViewMap(view);
}

bool tilegpu::renamesRegisters(Operation *op) {
  auto convert = dyn_cast<ConvertOp>(op);
  return convert ? !convert.crossesThreads()
                 : isa<tile::ReshapeOp, tile::PermuteOp, SliceOp>(op);
}

Value tilegpu::skipRenamings(Value tile) {
  while (tile.getDefiningOp() && renamesRegisters(tile.getDefiningOp()))
    tile = tile.getDefiningOp()->getOperand(0);
  return tile;
}

Value tilegpu::findRegisterOrigin(Value tile) {
  for (tile = skipRenamings(tile); tile.getDefiningOp<tile::BroadcastOp>();)
    tile = skipRenamings(tile.getDefiningOp()->getOperand(0));
  return tile;
}

bool tilegpu::staysInThread(Operation *op) {
  return op->hasTrait<OpTrait::Elementwise>() || renamesRegisters(op) ||
         isa<arith::ConstantOp, tile::SplatOp, tile::BroadcastOp, tile::IotaOp,
             AllocOp, StageOp>(op);
}

tilegpu::AllocOp tilegpu::getAllocation(Value shared) {
  if (auto stage = shared.getDefiningOp<StageOp>())
    shared = stage.getBuffer();
  return shared.getDefiningOp<AllocOp>();
}

SmallVector<Operation *> tilegpu::getAccessors(AllocOp alloc) {
  SmallVector<Operation *> accessors;
  for (Operation *user : alloc->getUsers())
    if (isa<StageOp>(user))
      llvm::append_range(accessors, user->getUsers());
    else
      accessors.push_back(user);
  return accessors;
}

ProductLayout tilegpu::getProductLayout(ProductShape shape,
                                        InstructionAttr instruction) {
  if (!instruction)
    return {shape, {}};
  return {shape,
          {{instruction.getM(), instruction.getN(), instruction.getK()},
           instruction.getLhs().getValue(),
           instruction.getRhs().getValue(),
           instruction.getAcc().getValue()}};
}

ProductLayout tilegpu::getScalesLayout(ProductShape shape, int64_t count,
                                       InstructionAttr instruction) {
  ScalesAttr scales = instruction.getScales();
  return {{shape.m, shape.n, count},
          {{instruction.getM(), instruction.getN(), scales.getCount()},
           scales.getLhs().getValue(),
           scales.getRhs().getValue(),
           instruction.getAcc().getValue()}};
}

int64_t tilegpu::getStepDepth(ProductShape shape, InstructionAttr instruction) {
  // Four, so that a row-major left operand is read in vectors.
  return instruction ? instruction.getK() : std::min<int64_t>(shape.k, 4);
}

RegisterLayout tilegpu::getStepLayout(MmaOp product, bool isLeft) {
  ProductLayout layout =
      getProductLayout(product.getShape(), product.getInstructionAttr());
  int64_t step = getStepDepth(product.getShape(), product.getInstructionAttr());
  return isLeft ? layout.getLhs(getLayout(product), step)
                : layout.getRhs(getLayout(product), step);
}

int64_t tilegpu::getInstructionWidth(InstructionAttr instruction,
                                     const RegisterLayout &acc,
                                     int64_t columns) {
  constexpr int64_t narrowest = 8, widest = 256;
  int64_t width = narrowest;
  while (width < std::min(columns, widest) &&
         (instruction.getInTensorMemory() || acc.registers.contains(width)))
    width *= 2;
  return width;
}

std::optional<Panels> tilegpu::findPanels(SharedType type) {
  return Panels::find(type.getTile().getShape(), type.getOffsets(),
                      tile::getElementBytes(type.getTile()));
}

std::optional<Box> tilegpu::findBox(tile::ArrayType array, SharedType target,
                                    unsigned sharedBy) {
  constexpr unsigned maxRank = 5, alignment = 16;
  // Past this many instructions for a tile, threads copy faster.
  constexpr unsigned maxBoxes = 16;
  std::optional<Panels> panels = findPanels(target);
  if (!panels || array.getRank() > maxRank || array.getAlign() < alignment)
    return std::nullopt;
  int64_t step = alignment / tile::getElementBytes(array.getElementType());
  for (auto [axis, stride] : llvm::enumerate(array.getStrides()))
    if (axis == panels->axis ? !stride.is(1)
                             : !stride.isMultipleOf(step) || stride.value < 0)
      return std::nullopt;
  std::optional<Box> box = Box::find(target.getTile().getShape(), *panels,
                                     1U << std::popcount(sharedBy));
  return box && box->origins.getNumInputs() <= maxBoxes ? box : std::nullopt;
}

tilegpu::SharedType tilegpu::getMBarrierType(MLIRContext *context) {
  return SharedType::get(
      context, RankedTensorType::get({2}, IntegerType::get(context, 64)),
      LinearMap::ofBits(1));
}
