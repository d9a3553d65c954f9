#include "Joins.h"

#include "tilec/Dialect/Tile/Pointers.h"
#include "tilec/Dialect/TileCPU/Fused.h"

using namespace mlir;

namespace tilec::tilecpu {

/// More streams than this in one loop outrun a core's write buffers.
constexpr unsigned maxJoinedStores = 4;

/// Such a tile is never transposed on the way: its operands already have been.
static bool isElementwise(Value tile) {
  Operation *op = tile.getDefiningOp();
  return op && op->hasTrait<OpTrait::Elementwise>();
}

/// Whether `first` and then `second` may be written a vector of each at a time.
/// Two tiles of one shape in one array are the same elements or have none in
/// common.
static bool canInterleave(tile::StoreOp first, tile::StoreOp second) {
  auto isPlain = [](tile::StoreOp op) {
    return isElementwise(op.getValue()) &&
           getUnitStrideBits(op.getValue(), op.getArray()).contains(0);
  };
  return isPlain(first) && isPlain(second) &&
         getShape(first.getValue()) == getShape(second.getValue()) &&
         (first.getArray() == second.getArray()
              ? !first.getArray().getType().getSelfOverlap() &&
                    !first.getInElements() && !second.getInElements()
              : !tile::mayAlias(first.getArray(), second.getArray()) ||
                    tile::areSideBySide(first, second));
}

void joinStores(Block &block) {
  SmallVector<tile::StoreOp, maxJoinedStores> group;
  for (Operation &op : block) {
    auto store = dyn_cast<tile::StoreOp>(op);
    auto canPass = [&](tile::StoreOp earlier) {
      if (store)
        return group.size() < maxJoinedStores && canInterleave(earlier, store);
      if (auto load = dyn_cast<tile::LoadOp>(op))
        return !tile::mayAlias(load.getArray(), earlier.getArray());
      return op.getNumRegions() == 0 && isMemoryEffectFree(&op);
    };
    if (!llvm::all_of(group, canPass))
      group.clear();
    if (!store)
      continue;
    for (tile::StoreOp earlier : group) {
      earlier->moveBefore(store);
      earlier->setAttr(joinedName, UnitAttr::get(op.getContext()));
    }
    group.push_back(store);
  }
}

void joinReduction(BufferOp buffer) {
  if (!isElementwise(buffer.getSource()))
    return;
  Operation *first = nullptr;
  for (Operation *user : buffer->getUsers())
    if (isa<tile::ReduceOp>(user) && user->getNumOperands() == 1 &&
        user->getBlock() == buffer->getBlock() &&
        (!first || user->isBeforeInBlock(first)))
      first = user;
  if (!first)
    return;
  first->moveAfter(buffer);
  buffer->setAttr(joinedName, UnitAttr::get(buffer.getContext()));
}

} // namespace tilec::tilecpu
