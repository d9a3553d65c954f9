// What passes ask about the layouts in the IR.

#include "tilec/Dialect/TileGPU/Ops.h"

using namespace mlir;
using namespace tilec;

constexpr StringLiteral targetName = "tilegpu.target";
constexpr StringLiteral vectorName = "tilegpu.vector";

tilegpu::TargetAttr tilegpu::getTarget(Operation *op) {
  while (!isa<tile::KernelOp>(op))
    op = op->getParentOp();
  return op->getAttrOfType<TargetAttr>(targetName);
}

void tilegpu::setTarget(tile::KernelOp kernel, TargetAttr target) {
  kernel->setAttr(targetName, target);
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
  if (auto permute = dyn_cast<tile::PermuteOp>(view))
    return getPermutation(source.getShape(), permute.getAxes());
  if (isa<tile::BroadcastOp>(view))
    return getProjection(result.getShape(), source.getShape());
  if (auto slice = dyn_cast<SliceOp>(view)) {
    unsigned axis = slice.getAxis();
    return LinearMap::ofBits((all & ~getAxisBits(source.getShape(), axis)) |
                             getAxisBits(result.getShape(), axis));
  }
  return LinearMap::ofBits(all);
}

LinearMap tilegpu::getVector(Operation *access) {
  auto vector = access->getAttrOfType<DenseI32ArrayAttr>(vectorName);
  if (!vector)
    return {};
  return {{vector.asArrayRef().begin(), vector.asArrayRef().end()}};
}

void tilegpu::setVector(Operation *access, const LinearMap &vector) {
  access->setAttr(vectorName, DenseI32ArrayAttr::get(
                                  access->getContext(),
                                  llvm::to_vector_of<int32_t>(vector.columns)));
}

LinearMap tilegpu::getCopyVector(Operation *load, SharedType target) {
  std::vector<Index> global = getVector(load).columns;
  LinearMap shared =
      planSharedAccess({getLayout(load->getResult(0))}, target.getOffsets(),
                       tile::getElementBytes(target.getTile()))
          .row;
  return {{global.begin(), std::ranges::mismatch(global, shared.columns).in1}};
}

Value tilegpu::getMovedTile(Operation *access) {
  return access->getNumResults() ? access->getResult(0) : access->getOperand(0);
}

tilegpu::AllocOp tilegpu::getAllocation(Value shared) {
  if (auto stage = shared.getDefiningOp<StageOp>())
    shared = stage.getRing();
  return shared.getDefiningOp<AllocOp>();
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

int64_t tilegpu::getStepDepth(ProductShape shape, InstructionAttr instruction) {
  // Four, so that a row-major left operand is read in vectors.
  return instruction ? instruction.getK() : std::min<int64_t>(shape.k, 4);
}

int64_t tilegpu::getInstructionWidth(const RegisterLayout &acc,
                                     int64_t columns) {
  constexpr int64_t narrowest = 8, widest = 256;
  int64_t width = narrowest;
  while (width < std::min(columns, widest) && acc.registers.contains(width))
    width *= 2;
  return width;
}

std::optional<Panels> tilegpu::findPanels(SharedType type) {
  return Panels::find(type.getTile().getShape(), type.getOffsets(),
                      tile::getElementBytes(type.getTile()));
}

std::optional<Box> tilegpu::findBox(tile::ArrayType array, SharedType target) {
  constexpr unsigned maxRank = 5, alignment = 16;
  // Past this many instructions for a tile, threads copy faster.
  constexpr unsigned maxBoxes = 16;
  std::optional<Panels> panels = findPanels(target);
  if (!panels || array.getRank() > maxRank || array.getIndex() != 32 ||
      array.getAlign() < alignment)
    return std::nullopt;
  int64_t step = alignment / tile::getElementBytes(array.getElementType());
  for (auto [axis, stride] : llvm::enumerate(array.getStrides()))
    if (axis == panels->axis ? !stride.is(1)
                             : !stride.isMultipleOf(step) || stride.value < 0)
      return std::nullopt;
  std::optional<Box> box = Box::find(target.getTile().getShape(), *panels);
  return box && box->origins.getNumInputs() <= maxBoxes ? box : std::nullopt;
}

tilegpu::SharedType tilegpu::getSignalType(MLIRContext *context) {
  return SharedType::get(
      context, RankedTensorType::get({2}, IntegerType::get(context, 64)),
      LinearMap::ofBits(1));
}

unsigned tilegpu::countRegistersPerThread(tile::KernelOp kernel,
                                          unsigned blocks) {
  TargetAttr target = getTarget(kernel);
  blocks = blocks ? blocks : kernel.getOccupancy().value_or(1);
  unsigned threads = kernel.getNumWarps().value_or(1) * target.getLanes();
  return std::min(target.getUnitRegisters() / (threads * blocks),
                  target.getThreadRegisters());
}
