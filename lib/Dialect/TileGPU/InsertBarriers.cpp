#include "tilec/Dialect/TileGPU/Passes.h"
#include "tilec/Dialect/TileGPU/Roles.h"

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

/// As `op`, and any operations that it holds, declare them.
static Effects getEffects(Operation *op) {
  Effects effects;
  SmallVector<MemoryEffects::EffectInstance> declared;
  op->walk([&](MemoryEffectOpInterface inner) { inner.getEffects(declared); });
  for (const MemoryEffects::EffectInstance &effect : declared) {
    auto *operand = effect.getEffectValue<OpOperand *>();
    if (!operand || !isa<SharedType, tile::ArrayType>(operand->get().getType()))
      continue;
    Access access(operand, isa<MemoryEffects::Write>(effect.getEffect()));
    auto timing = Timing(effect.getStage());
    if (timing == Timing::Whole || timing == Timing::Start)
      effects.first.push_back(access);
    if (timing == Timing::Whole || timing == Timing::End)
      effects.last.push_back(access);
  }
  return effects;
}

/// Whether `op` is a thread's own load or store of one of the tiles into which
/// its shape cuts the array.
static bool movesWholeTile(Operation *op) {
  auto access = dyn_cast<tile::AccessOpInterface>(op);
  return access && !access.countsElements() &&
         !isa<CopyAsyncOp>(op->getParentOp());
}

static Value getMovedTile(Operation *op) {
  return cast<tile::AccessOpInterface>(op).getMovedTile();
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
  return movesWholeTile(a) && movesWholeTile(b) &&
         getMovedTile(a).getType() == getMovedTile(b).getType() &&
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
  // A thread reaches only its own part of a tile in tensor memory.
  if (isInTensorMemory(a) || isInTensorMemory(b))
    return false;
  AllocOp x = getAllocation(a), y = getAllocation(b);
  uint64_t xBegin = x.getOffset().value_or(0),
           yBegin = y.getOffset().value_or(0);
  return xBegin < yBegin + y.getBytes() && yBegin < xBegin + x.getBytes();
}

static void insertFences(tile::KernelOp kernel) {
  DenseSet<Operation *> readAsync;
  auto getBuffer = [](Access access) -> Operation * {
    return getAllocation(access.getPointer()->get());
  };
  kernel.walk([&](Operation *op) {
    if (op->hasTrait<UsesAsyncProxy>())
      for (Access access : getEffects(op).last)
        if (Operation *buffer = getBuffer(access);
            buffer && !isInTensorMemory(buffer->getResult(0)))
          readAsync.insert(buffer);
  });
  if (readAsync.empty())
    return;
  kernel.walk([&](Operation *op) {
    if (op->getNumRegions() != 0 ||
        llvm::none_of(getEffects(op).last, [&](Access access) {
          return access.getInt() && readAsync.contains(getBuffer(access));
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

    if (isa<tile::BarrierOp>(op))
      return pending.clear();
    // Each role is on its own, and a single thread races with no one.
    if (auto roles = dyn_cast<RolesOp>(op)) {
      for (auto [number, region] : llvm::enumerate(roles.getBodies()))
        if (Accesses own;
            !bitEnumContainsAny(roles.getRole(number), singleThreads))
          visit(region, own);
      return;
    }
    // A stage comes back only when all threads have released it.
    if (auto release = dyn_cast<ReleaseOp>(op)) {
      pending.remove_if([&](Access access) {
        AllocOp buffer = getAllocation(access.getPointer()->get());
        return buffer &&
               llvm::is_contained(release.getBuffers(), buffer.getResult());
      });
      return;
    }
    Effects effects = getEffects(op);
    bool races = llvm::any_of(effects.first, [&](Access access) {
      return llvm::any_of(
          pending, [&](Access earlier) { return mayRace(earlier, access); });
    });
    if (races) {
      // A tile can then be written while it is being computed.
      Operation *next = op;
      while (isa<WriteOp>(op) && next->getPrevNode() &&
             staysInThread(next->getPrevNode()))
        next = next->getPrevNode();
      OpBuilder builder(next);
      BarrierOp::create(builder, op->getLoc());
    }
    if (races || (op->hasTrait<HasBarrier>() && !isMemoryEffectFree(op)))
      pending.clear();
    for (Access access : effects.last)
      pending.insert(getFirstAlike(access));
  }

  /// Loads or stores of one type of tile in one array race with the same
  /// things. With one of them standing for all, few accesses are ever pending.
  Access getFirstAlike(Access access) {
    Operation *op = access.getPointer()->getOwner();
    if (!movesWholeTile(op))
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
