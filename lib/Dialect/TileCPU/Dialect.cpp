// The attributes and operations of the tilecpu dialect, and their verifiers.

#include "tilec/Dialect/TileCPU/Fused.h"
#include "tilec/Dialect/TileCPU/Passes.h"

#include "mlir/IR/DialectImplementation.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilec;
using namespace tilec::tilecpu;

#include "tilec/Dialect/TileCPU/Dialect.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "tilec/Dialect/TileCPU/Attrs.cpp.inc"
#define GET_OP_CLASSES
#include "tilec/Dialect/TileCPU/Ops.cpp.inc"

void TileCPUDialect::initialize() {
  addAttributes<TargetAttr>();
  addOperations<
#define GET_OP_LIST
#include "tilec/Dialect/TileCPU/Ops.cpp.inc"
      >();
}

void tilecpu::addPasses(OpPassManager &kernelPasses) {
  for (auto create :
       {createCanonicalize, createTabulate, createFuse, createPackOperands,
        createTrimPadding, createStreamWeights, createSkipMasked,
        createSchedulePacks, createCombineAtomics, createPlanCaching,
        createAllocateArena})
    kernelPasses.addPass(create());
}

TargetAttr tilecpu::getTarget(Operation *op) {
  if (!isa<tile::KernelOp>(op))
    op = op->getParentOfType<tile::KernelOp>();
  return op ? op->getAttrOfType<TargetAttr>(targetName) : nullptr;
}

LogicalResult tilecpu::requireTarget(tile::KernelOp kernel) {
  if (getTarget(kernel))
    return success();
  return kernel.emitError("this pass needs a target: run "
                          "tilecpu-attach-target first");
}

/// Whether `op` can run in the loops of `host`.
static bool canJoin(Operation *op, Operation *host) {
  if (auto pack = dyn_cast<PackOp>(op)) {
    auto product = dyn_cast_if_present<ProductOp>(host);
    return product && product.getLhs() == pack && pack->hasOneUse() &&
           !pack.getSlot() && isPackableByRows(product);
  }
  return isa<BufferOp>(op)
             ? isa_and_present<tile::ReduceOp>(host)
             : isa<tile::StoreOp>(op) && isa_and_present<tile::StoreOp>(host);
}

static bool fits(Operation *op, StringRef name, Attribute value) {
  if (name == targetName)
    return isa<tile::KernelOp>(op) && isa<TargetAttr>(value);
  if (name == arenaName)
    return isa<tile::KernelOp>(op) && isa<IntegerAttr>(value);
  if (name == offsetsName)
    return isa<DenseI64ArrayAttr>(value);
  if (name == joinedName)
    return canJoin(op, getHost(op));
  if (name == nontemporalName)
    return isa<tile::StoreOp, tile::ScatterOp>(op);
  auto atomic = dyn_cast<tile::AtomicOp>(op);
  return name == combinedName && isa<IntegerAttr>(value) && atomic &&
         atomic.use_empty() && atomic.getKind() == tile::AtomicKind::Add;
}

LogicalResult TileCPUDialect::verifyOperationAttribute(Operation *op,
                                                       NamedAttribute named) {
  if (fits(op, named.getName(), named.getValue()))
    return success();
  return op->emitOpError("cannot have ") << named.getName() << " here";
}

LogicalResult InterleaveOp::verify() {
  SmallVector<int64_t> shape(getShape(getFirst()));
  if (getAxis() >= shape.size() || shape[getAxis()] != 1)
    return emitOpError("needs an axis on which the operands have one element");
  shape[getAxis()] = 2;
  if (getType() != getFirst().getType().clone(shape))
    return emitOpError("gives ") << getFirst().getType().clone(shape);
  return success();
}

static bool isGroupSize(unsigned size, Type element) {
  return size == 2 || (size == 4 && element.isInteger());
}

LogicalResult GroupOp::verify() {
  SmallVector<int64_t> shape(getShape(*this));
  if (getAxis() < shape.size())
    shape[getAxis()] *= getSize();
  if (getAxis() >= shape.size() || !llvm::equal(shape, getShape(getSource())))
    return emitOpError("must shorten one axis, and keep the others");
  if (!isGroupSize(getSize(), getElementTypeOrSelf(getSource())))
    return emitOpError("must group two elements, or four bytes");
  return success();
}

