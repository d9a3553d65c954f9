#include "tilec/Dialect/TileGPU/Roles.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

constexpr StringLiteral rolesName = "tilegpu.roles";

Role tilegpu::getRoles(Operation *op) {
  auto roles = op->getAttrOfType<RoleAttr>(rolesName);
  return roles ? roles.getValue() : Role::Consumer;
}

void tilegpu::setRoles(Operation *op, Role roles) {
  op->setAttr(rolesName, RoleAttr::get(op->getContext(), roles));
}

void tilegpu::clearRoles(Operation *op) { op->removeAttr(rolesName); }

RegisterShares::RegisterShares(tile::KernelOp kernel, unsigned blocks) {
  constexpr unsigned step = 8, forSingleThread = 40, leastForCopier = 96;
  TargetAttr target = getTarget(kernel);
  unsigned copiers = containsAny(kernel, llvm::IsaPred<CopyAsyncOp>);
  unsigned consumers =
               llvm::divideCeil(kernel.getNumWarps().value_or(1), groupWarps),
           groups = consumers + 1 + copiers;
  unsigned most = target.getThreadRegisters() / step * step;
  warps = groups * groupWarps;
  atLaunch = target.getUnitRegisters() / (warps * target.getLanes() * blocks) /
             step * step;
  if (atLaunch >= most) {
    consumer = singleThread = copier = atLaunch = target.getThreadRegisters();
    return;
  }
  singleThread = std::min(forSingleThread, atLaunch);
  unsigned left = (atLaunch * groups) - singleThread;
  consumer = std::min((left - (copiers * std::min(leastForCopier, atLaunch))) /
                          consumers / step * step,
                      most);
  copier = std::min(left - (consumers * consumer), most);
}

unsigned tilegpu::countThreads(tile::KernelOp kernel) {
  return getTarget(kernel).getLanes() * (kernel.getWarpRoles()
                                             ? RegisterShares(kernel, 1).warps
                                             : *kernel.getNumWarps());
}

bool tilegpu::isPaired(tile::KernelOp kernel) {
  return kernel.getNumCtas() && containsAny(kernel, [](Operation *op) {
           return isa<MmaOp, TensorMmaOp>(op) &&
                  getTileType(op->getOperand(1)).getDimSize(1) !=
                      getTileType(op->getOperand(2)).getDimSize(1);
         });
}

/// Whether `use` decides the way through control flow, and is not passed on.
static bool steers(OpOperand &use) {
  Operation *op = use.getOwner();
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return use.getOperandNumber() < loop.getNumControlOperands();
  return isa<scf::IfOp, scf::ConditionOp>(op) && use.getOperandNumber() == 0;
}

// Scalars come from whole tiles, so control flow never depends on the rank.
DenseMap<Value, unsigned> tilegpu::findRankBits(tile::KernelOp kernel) {
  DenseMap<Value, unsigned> bits;
  kernel.walk([&](RankOp rank) {
    llvm::SetVector<Value> reached;
    reached.insert(rank);
    for (size_t i = 0; i < reached.size(); ++i) {
      bits[reached[i]] |= 1U << rank.getBit();
      for (OpOperand &use : reached[i].getUses()) {
        assert(!steers(use));
        if (isa<scf::SCFDialect>(use.getOwner()->getDialect()))
          reached.insert_range(getSuccessors(use));
        else
          reached.insert_range(use.getOwner()->getResults());
      }
    }
  });
  return bits;
}

/// `op` itself, and the terminators of its regions.
static SmallVector<Operation *, 3> getControls(Operation *op) {
  SmallVector<Operation *, 3> controls = {op};
  for (Region &region : op->getRegions())
    if (!region.empty())
      controls.push_back(region.front().getTerminator());
  return controls;
}

static bool isControlFlow(Operation *op) {
  return isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op);
}

void RoleSlice::take(Operation *op) {
  for (; !isa<tile::KernelOp>(op) && ops.insert(op).second;
       op = op->getParentOp()) {
    if (!isControlFlow(op)) {
      values.insert_range(op->getOperands());
      getUsedValuesDefinedAbove(op->getRegions(), values);
      continue;
    }
    for (Operation *control : getControls(op))
      for (OpOperand &use :
           llvm::make_filter_range(control->getOpOperands(), steers))
        values.insert(use.get());
  }
}

void RoleSlice::follow() {
  for (; followed < values.size(); ++followed) {
    Value value = values[followed];
    Operation *op = value.getDefiningOp()
                        ? value.getDefiningOp()
                        : value.getParentBlock()->getParentOp();
    if (isa<tile::KernelOp, AllocOp>(op))
      continue;
    if (!isControlFlow(op) && canHave && !canHave(op)) {
      missing.push_back(value);
      take(op->getParentOp());
      continue;
    }
    take(op);
    if (!isControlFlow(op))
      continue;
    for (Operation *control : getControls(op))
      for (OpOperand &use : control->getOpOperands())
        if (!steers(use) && llvm::is_contained(getSuccessors(use), value)) {
          values.insert(use.get());
          values.insert_range(getSuccessors(use));
        }
  }
}

void RoleSlice::add(Operation *op) {
  take(op);
  follow();
}
