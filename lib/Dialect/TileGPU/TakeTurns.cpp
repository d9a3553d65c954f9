
#include "tilec/Dialect/TileGPU/Passes.h"
#include "tilec/Dialect/TileGPU/Pressure.h"
#include "tilec/Dialect/TileGPU/Roles.h"

namespace tilec::tilegpu {
#define GEN_PASS_DEF_TAKETURNS
#include "tilec/Dialect/TileGPU/Passes.h.inc"
} // namespace tilec::tilegpu

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

/// In registers that are computed. Less is not worth two barriers.
constexpr unsigned leastWork = 128;

/// Whether other warps may have to get somewhere before `op` can end.
static bool mayWait(Operation *op) {
  return containsAny(op, [](Operation *inner) {
    return isa<MmaOp, MmaWaitOp, AcquireOp, ReleaseOp, tile::BarrierOp,
               tile::AtomicOp, tile::FailOp, tile::InlinePTXOp>(inner) ||
           (inner->hasTrait<HasBarrier>() && !isMemoryEffectFree(inner));
  });
}

static void takeTurns(scf::ForOp loop) {
  auto products = llvm::to_vector(loop.getOps<MmaOp>());
  if (products.size() < 2 || !products.front().isAsync())
    return;
  Operation *start = products.front(), *end = nullptr, *from = start;
  unsigned most = leastWork, work = 0;
  for (Operation *op = start; op != products.back();) {
    op = op->getNextNode();
    if (op->hasTrait<OpTrait::Elementwise>())
      work += countRegisters(op->getResult(0));
    if (!mayWait(op))
      continue;
    if (work >= most)
      std::tie(start, end, most) = std::tuple(from, op, work);
    from = op;
    work = 0;
  }
  if (!end)
    return;
  ImplicitLocOpBuilder b(start->getLoc(), start->getNextNode());
  TurnOp::create(b, /*passes=*/false);
  b.setInsertionPoint(end);
  TurnOp::create(b, /*passes=*/true);
}

namespace {

struct TakeTurnsPass : tilegpu::impl::TakeTurnsBase<TakeTurnsPass> {
  void runOnOperation() override {
    if (getOperation().getNumWarps() == 2 * groupWarps)
      for (RolesOp roles : getOperation().getOps<RolesOp>())
        roles.getBodies()[0].walk(takeTurns);
  }
};

} // namespace
