#include "tilec/Dialect/TileGPU/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/SetVector.h"

namespace tilec::tilegpu {
#define GEN_PASS_DEF_INSERTBARRIERS
#include "tilec/Dialect/TileGPU/Passes.h.inc"
} // namespace tilec::tilegpu

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

namespace {
/// The operand that names an array or shared memory, and whether it is written.
using Access = llvm::PointerIntPair<OpOperand *, 1, bool>;
using Accesses = llvm::SetVector<Access>;

/// What an operation does to memory as it starts, which must not race with
/// what went before, and what it leaves for later operations to race with.
struct Effects {
  SmallVector<Access> first;
  SmallVector<Access> last;
};
} // namespace

static Effects getEffects(Operation *op) {
  Effects effects;
  for (OpOperand &operand : op->getOpOperands()) {
    Value memory = operand.get();
    if (!isa<SharedType, tile::ArrayType>(memory.getType()))
      continue;
    Access read(&operand, false), write(&operand, true);
    if (isa<ConvertOp>(op))
      return {{write}, {read}};
    if (isa<WriteOp>(op) && memory.getDefiningOp<StageOp>())
      return {{write}, {}};
    if (isa<WaitOp>(op))
      effects.last.push_back(write);
    if (isa<FinishOp, AwaitOp, FillOp, OpenOp>(op))
      effects.last.push_back(read);
    if (isa<OpenOp, CloseOp>(op))
      effects.first.push_back(write);
    if (isa<CloseOp>(op))
      effects.last.push_back(write);
    if (auto copy = dyn_cast<CopyAsyncOp>(op)) {
      effects = getEffects(copy.getAccess());
      effects.first.push_back(write);
    }
    bool writes = hasEffect<MemoryEffects::Write>(op, memory);
    if (writes || hasEffect<MemoryEffects::Read>(op, memory)) {
      effects.first.push_back(writes ? write : read);
      effects.last.push_back(writes ? write : read);
    }
  }
  return effects;
}

/// Tiles of one shape cut an array at the same places, so in one layout an
/// element always falls to the same thread. A thread with a copy reads it too,
/// but does not store it.
static bool staysInOneThread(Access first, Access second) {
  Operation *a = first.getPointer()->getOwner(),
            *b = second.getPointer()->getOwner();
  Value array = first.getPointer()->get();
  if (array != second.getPointer()->get() ||
      cast<tile::ArrayType>(array.getType()).getSelfOverlap())
    return false;
  // An array that a loop defines starts somewhere else in each iteration.
  for (Operation *around = array.getParentBlock()->getParentOp(); around;
       around = around->getParentOp())
    if (isa<scf::ForOp, scf::WhileOp>(around))
      return false;
  for (Operation *op : {a, b})
    if (!isa<tile::LoadOp, tile::StoreOp>(op) ||
        isa<CopyAsyncOp>(op->getParentOp()))
      return false;
  return getMovedTile(a).getType() == getMovedTile(b).getType() &&
         (first.getInt() == second.getInt() ||
          !getLayout(getMovedTile(a)).hasCopies());
}

/// One thread releases or acquires for its whole block.
static bool needsOrder(Access first, Access second) {
  auto before = dyn_cast<tile::AtomicOp>(first.getPointer()->getOwner()),
       after = dyn_cast<tile::AtomicOp>(second.getPointer()->getOwner());
  return (before && before.acquires()) || (after && after.releases());
}

static bool mayRace(Access first, Access second) {
  Value a = first.getPointer()->get(), b = second.getPointer()->get();
  bool isShared = isa<SharedType>(a.getType());
  if ((!first.getInt() && !second.getInt()) ||
      isShared != isa<SharedType>(b.getType()))
    return false;
  if (!isShared)
    return needsOrder(first, second) ||
           (tile::mayAlias(a, b) && !staysInOneThread(first, second));
  AllocOp x = getAllocation(a), y = getAllocation(b);
  uint64_t xBegin = x.getOffset().value_or(0),
           yBegin = y.getOffset().value_or(0);
  return xBegin < yBegin + y.getBytes() && yBegin < xBegin + x.getBytes();
}

static void insertFences(tile::KernelOp kernel) {
  DenseSet<Value> readAsync;
  kernel.walk([&](FinishOp op) { readAsync.insert_range(op.getBuffers()); });
  kernel.walk([&](StoreBulkOp op) { readAsync.insert(op.getSource()); });
  kernel.walk([&](Operation *op) {
    if (!isa<WriteOp, WaitOp>(op) ||
        llvm::none_of(op->getOperands(), [&](Value operand) {
          return readAsync.contains(operand);
        }))
      return;
    OpBuilder builder(op->getContext());
    builder.setInsertionPointAfter(op);
    FenceOp::create(builder, op->getLoc());
  });
}

namespace {
/// Carries the accesses made since the last barrier through the program.
class HazardWalker {
public:
  void visit(Region &region, Accesses &pending) {
    for (Operation &op : region.getOps())
      visit(&op, pending);
  }

private:
  void visit(Operation *op, Accesses &pending) {
    if (isa<scf::ForOp, scf::WhileOp>(op))
      return visitLoop(op, pending);
    if (auto branch = dyn_cast<scf::IfOp>(op)) {
      Accesses otherwise = pending;
      visit(branch.getThenRegion(), pending);
      visit(branch.getElseRegion(), otherwise);
      pending.set_union(otherwise);
      return;
    }
    if (isa<BarrierOp>(op))
      return pending.clear();

    Effects effects = getEffects(op);
    bool races = llvm::any_of(effects.first, [&](Access access) {
      return llvm::any_of(
          pending, [&](Access earlier) { return mayRace(earlier, access); });
    });
    if (races) {
      OpBuilder builder(op);
      BarrierOp::create(builder, op->getLoc());
    }
    // These have a barrier of their own.
    if (races || (isa<ConvertOp, OpenOp>(op) && !effects.last.empty()))
      pending.clear();
    for (Access access : effects.last)
      pending.insert(getFirstAlike(access));
  }

  /// Loads or stores of one type of tile in one array race with the same
  /// things. With one of them standing for all, few accesses are ever pending.
  Access getFirstAlike(Access access) {
    Operation *op = access.getPointer()->getOwner();
    if (!isa<tile::LoadOp, tile::StoreOp>(op) ||
        isa<CopyAsyncOp>(op->getParentOp()))
      return access;
    return firstAlike
        .try_emplace({access.getPointer()->get(), getMovedTile(op).getType(),
                      op->getName()},
                     access)
        .first->second;
  }

  /// Remembering what comes round the back edge saves a nested loop from
  /// finding it again, which would take time exponential in the depth.
  void visitLoop(Operation *loop, Accesses &pending) {
    pending.set_union(comesRound.lookup(loop));
    Accesses leaving;
    for (bool grew = true; grew;) {
      Accesses inside = pending;
      for (Region &region : loop->getRegions()) {
        visit(region, inside);
        leaving.set_union(inside);
      }
      grew = pending.set_union(inside);
      comesRound[loop].set_union(inside);
    }
    pending.set_union(leaving);
  }

  DenseMap<Operation *, Accesses> comesRound;
  DenseMap<std::tuple<Value, Type, OperationName>, Access> firstAlike;
};

struct InsertBarriersPass
    : tilegpu::impl::InsertBarriersBase<InsertBarriersPass> {
  void runOnOperation() override {
    insertFences(getOperation());
    Accesses pending;
    HazardWalker().visit(getOperation().getBody(), pending);
  }
};
} // namespace
