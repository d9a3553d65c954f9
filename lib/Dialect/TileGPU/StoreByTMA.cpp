#include "tilec/Dialect/TileGPU/HostArrays.h"
#include "tilec/Dialect/TileGPU/Passes.h"

namespace tilec::tilegpu {
#define GEN_PASS_DEF_STOREBYTMA
#include "tilec/Dialect/TileGPU/Passes.h.inc"
} // namespace tilec::tilegpu

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

/// TMA's stores are in no order with the block's other accesses.
static bool isUnobserved(tile::StoreOp store, tile::KernelOp kernel) {
  auto observes = [&](Operation *op) {
    bool mayTouch = llvm::any_of(op->getOperands(), [&](Value operand) {
      return isa<tile::ArrayType>(operand.getType()) &&
             tile::mayAlias(operand, store.getArray());
    });
    bool isAccess = !isMemoryEffectFree(op) && op != store;
    return (isAccess && mayTouch) || isa<tile::AtomicOp>(op) ||
                   tile::isSynchronizing(op)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return isKernelArgument(store.getArray()) &&
         findHostArray(store.getArray()) &&
         !store.getArray().getType().getSelfOverlap() &&
         !kernel.walk(observes).wasInterrupted();
}

/// Panels along the tile's last axis, if TMA can store them.
static SharedType findSource(tile::StoreOp store) {
  RankedTensorType tile = getTileType(store.getValue());
  unsigned elementBytes = tile::getElementBytes(tile);
  int64_t columns = tile.getRank() < 2 ? 1 : tile.getShape().back();
  int64_t rows = tile.getNumElements() / columns;
  if (columns * elementBytes < Panels::minBytes || rows < Panels::patternRows)
    return {};
  // TMA may write all of the 16 bytes in which a row ends.
  if (!store.getArray().getType().getExtents().back().isMultipleOf(
          maxVectorBytes / elementBytes))
    return {};
  auto type = SharedType::get(
      store.getContext(), tile,
      Panels::along(std::array{rows, columns}, 1, columns, elementBytes)
          .getOffsets(elementBytes));
  return findBox(store.getArray().getType(), type) ? type : SharedType();
}

namespace {
struct StoreByTMAPass : tilegpu::impl::StoreByTMABase<StoreByTMAPass> {
  void runOnOperation() override {
    tile::KernelOp kernel = getOperation();
    uint64_t room = 0;
    kernel.walk([&](TMALoadOp copy) {
      room = std::max(room, getAllocation(copy.getTarget()).getBytes());
    });
    // Until the roles have joined, the stages are in use.
    auto joins = kernel.getOps<JoinOp>();
    for (auto store :
         llvm::make_early_inc_range(kernel.getOps<tile::StoreOp>())) {
      if (!joins.empty() && store->isBeforeInBlock(*joins.begin()))
        continue;
      auto convert = store.getValue().getDefiningOp<ConvertOp>();
      if (!room || store.getNoBulk() || store.getInElements() || !convert ||
          !convert->hasOneUse() || !convert.crossesThreads() ||
          !isUnobserved(store, kernel))
        continue;
      SharedType type = findSource(store);
      if (!type || type.getBytes() > room)
        continue;
      ImplicitLocOpBuilder b(store.getLoc(), store);
      Value source = AllocOp::create(b, type);
      WriteOp::create(b, convert.getSource(), source);
      TMAStoreOp::create(b, source, store.getArray(), store.getIndices());
      store.erase();
      convert.erase();
    }
  }
};
} // namespace
