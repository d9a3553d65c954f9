#include "Coalescing.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

/// The least that a GPU reads from or writes to its cache.
constexpr unsigned sectorBytes = 32;

namespace {
/// Elements that are adjacent in memory along an axis of the tile.
struct Run {
  unsigned axis = 0;
  int64_t length = 1;
  int64_t vector = 1;
};
} // namespace

/// The widest vector along `axis` that is aligned wherever it starts at a
/// multiple of its length.
static int64_t getAlignedVector(tile::ArrayType array, unsigned axis) {
  unsigned elementBytes = tile::getElementBytes(array.getElementType());
  uint64_t vector =
      std::max(std::min(array.getAlign(), maxVectorBytes) / elementBytes, 1U);
  for (auto [other, stride] : llvm::enumerate(array.getStrides()))
    if (other != axis && !array.getExtents()[other].is(1))
      vector = llvm::MinAlign(vector, stride.value);
  return vector;
}

/// The best run of a gather or scatter, in which the coordinate `unit` counts
/// up while the other coordinates and the mask stay the same.
template <typename Op>
static Run findElementRun(Op op, unsigned unit, const tile::IndexFacts &facts) {
  Run best;
  for (unsigned axis = 0; axis < getTileType(getMovedTile(op)).getRank();
       ++axis) {
    tile::AxisFacts counting = facts.get(op.getIndices()[unit]).along(axis);
    int64_t length = counting.contiguity;
    for (auto [other, index] : llvm::enumerate(op.getIndices()))
      if (other != unit)
        length = std::min(length, facts.get(index).along(axis).constancy);
    int64_t vector = std::min(length, counting.divisibility);
    if (Value mask = op.getMask())
      vector = std::min(vector, facts.get(mask).along(axis).constancy);
    if (!op.getUnchecked())
      vector = llvm::MinAlign(vector,
                              op.getArray().getType().getExtents()[unit].value);
    if (length > best.length)
      best = {axis, length, vector};
  }
  return best;
}

static Run findRun(Operation *access, const tile::IndexFacts &facts) {
  Value operand = tile::getReadArray(access);
  auto array = cast<tile::ArrayType>(
      (operand ? operand : tile::getWrittenArray(access)).getType());
  Run best;
  for (unsigned unit = 0; unit < array.getRank(); ++unit) {
    if (!array.getStrides()[unit].is(1))
      continue;
    Run run =
        TypeSwitch<Operation *, Run>(access)
            .Case<tile::GatherOp, tile::ScatterOp>(
                [&](auto op) { return findElementRun(op, unit, facts); })
            .Case([&](tile::AtomicOp op) -> Run {
              Run found = findElementRun(op, unit, facts);
              return {found.axis, found.length};
            })
            .Default([&](Operation *op) -> Run {
              int64_t extent = getTileType(getMovedTile(op)).getDimSize(unit);
              // A vector must not straddle the end of the axis.
              return {unit, extent,
                      int64_t(llvm::MinAlign(extent,
                                             array.getExtents()[unit].value))};
            });
    run.vector = std::min(run.vector, getAlignedVector(array, unit));
    if (std::pair(run.vector, run.length) > std::pair(best.vector, best.length))
      best = run;
  }
  return best;
}

Coalescing::Coalescing(Operation *access, const tile::IndexFacts &facts,
                       BlockShape block)
    : block(block) {
  RankedTensorType tile = getTileType(getMovedTile(access));
  Run run = findRun(access, facts);
  Index fastest = run.length > 1 ? getAxisBits(tile.getShape(), run.axis) : 0;
  order = LinearMap::ofBits(fastest) +
          LinearMap::ofBits((tile.getNumElements() - 1) & ~fastest);
  elementBytes = tile::getElementBytes(tile);
  adjacentBits = llvm::Log2_64(run.length);
  vectorBits = llvm::Log2_64(run.vector);
  forbidsCopies = isa<tile::AtomicOp>(access) && !access->use_empty();
}

/// What a warp covers without a gap in one instruction. A thread may take two
/// vectors, as it must where its neighbours' elements are half as wide.
unsigned Coalescing::countAdjacentBytes(const RegisterLayout &layout) const {
  LinearMap adjacent = order.take(adjacentBits);
  unsigned bits =
      layout.getRunInRegisters(adjacent.take(vectorBits + 1)).size();
  while (bits < adjacentBits && layout.lanes.contains(order.columns[bits]))
    ++bits;
  return elementBytes << bits;
}

RegisterLayout
Coalescing::chooseLayout(const RegisterLayout &neighbours) const {
  RegisterLayout best = getBestLayout();
  if (forbidsCopies && neighbours.hasCopies())
    return best;
  bool isSmall = order.getNumInputs() <= 2 * block.getNumThreads();
  bool wastesNothing = countAdjacentBytes(neighbours) >=
                       std::min(countAdjacentBytes(best), sectorBytes);
  return isSmall || wastesNothing ? neighbours : best;
}
