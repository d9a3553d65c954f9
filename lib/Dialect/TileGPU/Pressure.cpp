#include "tilec/Dialect/TileGPU/Pressure.h"

#include "tilec/Dialect/TileGPU/Roles.h"
#include "tilec/Layout/Panels.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

/// What a thread needs beside its tiles, for scalars and temporaries. A loop
/// with products also keeps the addresses of its operands.
constexpr unsigned spareRegisters = 16;
constexpr unsigned addressRegisters = 24;

/// Layouts are free of bank conflicts only from the start of a line, and the
/// hardware swaps the pieces of panels by their address.
uint64_t tilegpu::getAlignment(uint64_t bytes) {
  return std::clamp<uint64_t>(llvm::bit_floor(bytes), 128,
                              Panels::maxBytes * Panels::patternRows);
}

static unsigned countRegisters(const RegisterLayout &layout, Type tile) {
  return llvm::divideCeil(
      layout.registers.getNumInputs() * tile::getElementBytes(tile), 4);
}

unsigned tilegpu::countRegisters(Value tile) {
  return isTile(tile) ? ::countRegisters(getLayout(tile), tile.getType()) : 0;
}

unsigned tilegpu::countRegistersPerThread(tile::KernelOp kernel,
                                          unsigned blocks) {
  constexpr unsigned step = 8;
  TargetAttr target = getTarget(kernel);
  blocks = blocks ? blocks : kernel.getOccupancy().value_or(1);
  if (kernel.getWarpRoles())
    return RegisterShares(kernel, blocks).consumer;
  unsigned threads = kernel.getNumWarps().value_or(1) * target.getLanes();
  return std::min(target.getUnitRegisters() / (threads * blocks) / step * step,
                  target.getThreadRegisters());
}

uint64_t tilegpu::countTensorMemoryPerBlock(tile::KernelOp kernel,
                                            unsigned blocks) {
  return tensorLaneBytes /
         llvm::bit_ceil(blocks ? blocks : kernel.getOccupancy().value_or(1));
}

uint64_t tilegpu::countSharedPerBlock(tile::KernelOp kernel, unsigned blocks) {
  TargetAttr target = getTarget(kernel);
  blocks = blocks ? blocks : kernel.getOccupancy().value_or(1);
  return target.getUnitShared() / blocks -
         (target.getUnitShared() - target.getBlockShared());
}

namespace {
/// Counts live tiles, going backwards. An assembler interleaves elementwise
/// work, so that only operations which need a whole tile at once are measured.
class RegisterCounter {
public:
  explicit RegisterCounter(Operation *scope)
      : scope(scope),
        hasProducts(containsAny(scope, llvm::IsaPred<MmaOp, TensorMmaOp>)) {}

  using Live = llvm::SmallDenseSet<Value, 16>;
  void visit(Block &block, Live &live);

  unsigned peak = 0;

private:
  void visit(Operation *op, Live &live);
  void use(Value value, Live &live);
  bool isRecomputed(Value tile);
  void measure(Operation *op, const Live &live, unsigned extra = 0);

  Operation *scope;
  bool hasProducts;
  DenseMap<Value, bool> recomputed;
};
} // namespace

/// Indices, masks and broadcasts are made where they are used.
bool RegisterCounter::isRecomputed(Value tile) {
  Operation *op = tile.getDefiningOp();
  if (!op)
    return false;
  if (isa<arith::ConstantOp, tile::IotaOp, tile::SplatOp, tile::BroadcastOp>(
          op))
    return true;
  if (!op->hasTrait<OpTrait::Elementwise>() && !renamesRegisters(op))
    return false;
  return recomputed.lookup(tile);
}

void RegisterCounter::use(Value value, Live &live) {
  llvm::SmallSetVector<Value, 8> reached;
  reached.insert(value);
  for (size_t i = 0; i < reached.size(); ++i) {
    Value tile = reached[i];
    Operation *op = tile.getDefiningOp();
    if (!isTile(tile))
      continue;
    if (op && (renamesRegisters(op) || isRecomputed(tile)))
      reached.insert_range(op->getOperands());
    else
      live.insert(tile);
  }
}

void RegisterCounter::measure(Operation *op, const Live &live, unsigned extra) {
  if (!scope->isAncestor(op))
    return;
  for (Value tile : live)
    extra += countRegisters(tile);
  peak = std::max(peak, extra);
}

/// What a product holds of its operands in shared memory at a time.
static unsigned countFragmentRegisters(MmaOp op) {
  if (op.isAsync())
    return 0;
  auto count = [&](Value operand, bool isLeft) {
    return isTile(operand) ? 0
                           : countRegisters(getStepLayout(op, isLeft),
                                            getTileType(operand));
  };
  return count(op.getLhs(), true) + count(op.getRhs(), false);
}

/// An assembler starts on the next elements of an operand that is converted
/// long before it has written the last, and a narrow float is converted by way
/// of float32.
static unsigned countTemporaries(WriteOp op) {
  Operation *maker = skipRenamings(op.getValue()).getDefiningOp();
  bool isConverted = maker && maker->hasTrait<OpTrait::Elementwise>();
  return isConverted && !isInTensorMemory(op.getTarget())
             ? addressRegisters + countRegisters(op.getValue())
             : 0;
}

