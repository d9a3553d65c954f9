// Chooses how an operand's load runs ahead, and the layout of its stages.

#include "OperandLoad.h"
#include "tilec/Dialect/Tile/Pointers.h"
#include "tilec/Dialect/Tile/Remarks.h"
#include "tilec/Dialect/TileGPU/HostArrays.h"
#include "tilec/Dialect/TileGPU/Pressure.h"

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

/// A scale or a bias this small waits in registers, which costs no barrier.
constexpr unsigned fewRegisters = 8;

/// The host must know the array to describe it, and TMA does not see the
/// block's own stores in order.
static std::string findObstacleToTMA(tile::AccessOpInterface op) {
  auto kernel = op->getParentOfType<tile::KernelOp>();
  auto load = dyn_cast<tile::LoadOp>(op.getOperation());
  if (!load && tile::isThroughPointer(op.getArray()))
    return "its offsets and its mask are not known to describe a box";
  if (!load)
    return "its elements are not known to form a box. Indices of the form "
           "base + ct.arange do, one for each axis";
  if (Value array = load.getArray();
      !isKernelArgument(array) &&
      !(findHostArray(array) &&
        (kernel.getWarpRoles() ||
         load->getParentOfType<scf::ForOp>().isDefinedOutsideOfLoop(array))))
    return tile::isThroughPointer(array)
               ? "its pointer is not an argument, its strides are not "
                 "products of arguments that are multiples of 16, or its rows "
                 "may end within 16 bytes"
               : "its array is an item of a list, or a slice or a mask may end "
                 "within a tile that starts before the array, or within 16 "
                 "bytes";
  if (mayChange(load.getArray(), kernel))
    return "the kernel may write " + tile::getArrayName(load.getArray()) +
           ", or wait for something else that does";
  if (!startsAligned(load))
    return "it is not known to start at a multiple of 16 bytes";
  return "";
}

bool OperandLoad::tryTMA(SharedType candidate) {
  if (!candidate || !findHostArray(op.getArray()) ||
      !findBox(op.getArray().getType(), candidate))
    return false;
  means = Means::TMA;
  type = candidate;
  return true;
}

/// A copy moves whole words, and each of them once. If elements are narrower,
/// a layout that shortens their vectors costs more than reading them back.
bool OperandLoad::tryAsyncCopy(SharedType candidate) {
  RegisterLayout layout = getLayout(op.getMovedTile());
  unsigned elementBytes = tile::getElementBytes(candidate.getTile());
  LinearMap vector = getCopyVector(op, candidate);
  if (layout.hasCopies() || vector.getNumInputs() * elementBytes < 4 ||
      (elementBytes < 4 && vector != layout.getRunInRegisters(getRun(op))))
    return false;
  means = Means::AsyncCopy;
  type = candidate;
  return true;
}

/// Panels along the array's unit stride, which is how TMA can lay out a tile.
static SharedType findNaturalPanels(tile::AccessOpInterface op) {
  RankedTensorType tile = getTileType(op.getMovedTile());
  unsigned elementBytes = tile::getElementBytes(tile);
  for (auto [axis, stride] :
       llvm::enumerate(op.getArray().getType().getStrides()))
    if (int64_t width = tile.getDimSize(axis);
        stride.is(1) && width * elementBytes >= Panels::minBytes &&
        tile.getNumElements() / width >= Panels::patternRows)
      return SharedType::get(
          op.getContext(), tile,
          Panels::along(tile.getShape(), axis, width, elementBytes)
              .getOffsets(elementBytes));
  return {};
}

static bool allowsTMA(tile::AccessOpInterface op) {
  auto load = dyn_cast<tile::LoadOp>(op.getOperation());
  return getTarget(op).has(Feature::TMA) && !(load && load.getNoBulk()) &&
         !op->getParentOfType<tile::KernelOp>()->hasAttr(standaloneName);
}

SharedType OperandLoad::seeFromLoad(Handover handover) const {
  return SharedType::get(handover.write.getContext(),
                         getTileType(views.front().tile),
                         handover.write.getTarget().getType().getOffsets()(
                             invertPermutation(handover.view.source)));
}

bool OperandLoad::tryTMAToProduct() {
  return !handovers.empty() && handovers.front().product.isAsync() &&
         allowsTMA(op) && padsWithZero(op) && findObstacleToTMA(op).empty() &&
         tryTMA(seeFromLoad(handovers.front()));
}

void OperandLoad::chooseMeans() {
  TargetAttr target = getTarget(op);
  Value tile = op.getMovedTile();
  auto withOffsets = [&](const LinearMap &offsets) {
    return SharedType::get(op.getContext(), getTileType(tile), offsets);
  };
  SmallVector<SharedType> required, preferred;
  bool isScalarProduct = false;
  for (Handover handover : handovers) {
    (handover.product.isAsync() ? required : preferred)
        .push_back(seeFromLoad(handover));
    isScalarProduct |= !handover.product.getInstruction();
  }
  if (!target.has(Feature::AsyncCopy)) {
    type = preferred.empty() ? SharedType() : preferred.front();
    return;
  }
  if (!isMain && countRegisters(tile) <= fewRegisters)
    return;
  if (!padsWithZero(op))
    return tile::missed(op, "This load passes through registers because an "
                            "asynchronous copy can only pad with zeros.");

  if (auto kernel = op->getParentOfType<tile::KernelOp>();
      kernel.getWarpRoles() && mayChange(op.getArray(), kernel)) {
    if (isMain)
      tile::missed(
          op,
          "This load passes through registers because the kernel may write " +
              tile::getArrayName(op.getArray()) +
              ", or wait for something else that does.");
    return;
  }
  bool wantsTMA = allowsTMA(op) && !isScalarProduct;
  std::string obstacle = wantsTMA ? findObstacleToTMA(op) : "";
  bool canTMA = wantsTMA && obstacle.empty();
  auto byTMA = [&](SharedType candidate) {
    return canTMA && tryTMA(candidate);
  };
  auto byCopy = [&](SharedType candidate) { return tryAsyncCopy(candidate); };
  RegisterLayout layout = getLayout(tile);
  unsigned elementBytes = tile::getElementBytes(tile.getType());
  if (!llvm::any_of(required, byTMA) && !llvm::any_of(required, byCopy) &&
      !byTMA(canTMA ? findNaturalPanels(op) : SharedType()) &&
      !llvm::any_of(preferred, byCopy))
    byCopy(withOffsets(chooseSharedLayout({layout}, {layout}, elementBytes)));

  // Short vectors have had a remark of their own.
  if (!isMain || means == Means::TMA)
    return;
  if (means == Means::Registers) {
    if (layout.hasCopies() ||
        countRegisters(tile) * 4 >
            layout.registers.getNumInputs() * elementBytes)
      tile::missed(
          op, "This load passes through registers because its tile has less "
              "than 4 bytes for each thread.");
  } else if (wantsTMA &&
             getRun(op).getNumInputs() * elementBytes == maxVectorBytes) {
    if (obstacle.empty())
      obstacle = tile::blameArray(op.getArray(), maxVectorBytes / elementBytes);
    tile::missed(op, "This load uses cp.async, and not TMA, because " +
                         (obstacle.empty()
                              ? "TMA needs an array of rank 5 or less with "
                                "32-bit indices, and 8 rows of 32 bytes"
                              : obstacle) +
                         ".");
  }
}
