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
  if (!isInTensorMemory(shared) &&
      cast<SharedType>(shared.getType()).getOffsets().contains(0))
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
  return product && product.isAsync() && !product.isInTensorMemory();
}

static LogicalResult verifyProduct(Operation *op, InstructionAttr instruction,
                                   ValueRange scales) {
  RankedTensorType lhs = getTileType(op->getOperand(0)),
                   rhs = getTileType(op->getOperand(1)),
                   acc = getTileType(op->getOperand(2));
  bool mayBePaired = instruction && instruction.getInTensorMemory();
  if (lhs.getRank() != 2 || rhs.getRank() != 2 || acc.getRank() != 2 ||
      lhs.getDimSize(0) != acc.getDimSize(0) ||
      lhs.getDimSize(1) != rhs.getDimSize(0) ||
      (rhs.getDimSize(1) != acc.getDimSize(1) &&
       rhs.getDimSize(1) << mayBePaired != acc.getDimSize(1)))
    return op->emitOpError("cannot multiply ")
           << lhs << " by " << rhs << " into " << acc;
  if (instruction && (lhs.getDimSize(1) < instruction.getK() ||
                      instruction.getAccType() != acc.getElementType()))
    return op->emitOpError("does not fit the instruction ")
           << instruction.getName();
  if (scales.size() != (instruction && instruction.getScales() ? 2 : 0))
    return op->emitOpError("needs the scales that its instruction takes");
  return success();
}

LogicalResult TensorMmaOp::verify() {
  if (!getInstruction().getInTensorMemory() || !isInTensorMemory(getAcc()) ||
      !llvm::all_of(getScales(), isInTensorMemory))
    return emitOpError("needs its instruction, its sums and its scales to be "
                       "in tensor memory");
  if ((!isInTensorMemory(getLhs()) && !findPanels(getLhs().getType())) ||
      isInTensorMemory(getRhs()) || !findPanels(getRhs().getType()))
    return emitOpError("needs an operand in a layout that tcgen05 can address");
  return verifyProduct(*this, getInstruction(), getScales());
}