/// One for each cp.async of a thread in the loop around `op`.
static unsigned countCopyAddresses(MmaOp op) {
  unsigned count = 0;
  if (auto loop = op->getParentOfType<scf::ForOp>())
    for (CopyAsyncOp copy : loop.getOps<CopyAsyncOp>())
      if (getRoles(copy) == Role::Consumer)
        count +=
            getLayout(copy.getAccess()->getResult(0)).registers.getNumInputs() /
            getCopyVector(copy.getAccess(), copy.getTarget().getType())
                .getNumInputs();
  return count;
}

void RegisterCounter::visit(Operation *op, Live &live) {
  if (!bitEnumContainsAny(getRoles(op), Role::Consumer))
    return;
  if (isa<ReadOp>(op) && isInTensorMemory(op->getOperand(0)))
    measure(op, live, addressRegisters);
  if (auto product = dyn_cast<MmaOp>(op)) {
    use(product.getLhs(), live);
    use(product.getRhs(), live);
    measure(op, live,
            addressRegisters + countCopyAddresses(product) +
                countFragmentRegisters(product));
  }
  // Loads keep their order among stores, so an epilogue has all of such a tile
  // beside its sums.
  if (hasProducts && isa<tile::LoadOp, tile::GatherOp>(op))
    measure(op, live, addressRegisters);
  if (op->getNumResults() == 1 && isTile(op->getResult(0)) &&
      (renamesRegisters(op) || isRecomputed(op->getResult(0))))
    return;
  for (Value result : op->getResults())
    live.erase(result);

  if (isa<scf::ForOp, scf::WhileOp, scf::IfOp>(op)) {
    if (!isa<scf::IfOp>(op))
      visitUsedValuesDefinedAbove(op->getRegions(), [&](OpOperand *operand) {
        use(operand->get(), live);
      });
    Live after = live;
    for (Region &region : op->getRegions())
      for (Block &block : region) {
        Live inside = after;
        visit(block, inside);
        live.insert_range(inside);
      }
  } else if (isa<CopyAsyncOp>(op)) {
    visitUsedValuesDefinedAbove(op->getRegions(), [&](OpOperand *operand) {
      use(operand->get(), live);
    });
  }
  for (Value operand : op->getOperands())
    use(operand, live);
  if (auto write = dyn_cast<WriteOp>(op))
    measure(op, live, countTemporaries(write));
  else if (isa<tile::ReduceOp, ConvertOp, scf::YieldOp, scf::ConditionOp>(op))
    measure(op, live);
}

void RegisterCounter::visit(Block &block, Live &live) {
  for (Operation &op : block)
    if (op.getNumResults() == 1 && isTile(op.getResult(0))) {
      bool isLight = !isa<ReadOp>(op) &&
                     llvm::all_of(op.getOperands(), [&](Value operand) {
                       return !isTile(operand) || isRecomputed(operand);
                     });
      recomputed[op.getResult(0)] = isLight;
    }
  for (Operation &op : llvm::reverse(block))
    visit(&op, live);
  for (Value argument : block.getArguments())
    live.erase(argument);
}

unsigned tilegpu::estimateRegisters(Operation *scope) {
  auto kernel = isa<tile::KernelOp>(scope)
                    ? cast<tile::KernelOp>(scope)
                    : scope->getParentOfType<tile::KernelOp>();
  RegisterCounter counter(scope);
  RegisterCounter::Live live;
  counter.visit(kernel.front(), live);
  return counter.peak + spareRegisters;
}

SharedLifetimes::SharedLifetimes(tile::KernelOp kernel) {
  uint64_t now = 0;
  kernel.walk([&](Operation *op, const WalkStage &stage) {
    if (stage.isBeforeAllRegions())
      times[op].begin = now++;
    times[op].end = now;
    if (auto alloc = dyn_cast<AllocOp>(op))
      allocations.push_back(alloc);
  });

  // The other roles may be anywhere in their regions until the join.
  for (RolesOp roles : kernel.getOps<RolesOp>()) {
    ofRoles = {getTime(roles).begin,
               getTime(*roles.getBodies()[0].getOps<JoinOp>().begin()).end};
    for (Region &region : roles.getBodies().drop_front())
      region.walk([&](Operation *op) { times[op] = ofRoles; });
  }
}

/// A use inside a loop may come round again, so it lasts as long as the loop.
Interval SharedLifetimes::getLife(AllocOp alloc) const {
  Interval life = getTime(alloc);
  for (Operation *user : getAccessors(alloc)) {
    Operation *outer = alloc->getBlock()->findAncestorOpInBlock(*user);
    // An mbarrier that is still valid is no ordinary memory.
    if (isa<ChannelOp>(user))
      outer = alloc->getParentOp();
    life.end = std::max(life.end,
                        isa<RolesOp>(outer) ? ofRoles.end : getTime(outer).end);
  }
  return life;
}

uint64_t SharedLifetimes::getPeak(Interval time,
                                  ArrayRef<AllocOp> ignored) const {
  SmallVector<std::pair<uint64_t, int64_t>> changes;
  for (AllocOp alloc : allocations)
    if (Interval life = getLife(alloc); life.overlaps(time) &&
                                        !isInTensorMemory(alloc) &&
                                        !llvm::is_contained(ignored, alloc))
      changes.append({{life.begin, alloc.getBytes()},
                      {life.end, -int64_t(alloc.getBytes())}});
  llvm::sort(changes);
  int64_t held = 0, peak = 0;
  for (auto [time, bytes] : changes)
    peak = std::max(peak, held += bytes);
  return peak;
}
