#include "ContextPool.h"
#include "tilec/Dialect/Tile/Types.h"
#include "tilec/Support/ForkGuard.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace tilec;

static constexpr unsigned maxUses = 64;
static constexpr size_t maxIdleContexts = 8;

static std::mutex mutex;

/// Never destroyed, since other threads may compile while the process exits.
static std::vector<PooledContext::Slot> &getIdleSlots() {
  static auto &slots = *new std::vector<PooledContext::Slot>;
  return slots;
}

PooledContext::PooledContext() {
  ForkSafeLock lock(mutex);
  if (!getIdleSlots().empty()) {
    slot = std::move(getIdleSlots().back());
    getIdleSlots().pop_back();
    return;
  }
  slot.context =
      std::make_unique<MLIRContext>(MLIRContext::Threading::DISABLED);
  slot.context->loadDialect<arith::ArithDialect, math::MathDialect,
                            scf::SCFDialect, tile::TileDialect>();
}

PooledContext::~PooledContext() {
  ForkSafeLock lock(mutex);
  if (++slot.uses < maxUses && getIdleSlots().size() < maxIdleContexts)
    getIdleSlots().push_back(std::move(slot));
}
