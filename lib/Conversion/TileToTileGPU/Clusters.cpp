// What the blocks of a cluster each do, and what pairs of them do together.

#include "BlockSplitting.h"
#include "Halves.h"
#include "Instructions.h"
#include "tilec/Conversion/TileToTileGPU/Passes.h"
#include "tilec/Dialect/Tile/Remarks.h"
#include "tilec/Dialect/TileGPU/LoopEditor.h"
#include "tilec/Dialect/TileGPU/Roles.h"

#include "llvm/Support/FormatVariadic.h"

namespace tilec {
#define GEN_PASS_DEF_PAIRPRODUCTS
#define GEN_PASS_DEF_SPLITACROSSCLUSTER
#include "tilec/Conversion/TileToTileGPU/Passes.h.inc"
} // namespace tilec

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

/// A larger cluster needs a function attribute, and fits fewer GPUs.
constexpr unsigned mostBlocks = 8;

static unsigned countAsyncProducts(tile::KernelOp kernel) {
  unsigned count = 0;
  kernel.walk([&](tile::MmaOp product) { count += canBeAsync(product); });
  return count;
}

/// Rows first, which a pair can multiply together, but columns rather than an
/// instruction with fewer rows.
static LogicalResult halve(tile::KernelOp kernel, unsigned bit) {
  constexpr int64_t leastColumns = 64;
  tile::MmaOp largest = findLargestProduct(kernel);
  if (!largest || !canBeAsync(largest))
    return failure();
  int64_t rows = largest.getType().getDimSize(0),
          columns = largest.getType().getDimSize(1);
  bool prefersRows =
      isInChain(largest) || (rows > getInstructions(largest)[0].getM() &&
                             (bit == 0 || rows >= columns));
  for (unsigned axis : {unsigned(!prefersRows), unsigned(prefersRows)}) {
    OwningOpRef<tile::KernelOp> halved = kernel.clone();
    if ((axis == 0 || columns > leastColumns) &&
        succeeded(splitAcrossBlocks(*halved, axis, bit)) &&
        countAsyncProducts(*halved) == countAsyncProducts(kernel)) {
      kernel.getBody().takeBody(halved->getBody());
      return success();
    }
  }
  return failure();
}

static void splitAcrossCluster(tile::KernelOp kernel) {
  unsigned wanted = kernel.getNumCtas().value_or(1), bits = 0;
  kernel.removeNumCtasAttr();
  // Other code would launch one block for each of its grid.
  if (wanted == 1 || !getTarget(kernel).has(Feature::Clusters) ||
      kernel->hasAttr(standaloneName))
    return;
  removeDeadCode(kernel);
  while (1U << bits < std::min(wanted, mostBlocks) &&
         succeeded(halve(kernel, bits)))
    ++bits;
  if (bits) {
    kernel.setNumCtas(1U << bits);
    kernel.setWarpRoles(true);
    kernel.walk([](tile::AtomicOp atomic) {
      if (atomic.getScope() == tile::MemoryScope::Block)
        atomic.setScope(tile::MemoryScope::Device);
    });
  }
  if (1U << bits != wanted)
    tile::missed(
        kernel,
        llvm::formatv(
            "The hint num_ctas={0} gave way to {1} because the work has no "
            "more independent halves that each fill a {2} instruction.",
            wanted, 1U << bits, nameFastest(getTarget(kernel))));
}

static void pairProducts(tile::KernelOp kernel) {
  constexpr int64_t rows = 128, leastColumns = 32, mostColumns = 256;
  DenseMap<Value, unsigned> rankBits = findRankBits(kernel);
  Halves halves(&kernel.front());
  SmallVector<tile::MmaOp> products;
  // All of a kernel's tcgen05 instructions are for pairs, or none is.
  bool hasOther = containsAny(kernel, [&](Operation *op) {
    auto product = dyn_cast<tile::MmaOp>(op);
    ProductPlan plan =
        product ? planProduct(product, getBlockShape(kernel)) : ProductPlan();
    if (!plan.isInTensorMemory())
      return false;
    products.push_back(product);
    halves.need(product.getRhs(), getTopBit(product.getRhs(), 1));
    return plan.instruction.getM() != rows || plan.shape.n < leastColumns ||
           plan.shape.n > mostColumns || rankBits.lookup(product.getRhs()) & 1;
  });
  if (hasOther || products.empty() || !halves.isPossible() ||
      !halves.onlyRepeatsOperands())
    return;

  auto b = ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), &kernel.front());
  auto rank = RankOp::create(b, 0);
  halves.start(rank, rank);
  SmallVector<Value> parts =
      llvm::map_to_vector(products, [&](tile::MmaOp product) {
        return halves.get(product.getRhs(), getTopBit(product.getRhs(), 1));
      });
  for (auto [product, part] : llvm::zip(products, parts)) {
    product.getRhsMutable().assign(part);
    product.setPaired(true);
  }
  removeDeadCode(kernel);
}

namespace {

struct SplitAcrossClusterPass
    : tilec::impl::SplitAcrossClusterBase<SplitAcrossClusterPass> {
  void runOnOperation() override {
    if (failed(requireTarget(getOperation())))
      return signalPassFailure();
    splitAcrossCluster(getOperation());
  }
};

struct PairProductsPass : tilec::impl::PairProductsBase<PairProductsPass> {
  void runOnOperation() override {
    if (failed(requireSchedule(getOperation())))
      return signalPassFailure();
    if (getOperation().getNumCtas())
      pairProducts(getOperation());
  }
};

} // namespace