LogicalResult LookupOp::verify() {
  if (getType().getRank() != 2 || !getElementTypeOrSelf(getCodes()).isInteger())
    return emitOpError("needs a matrix of integers");
  if (!llvm::equal(getShape(getTable()),
                   std::array<int64_t, 2>{getShape(*this)[0], entries}) ||
      !findStored(getTable()) ||
      !llvm::is_contained({16U, 32U}, getType().getElementTypeBitWidth()))
    return emitOpError("needs 16 stored entries of 16 or 32 bits for each row");
  return success();
}

template <typename Op>
static LogicalResult verifyLimits(Op op) {
  if (op.getLimits().size() == getShape(op).size())
    return success();
  return op.emitOpError("needs a limit for each axis");
}

LogicalResult BoundsOp::verify() { return verifyLimits(*this); }

LogicalResult TrimOp::verify() { return verifyLimits(*this); }

static bool isOnlyLookedUp(Value table) {
  return llvm::all_of(table.getUsers(), [&](Operation *user) {
    if (auto lookup = dyn_cast<LookupOp>(user))
      return lookup.getCodes() != table;
    return isa<tile::ReshapeOp>(user) && isOnlyLookedUp(user->getResult(0));
  });
}

LogicalResult BufferOp::verify() {
  if (getPlanes() == 0 ||
      (getPlanes() * 8 <= getType().getElementTypeBitWidth() &&
       getInnermostBits(*this).count == LookupOp::codeBits &&
       isOnlyLookedUp(*this)))
    return success();
  return emitOpError("needs a table of lookups, with a byte for each plane");
}

LogicalResult PackOp::verify() {
  if (getType().getRank() != 2 || !llvm::isPowerOf2_32(getPanel()) ||
      getPanel() > getType().getDimSize(1))
    return emitOpError("needs a matrix, and a panel that divides its rows");
  bool isKept = getSlot() != nullptr;
  if (isKept != (getSlots() > 0) || isKept != (getIsShared() != nullptr))
    return emitOpError("needs a slot, some slots and a condition to be kept");
  return success();
}

PackOp ProductOp::getJoinedPack() {
  auto pack = getLhs().getDefiningOp<PackOp>();
  return pack && pack->hasAttr(joinedName) ? pack : nullptr;
}

LogicalResult ProductOp::verify() {
  if (!getPacked() && !getStreamed())
    return emitOpError("needs a right operand");
  ArrayRef<int64_t> left = getShape(getLhs()), sums = getShape(getAcc());
  if (left.size() != 2 || sums.size() != 2 || left[0] != sums[0])
    return emitOpError("needs as many rows on the left as it has sums");
  for (Value right : {Value(getPacked()), Value(getStreamed())})
    if (right && !llvm::equal(getShape(right), std::array{left[1], sums[1]}))
      return emitOpError("cannot multiply by ") << right.getType();
  Type factor = getType().getElementType();
  if (getGroup() != 1) {
    if (!isGroupSize(getGroup(), factor))
      return emitOpError("needs groups of two elements, or of four bytes");
    factor = IntegerType::get(getContext(), 32);
  }
  for (Value operand : {Value(getLhs()), Value(getPacked())})
    if (operand &&
        (!findStored(operand) || getElementTypeOrSelf(operand) != factor))
      return emitOpError("needs its operands stored as ") << factor;
  if (getWanted() && getShape(getWanted()) != sums)
    return emitOpError("needs a mask with the shape of its sums");
  if (getSkipsZeros() && !(getPacked() && hasFloatFactors()))
    return emitOpError("can skip zeros only beside packed floats");
  int64_t most = std::min(sums[0], mostRowsAtOnce);
  if (getBand() == 0 || getBand() > most)
    return emitOpError("needs a band of 1 to ") << most << " rows";
  if (getStreamedRows() > most)
    return emitOpError("can stream at most ") << most << " rows";
  return success();
}

LogicalResult PrefetchOp::verify() {
  if (isa_and_present<tile::LoadOp, tile::GatherOp>(getTile().getDefiningOp()))
    return success();
  return emitOpError("needs the result of a load or a gather");
}