LogicalResult MmaOp::verify() {
  LogicalResult isProduct =
      verifyProduct(*this, getInstructionAttr(), getScales());
  // The rest is checked once it has its buffers.
  if (failed(isProduct) || isInTensorMemory())
    return isProduct;
  ProductShape shape = getShape();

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

/// In tensor memory, the lanes and the first four warps have a lane each, but
/// that the halves of a warp may share theirs.
static LogicalResult verifyMove(Operation *op, Value from, Value to) {
  Value tile = isTile(from) ? from : to, shared = isTile(from) ? to : from;
  if (failed(verifyWhole(op, shared)) || failed(verifySameTile(op, from, to)))
    return failure();
  if (!isInTensorMemory(shared))
    return success();
  RegisterLayout layout = getLayout(tile);
  LinearMap offsets = cast<SharedType>(shared.getType()).getOffsets();
  if (layout.warps.size() < 2 ||
      offsets(layout.lanes.take(4) + layout.warps.take(2)).getSupport() ||
      offsets(layout.registers).contains(0))
    return op->emitOpError(
        "has threads that cannot reach their elements in tensor memory");
  return success();
}

LogicalResult WriteOp::verify() {
  return verifyMove(*this, getValue(), getTarget());
}

LogicalResult ReadOp::verify() {
  return verifyMove(*this, getSource(), getResult());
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
                               ValueRange indices, SharedType shared,
                               unsigned sharedBy = 0) {
  if (!findHostArray(array))
    return op->emitOpError("needs an array that the host knows");
  unsigned rank = array.getType().getRank();
  if (indices.size() != rank || shared.getTile().getRank() != rank ||
      !findBox(array.getType(), shared, sharedBy))
    return op->emitOpError("cannot move a tile between ")
           << array.getType() << " and " << shared;
  return verifyFeature(op, Feature::TMA);
}

LogicalResult TMALoadOp::verify() {
  if (auto kernel = (*this)->getParentOfType<tile::KernelOp>();
      kernel && !isa<TMAIssueOp>((*this)->getParentOp()) &&
      !kernel.getWarpRoles())
    return emitOpError("needs a tma_issue round it, or a kernel with roles");
  return verifyBox(*this, getArray(), getIndices(), getTarget().getType(),
                   getSharedBy());
}

LogicalResult TMAStoreOp::verify() {
  return verifyBox(*this, getArray(), getIndices(), getSource().getType());
}

//===----------------------------------------------------------------------===//
// Warp roles and clusters
//===----------------------------------------------------------------------===//

LogicalResult RolesOp::verify() {
  Role seen = Role::None;
  for (unsigned region : llvm::seq(getRoles().size())) {
    if (!std::has_single_bit(uint32_t(getRole(region))) ||
        getRole(region) <= seen)
      return emitOpError("needs single roles, in order");
    seen = seen | getRole(region);
  }
  if (getRoles().size() != getBodies().size() ||
      !bitEnumContainsAny(seen, Role::Consumer) ||
      !llvm::hasSingleElement(getBodies()[0].getOps<JoinOp>()))
    return emitOpError(
        "needs a region for each role, and one join in the consumers'");
  if (!isa_and_present<tile::ReturnOp>((*this)->getNextNode()))
    return emitOpError("must end its kernel");
  for (Region &region : getBodies().drop_front())
    if (region
            .walk([](Operation *op) {
              return WalkResult(failure(bool(tile::getWrittenArray(op))));
            })
            .wasInterrupted())
      return emitOpError("may write arrays only in the consumers' region");
  return verifyFeature(*this, Feature::WarpRoles);
}

LogicalResult JoinOp::verify() {
  if (!isa<tile::KernelOp, RolesOp>((*this)->getParentOp()))
    return emitOpError("cannot be in control flow");
  return success();
}

static LogicalResult verifyChannel(Operation *op, Value mbarriers,
                                   ValueRange buffers = {}) {
  if (failed(verifyMBarriers(op, mbarriers)))
    return failure();
  if (llvm::count_if(mbarriers.getUsers(), llvm::IsaPred<ChannelOp>) != 1)
    return op->emitOpError("needs mbarriers that one channel has readied");
  for (Value buffer : buffers)
    if (auto alloc = buffer.getDefiningOp<AllocOp>();
        !alloc || alloc.getStages() != getAllocation(mbarriers).getStages())
      return op->emitOpError(
          "needs allocations with as many stages as its channel");
  return success();
}

static LogicalResult verifyRankBits(Operation *op, unsigned bits) {
  if (auto kernel = op->getParentOfType<tile::KernelOp>();
      kernel && bits >= kernel.getNumCtas().value_or(1))
    return op->emitOpError("names blocks that the cluster does not have");
  return success();
}

LogicalResult ChannelOp::verify() {
  if (*llvm::min_element(getArrivals()) < 1)
    return emitOpError("needs at least one arrival each way");
  return verifyChannel(*this, getMbarriers());
}

LogicalResult NextStageOp::verify() {
  return verifyChannel(*this, getMbarriers());
}

LogicalResult AcquireOp::verify() {
  return success(
      succeeded(verifyChannel(*this, getMbarriers(), getBuffers())) &&
      succeeded(verifyRankBits(*this, getRelays())));
}

LogicalResult ReleaseOp::verify() {
  return success(
      succeeded(verifyChannel(*this, getMbarriers(), getBuffers())) &&
      succeeded(verifyRankBits(*this, getBlocks())));
}

LogicalResult TurnOp::verify() {
  auto turns = llvm::to_vector((*this)->getBlock()->getOps<TurnOp>());
  if (turns.size() != 2 || turns[0].getPasses() || !turns[1].getPasses())
    return emitOpError("must be taken once, and then passed on");
  return success();
}

LogicalResult RankOp::verify() {
  return verifyRankBits(*this, 1U << std::min(getBit(), 31U));
}
