#include "tilec/Dialect/Tile/Remarks.h"
#include "tilec/Dialect/TileCPU/Fused.h"
#include "tilec/Dialect/TileCPU/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

namespace tilec::tilecpu {
#define GEN_PASS_DEF_STREAMWEIGHTS
#include "tilec/Dialect/TileCPU/Passes.h.inc"
} // namespace tilec::tilecpu

using namespace mlir;
using namespace tilec;
using namespace tilec::tilecpu;

/// With more rows, packing costs less than keeping the sums in memory.
constexpr int64_t mostRows = ProductOp::mostRowsAtOnce;

/// Pairs of bfloat16 that run along the columns get dot products only if
/// packed.
constexpr int64_t mostRowsOfPairs = 4;

/// No GPU has a taller tile, and nobody picks one for a few rows on a CPU.
constexpr int64_t tallestTile = 256;

/// Up to how many rows `weights` are best streamed; 0 if they cannot be.
static int64_t countStreamedRows(ProductOp op, Value weights) {
  if (runsAlongColumns(op, weights))
    return op.hasBfloatPairs() ? mostRowsOfPairs : mostRows;
  BitRanges axes = getAxisBits(weights);
  BitRange run = getContiguousBits(weights);
  int64_t lanes =
      getTarget(op).getBits() / op.getType().getElementTypeBitWidth();
  // Each sum then ends by adding up its lanes, which needs enough terms to pay.
  if (run.first == axes[0].first && axes[0].getLength() >= lanes)
    return std::min(mostRows, axes[0].getLength() / lanes);
  return 0;
}

static void stream(ProductOp op) {
  auto pack = op.getPacked().getDefiningOp<PackOp>();
  // One that is packed before a loop is used many times.
  if (!pack || pack->getBlock() != op->getBlock())
    return;
  Value weights = skipTrim(pack.getSource());
  int64_t rows = getShape(op)[0], most = countStreamedRows(op, weights);
  if (rows <= mostRows && rows > most && getContiguousBits(weights).first != 0)
    tile::missed(op, "This product of few rows packs its right operand because "
                     "it has too few terms. Use a deeper tile.");
  if (rows > most && (most == 0 || rows > tallestTile ||
                      matchPattern(op.getRows(), m_Constant())))
    return;
  // Beside a pack, more rows of dot products would take too long to compile.
  if (rows > most && getContiguousBits(weights).first != 0)
    most = 1;
  op.getStreamedMutable().assign(weights);
  op.setStreamedRows(std::min(rows, most));

  auto trim = pack.getSource().getDefiningOp<TrimOp>();
  ImplicitLocOpBuilder b(op.getLoc(), pack);
  auto constant = [&](int64_t n) {
    return tile::getConstant(b, n, b.getI32Type());
  };
  if (rows <= most) {
    op.getPackedMutable().clear();
    pack.erase();
  } else {
    // None of it is needed when the product streams.
    SmallVector<Value> limits =
        trim ? SmallVector<Value>(trim.getLimits())
             : llvm::map_to_vector(getShape(weights), constant);
    Value streams = arith::CmpIOp::create(b, arith::CmpIPredicate::sle,
                                          op.getRows(), constant(most));
    for (Value &limit : limits)
      limit = arith::SelectOp::create(b, streams, constant(0), limit);
    pack.getSourceMutable().assign(TrimOp::create(b, weights, limits));
  }
  if (trim)
    trim.erase();
}

namespace {
struct StreamWeightsPass : tilecpu::impl::StreamWeightsBase<StreamWeightsPass> {
  void runOnOperation() override {
    if (failed(requireTarget(getOperation())))
      return signalPassFailure();
    getOperation().walk(stream);
  }
};
} // namespace
