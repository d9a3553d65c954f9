// The contracts of the tilegpu dialect's operations.

#include "tilec/Dialect/TileGPU/HostArrays.h"
#include "tilec/Dialect/TileGPU/Ops.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

static LogicalResult verifySameTile(Operation *op, Value first, Value second) {
  if (getTileType(first) != getTileType(second))
    return op->emitOpError("cannot move ")
           << getTileType(first) << " to " << getTileType(second);
  return success();
}

/// Only a conversion's scratch may hold a part of its tile at a time.
static LogicalResult verifyWhole(Operation *op, Value shared) {
  if (!getAllocation(shared))
    return op->emitOpError("needs an allocation, or a stage of one");
  if (cast<SharedType>(shared.getType()).getOffsets().contains(0))
    return op->emitOpError("needs room for a whole tile");
  return success();
}

static LogicalResult verifyFeature(Operation *op, Feature feature) {
  if (TargetAttr target = getTarget(op); target && !target.has(feature))
    return op->emitOpError("needs a target with '")
           << stringifyFeature(feature) << "'";
  return success();
}

static LogicalResult verifyInEveryThread(Operation *op) {
  if (op->getParentOfType<TMAIssueOp>())
    return op->emitOpError("cannot be left to one thread");
  return success();
}

//===----------------------------------------------------------------------===//
// Registers
//===----------------------------------------------------------------------===//

LogicalResult ConvertOp::verify() {
  if (getScratch() && failed(verifySameTile(*this, getSource(), getScratch())))
    return failure();
  return verifySameTile(*this, getSource(), getResult());
}

LogicalResult SliceOp::verify() {
  SmallVector<int64_t> shape(getSource().getType().getShape());
  unsigned axis = getAxis();
  if (axis >= shape.size() || getType().getRank() != std::ssize(shape))
    return emitOpError("has no axis ") << axis;
  int64_t length = getType().getDimSize(axis),
          parts = std::exchange(shape[axis], length) / length;
  if (getType().getShape() != ArrayRef(shape) || getPart() >= parts)
    return emitOpError("finds no part ") << getPart() << " of this shape";
  if (!isSameAcrossThreads(getLayout(*this).transform(getSourceMap(*this)),
                           getLayout(getSource())))
    return emitOpError("would move elements between threads");
  return success();
}

static bool isInFlight(Value tile) {
  auto product = tile.getDefiningOp<MmaOp>();
  return product && product.isAsync();
}

LogicalResult MmaOp::verify() {
  RankedTensorType lhs = getTileType(getLhs()), rhs = getTileType(getRhs()),
                   acc = getTileType(getAcc());
  if (lhs.getRank() != 2 || rhs.getRank() != 2 || acc.getRank() != 2 ||
      lhs.getDimSize(0) != acc.getDimSize(0) ||
      lhs.getDimSize(1) != rhs.getDimSize(0) ||
      rhs.getDimSize(1) != acc.getDimSize(1))
    return emitOpError("cannot multiply ")
           << lhs << " by " << rhs << " into " << acc;
  ProductShape shape = getShape();
  if (InstructionAttr instruction = getInstructionAttr();
      instruction && (shape.k < instruction.getK() ||
                      instruction.getAccType() != acc.getElementType()))
    return emitOpError("does not fit the instruction ")
           << instruction.getName();

  ProductLayout layout = getProductLayout(shape, getInstructionAttr());
  for (const auto &[operand, wanted] :
       {std::pair(getLhs(), layout.getLhs(getLayout(*this), shape.k)),
        {getRhs(), layout.getRhs(getLayout(*this), shape.k)}}) {
    auto shared = dyn_cast<SharedType>(operand.getType());
    if (!shared && !isSameAcrossThreads(getLayout(operand), wanted))
      return emitOpError("has an operand in the wrong threads");
    if (shared && failed(verifyWhole(*this, operand)))
      return failure();
    if (isAsync() && (shared ? !findPanels(shared) : operand != getLhs()))
      return emitOpError("needs an operand in a layout that wgmma can address");
  }

  for (OpOperand &use : getResult().getUses()) {
    Operation *user = use.getOwner();
    auto next = dyn_cast<MmaOp>(user);
    bool isAllowed =
        next ? isInFlight(next) && &use == &next.getAccMutable()
             : isa<MmaWaitOp>(user) || (isa<scf::YieldOp>(user) &&
                                        isa<scf::ForOp>(user->getParentOp()));
    if (isAsync() && !isAllowed)
      return emitOpError("is still in flight at '") << user->getName() << "'";
  }
  return success();
}

