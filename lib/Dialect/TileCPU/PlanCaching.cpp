#include "Forecast.h"
#include "tilec/Dialect/TileCPU/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

namespace tilec::tilecpu {
#define GEN_PASS_DEF_PLANCACHING
#include "tilec/Dialect/TileCPU/Passes.h.inc"
} // namespace tilec::tilecpu

using namespace mlir;
using namespace tilec;
using namespace tilec::tilecpu;
using arith::CmpIPredicate;

/// How far `op` moves until it next runs, in bytes.
static Value findDistance(Scalars &scalars, tile::AccessOpInterface op) {
  auto loop = op->getParentOfType<scf::ForOp>();
  Forecast now(scalars), later(scalars);
  later.advancePast(loop);
  if (loop)
    later.restart(loop);
  Value next = later.findAddress(op);
  if (loop) {
    Forecast soon(scalars);
    soon.advance(loop);
    Value goesOn = scalars.build<arith::CmpIOp>(
        CmpIPredicate::slt,
        scalars.build<arith::AddIOp>(loop.getInductionVar(), loop.getStep()),
        loop.getUpperBound());
    next = scalars.build<arith::SelectOp>(goesOn, soon.findAddress(op), next);
  }
  return scalars.build<arith::SubIOp>(next, now.findAddress(op));
}

/// The processor cannot foresee the next tile, since each of its rows starts a
/// new stream. For each load that is worth fetching ahead, the nest that does.
static llvm::MapVector<Value, Operation *> findFetchers(tile::KernelOp kernel) {
  llvm::MapVector<Value, Operation *> fetchers;
  DenseMap<Value, Operation *> readers;
  kernel.walk([&](Operation *op) {
    if (!isa<BufferOp, PackOp, ProductOp, tile::ReduceOp, tile::ScanOp,
             tile::StoreOp, tile::ScatterOp>(op))
      return;
    Operation *host = getHost(op);
    // These take long enough to hide what is fetched for their operands.
    if (isa<PackOp, BufferOp>(op) && op->hasOneUse()) {
      Operation *user = *op->user_begin();
      if (user->getBlock() == op->getBlock() &&
          isa<ProductOp, tile::AtomicOp>(user))
        host = user;
    }
    for (Input input : getInputs(op->getOperands())) {
      Operation *access = getFusedOp(input.tile);
      if (!access || getAllBits(input.tile).count == 0 ||
          access->getParentOfType<scf::ForOp>() !=
              host->getParentOfType<scf::ForOp>())
        continue;
      bool isReread =
          readers.try_emplace(input.tile, host).first->second != host;
      bool hasRows =
          getInnermostBits(input.tile).count < getAllBits(input.tile).count;
      if (isa<ProductOp, tile::AtomicOp>(host)
              ? isa<tile::LoadOp>(access)
              : isReread || (hasRows && isa<tile::ReduceOp>(host)))
        fetchers[input.tile] = host;
    }
  });
  return fetchers;
}

/// Such stores are not ordered by a release, and drop the line from the cache,
/// where a read would want it.
static void markNontemporalStores(tile::KernelOp kernel) {
  if (tile::containsAny(kernel, tile::isSynchronizing))
    return;
  llvm::SmallSetVector<Value, 8> read;
  kernel.walk([&](Operation *op) {
    if (Value array = tile::getReadArray(op))
      read.insert(array);
  });
  kernel.walk([&](tile::AccessOpInterface op) {
    Value tile = op.getMovedTile();
    BitRange run = op.isScattered() ? getInnermostBits(tile)
                                    : getUnitStrideBits(tile, op.getArray());
    if (isa<tile::StoreOp, tile::ScatterOp>(*op) && run.first == 0 &&
        tile::getElementBytes(getElementTypeOrSelf(tile)) * run.getLength() >=
            lineBytes &&
        llvm::none_of(read, [&](Value array) {
          return tile::mayAlias(array, op.getArray());
        }))
      op->setAttr(nontemporalName, UnitAttr::get(op.getContext()));
  });
}

namespace {
struct PlanCachingPass : tilecpu::impl::PlanCachingBase<PlanCachingPass> {
  void runOnOperation() override {
    tile::KernelOp kernel = getOperation();
    if (failed(requireTarget(kernel)))
      return signalPassFailure();
    // Arm's cores bypass the cache by themselves.
    if (getTarget(kernel).getX86())
      markNontemporalStores(kernel);
    auto fetchers = findFetchers(kernel);
    if (fetchers.empty())
      return;
    Scalars scalars(kernel);
    for (auto [tile, host] : fetchers) {
      Value distance =
          findDistance(scalars, tile.getDefiningOp<tile::AccessOpInterface>());
      if (matchPattern(distance, m_Zero()) ||
          !scalars.isAvailable(distance, host))
        continue;
      ImplicitLocOpBuilder b(tile.getLoc(), host);
      PrefetchOp::create(b, tile, distance);
    }
  }
};
} // namespace
