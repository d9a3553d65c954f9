#include "Coalescing.h"
#include "tilec/Dialect/Tile/Pointers.h"
#include "tilec/Dialect/Tile/Remarks.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/FormatVariadic.h"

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
  /// The axis of the array.
  unsigned unit = 0;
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
static Run findElementRun(tile::AccessOpInterface op, unsigned unit,
                          const tile::IndexFacts &facts) {
  Run best;
  for (unsigned axis = 0; axis < getTileType(op.getMovedTile()).getRank();
       ++axis) {
    tile::AxisFacts counting = facts.get(op.getIndices()[unit]).along(axis);
    int64_t length = counting.contiguity;
    for (auto [other, index] : llvm::enumerate(op.getIndices()))
      if (other != unit)
        length = std::min(length, facts.get(index).along(axis).constancy);
    int64_t vector = std::min(length, counting.divisibility);
    if (Value mask = op.getMaskOrNull())
      vector = std::min(vector, facts.get(mask).along(axis).constancy);
    if (length > best.length)
      best = {axis, length, vector};
  }
  return best;
}

static Run findTileRun(tile::AccessOpInterface op, unsigned unit,
                       const tile::IndexFacts &facts) {
  int64_t extent = getTileType(op.getMovedTile()).getDimSize(unit);
  return {unit, extent,
          op.countsElements()
              ? std::min(extent, facts.get(op.getIndices()[unit]).divisor)
              : extent};
}

/// What is left of a vector that must not straddle the end of its axis.
static int64_t getWholeVector(tile::AccessOpInterface access, const Run &run) {
  if (run.vector == 1 || !access.checksBounds())
    return run.vector;
  return int64_t(llvm::MinAlign(
      run.vector, access.getArray().getType().getExtents()[run.unit].value));
}

/// The most bytes that one atomic instruction takes, if that is several
/// elements.
static unsigned getAtomicBytes(tile::AtomicOp op) {
  if (!isReduction(op) || op.getType().getElementType().isF64())
    return 1;
  return getTarget(op).has(Feature::VectorAdd) ? maxVectorBytes : 4;
}

static Run findRun(tile::AccessOpInterface access,
                   const tile::IndexFacts &facts) {
  tile::ArrayType array = access.getArray().getType();
  bool mayBeCut = getTarget(access).has(Feature::AsyncCopy) &&
                  feedsProductInLoop(access) && padsWithZero(access);
  Run best;
  for (unsigned unit = 0; unit < array.getRank(); ++unit) {
    if (!array.getStrides()[unit].is(1))
      continue;
    Run run = access.isScattered() ? findElementRun(access, unit, facts)
                                   : findTileRun(access, unit, facts);
    run.unit = unit;
    run.vector = std::min(run.vector, getAlignedVector(array, unit));
    if (auto atomic = dyn_cast<tile::AtomicOp>(*access))
      run.vector =
          std::clamp<int64_t>(getAtomicBytes(atomic) /
                                  tile::getElementBytes(array.getElementType()),
                              1, run.vector);
    if (!mayBeCut)
      run.vector = getWholeVector(access, run);
    if (std::pair(run.vector, run.length) > std::pair(best.vector, best.length))
      best = run;
  }
  return best;
}

bool tilegpu::feedsProductInLoop(Operation *access) {
  auto loop = access->getParentOfType<scf::ForOp>();
  if (!loop || !isa<tile::LoadOp, tile::GatherOp>(access))
    return false;
  llvm::SetVector<Value> reached(llvm::from_range, access->getResults());
  for (size_t i = 0; i < reached.size(); ++i)
    for (Operation *user : reached[i].getUsers()) {
      if (isa<tile::MmaOp>(user))
        return true;
      if (user->getNumRegions() == 0 && isMemoryEffectFree(user))
        reached.insert_range(
            llvm::make_filter_range(user->getResults(), isTile));
    }
  return false;
}

Coalescing::Coalescing(tile::AccessOpInterface access,
                       const tile::IndexFacts &facts, BlockShape block)
    : block(block) {
  RankedTensorType tile = getTileType(access.getMovedTile());
  Run run = findRun(access, facts);
  Index fastest = run.length > 1 ? getAxisBits(tile.getShape(), run.axis) : 0;
  order = LinearMap::ofBits(fastest) +
          LinearMap::ofBits((tile.getNumElements() - 1) & ~fastest);
  elementBytes = tile::getElementBytes(tile);
  adjacentBits = llvm::Log2_64(run.length);
  vectorBits = llvm::Log2_64(run.vector);
  wholeBits = llvm::Log2_64(getWholeVector(access, run));
  unitAxis = run.unit;
  forbidsCopies = isa<tile::AtomicOp>(*access) && !access->use_empty();
}

void Coalescing::annotate(tile::AccessOpInterface access) const {
  setVector(access, getVector());
  if (wholeBits < vectorBits)
    setRun(access, order.take(vectorBits), unitAxis);

  int64_t possible = 1 << vectorBits,
          wanted = std::min(
              maxVectorBytes / elementBytes,
              getLayout(access.getMovedTile()).registers.getNumInputs());
  if (possible >= wanted || isa<tile::AtomicOp>(*access))
    return;
  std::string reason = tile::blameArray(access.getArray(), wanted);
  // A pointer has no rows to pad.
  if (tile::isThroughPointer(access.getArray()) &&
      (access.isScattered() || !reason.empty()))
    reason = "its address, its strides and the bounds of its mask are not all "
             "known to be multiples of 16, or no stride is known to be 1. A "
             "launch knows that of its arguments, but not of what is loaded";
  if (reason.empty())
    reason = access.isScattered() ||
                     (access.countsElements() && adjacentBits > vectorBits)
                 ? "its indices are not known to come in aligned runs that "
                   "the mask does not split. Write them as base + ct.arange, "
                   "and mark the base with ct.assume_divisible_by"
                 : "the tile is short along the array's unit stride. Make it "
                   "longer there";
  tile::missed(access, llvm::formatv(
                           "This {0} {1} because {2}.",
                           tile::getReadArray(access) ? "load" : "store",
                           possible == 1
                               ? "is scalar"
                               : llvm::formatv("moves only {0} bytes at a time",
                                               possible * elementBytes)
                                     .str(),
                           reason));
}

/// What a warp covers without a gap in one instruction. A thread may take two
/// vectors, as it must where its neighbours' elements are half as wide, if the
/// next thread goes on from there.
unsigned Coalescing::countAdjacentBytes(const RegisterLayout &layout) const {
  LinearMap adjacent = order.take(adjacentBits);
  unsigned bits =
      layout.getRunInRegisters(adjacent.take(vectorBits + 1)).size();
  unsigned own = bits;
  while (bits < adjacentBits && layout.lanes.contains(order.columns[bits]))
    ++bits;
  return elementBytes << (bits == own && bits < adjacentBits
                              ? std::min(bits, vectorBits)
                              : bits);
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