LogicalResult MmaWaitOp::verify() {
  if (!llvm::equal(getResultTypes(), getODSOperands(0).getTypes()))
    return emitOpError("must give its product, and nothing else");
  Operation *source = getProduct() ? getProduct().getDefiningOp() : nullptr;
  if (source && !isa<scf::ForOp>(source) && !isInFlight(getProduct()))
    return emitOpError("waits for a tile that is not in flight");
  return success();
}

//===----------------------------------------------------------------------===//
// Shared memory
//===----------------------------------------------------------------------===//

LogicalResult AllocOp::verify() {
  if (int32_t(getStages()) < 1)
    return emitOpError("needs at least one stage");
  if (getOffset().value_or(0) % maxVectorBytes != 0)
    return emitOpError("needs an offset that is a multiple of ")
           << maxVectorBytes;
  return success();
}

LogicalResult StageOp::verify() {
  if (!getBuffer().getDefiningOp<AllocOp>())
    return emitOpError("needs the result of an allocation");
  if (getType().getBytes() != getBuffer().getType().getBytes())
    return emitOpError("sees ")
           << getType().getBytes() << " bytes in a stage of "
           << getBuffer().getType().getBytes();
  return success();
}

LogicalResult WriteOp::verify() {
  return success(succeeded(verifyWhole(*this, getTarget())) &&
                 succeeded(verifySameTile(*this, getValue(), getTarget())));
}

LogicalResult ReadOp::verify() {
  return success(succeeded(verifyWhole(*this, getSource())) &&
                 succeeded(verifySameTile(*this, getSource(), getResult())));
}

LogicalResult CopyAsyncOp::verifyRegions() {
  if (!llvm::hasNItems(*getBody(), 2) ||
      !isa<tile::LoadOp, tile::GatherOp>(getAccess()))
    return emitOpError("needs one load or gather");
  if (!padsWithZero(getAccess()))
    return emitOpError("can only pad with zero bits");
  return success(
      succeeded(verifyFeature(*this, Feature::AsyncCopy)) &&
      succeeded(verifyWhole(*this, getTarget())) &&
      succeeded(verifySameTile(*this, getAccess()->getResult(0), getTarget())));
}

LogicalResult YieldOp::verify() {
  if (getValue().getParentBlock() != (*this)->getBlock())
    return emitOpError("must give the copy's own load");
  return success();
}

LogicalResult CommitOp::verify() {
  return verifyFeature(*this, Feature::AsyncCopy);
}

LogicalResult WaitOp::verify() {
  for (Value buffer : getBuffers())
    if (!buffer.getDefiningOp<AllocOp>())
      return emitOpError("needs whole allocations");
  return success();
}

LogicalResult FenceOp::verify() { return verifyInEveryThread(*this); }

LogicalResult BarrierOp::verify() { return verifyInEveryThread(*this); }

//===----------------------------------------------------------------------===//
// TMA
//===----------------------------------------------------------------------===//

static LogicalResult verifyMBarriers(Operation *op, Value mbarriers) {
  if (!mbarriers.getDefiningOp<AllocOp>() ||
      mbarriers.getType() != getMBarrierType(op->getContext()))
    return op->emitOpError("needs an allocation of ")
           << getMBarrierType(op->getContext());
  return success(succeeded(verifyFeature(op, Feature::TMA)) &&
                 succeeded(verifyInEveryThread(op)));
}

LogicalResult MBarrierInitOp::verify() {
  return verifyMBarriers(*this, getMbarriers());
}

LogicalResult MBarrierWaitOp::verify() {
  return verifyMBarriers(*this, getMbarriers());
}

LogicalResult MBarrierInvalOp::verify() {
  return verifyMBarriers(*this, getMbarriers());
}

LogicalResult TMAIssueOp::verify() {
  if (!llvm::all_of(*getBody(),
                    [](Operation &op) { return isa<TMALoadOp, StageOp>(op); }))
    return emitOpError("holds only loads and their stages");
  return verifyMBarriers(*this, getMbarriers());
}

static LogicalResult verifyBox(Operation *op, TypedValue<tile::ArrayType> array,
                               ValueRange indices, SharedType shared) {
  if (!findHostArray(array))
    return op->emitOpError("needs an array that the host knows");
  unsigned rank = array.getType().getRank();
  if (indices.size() != rank || shared.getTile().getRank() != rank ||
      !findBox(array.getType(), shared))
    return op->emitOpError("cannot move a tile between ")
           << array.getType() << " and " << shared;
  return verifyFeature(op, Feature::TMA);
}

LogicalResult TMALoadOp::verify() {
  return verifyBox(*this, getArray(), getIndices(), getTarget().getType());
}

LogicalResult TMAStoreOp::verify() {
  return verifyBox(*this, getArray(), getIndices(), getSource().getType());
}
