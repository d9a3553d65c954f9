#include "tilec/Dialect/Tile/Remarks.h"
#include "tilec/Dialect/TileCPU/Bits.h"
#include "tilec/Dialect/TileCPU/Passes.h"

namespace tilec::tilecpu {
#define GEN_PASS_DEF_COMBINEATOMICS
#include "tilec/Dialect/TileCPU/Passes.h.inc"
} // namespace tilec::tilecpu

using namespace mlir;
using namespace tilec;
using namespace tilec::tilecpu;

/// A table of more sums than this would leave the second-level cache.
constexpr int64_t mostSums = 1 << 16;

/// Fewer additions than this do not pay for clearing a table.
constexpr int64_t smallestTile = 32;

/// Each table has code of its own, and memory in every thread.
constexpr size_t mostTables = 4;

/// Sums of floats are left out: they would round differently.
static bool onlyCounts(Operation *op) {
  auto atomic = dyn_cast<tile::AtomicOp>(op);
  return atomic && atomic.getKind() == tile::AtomicKind::Add &&
         atomic.use_empty() && atomic.getType().getElementType().isInteger();
}

/// Why a block might notice that `op` is put off; empty if none can.
static std::string findObstacle(tile::AtomicOp op) {
  std::string obstacle;
  op->getParentOfType<tile::KernelOp>().walk(
      [&](tile::AccessOpInterface other) {
        if (isa<tile::AtomicOp>(*other) && !other->use_empty())
          obstacle = "the kernel uses the result of an atomic";
        else if (tile::mayAlias(op.getArray(), other.getArray()) &&
                 (!onlyCounts(other) ||
                  getElementTypeOrSelf(other.getMovedTile()) !=
                      op.getType().getElementType()))
          obstacle = "the kernel has another access to the memory of " +
                     tile::getArrayName(op.getArray());
      });
  return obstacle;
}

namespace {
struct CombineAtomicsPass
    : tilecpu::impl::CombineAtomicsBase<CombineAtomicsPass> {
  void runOnOperation() override {
    SmallVector<tile::AtomicOp> candidates;
    getOperation().walk([&](tile::AtomicOp op) {
      BlockArgument root = tile::getParameter(op.getArray());
      if (onlyCounts(op) && op.getType().getNumElements() >= smallestTile &&
          root && candidates.size() < mostTables)
        candidates.push_back(op);
    });
    for (tile::AtomicOp op : candidates) {
      if (std::string obstacle = findObstacle(op); !obstacle.empty())
        tile::missed(op, "Each of these additions locks its element because " +
                             obstacle + ".");
      else
        op->setAttr(combinedName,
                    Builder(&getContext()).getI64IntegerAttr(mostSums));
    }
  }
};
} // namespace
