#include "tilec/Dialect/Tile/Affine.h"
#include "tilec/Dialect/TileCPU/Fused.h"
#include "tilec/Dialect/TileCPU/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

namespace tilec::tilecpu {
#define GEN_PASS_DEF_CANONICALIZE
#include "tilec/Dialect/TileCPU/Passes.h.inc"
} // namespace tilec::tilecpu

using namespace mlir;
using namespace tilec;
using namespace tilec::tilecpu;
using arith::CmpIPredicate;

/// Whether `mask` is `iota(2) == 0`, in any shape.
static bool picksFirstOfTwo(Value mask) {
  while (auto reshape = mask.getDefiningOp<tile::ReshapeOp>())
    mask = reshape.getSource();
  auto compare = mask.getDefiningOp<arith::CmpIOp>();
  return compare && compare.getPredicate() == CmpIPredicate::eq &&
         getAllBits(mask).count == 1 &&
         compare.getLhs().getDefiningOp<tile::IotaOp>() &&
         matchPattern(compare.getRhs(), m_Zero());
}

static void recognizeInterleave(arith::SelectOp op) {
  SmallVector<Value, 3> sources;
  for (Value operand : op->getOperands()) {
    auto broadcast = operand.getDefiningOp<tile::BroadcastOp>();
    if (!broadcast)
      return;
    sources.push_back(broadcast.getSource());
  }
  if (!picksFirstOfTwo(sources[0]))
    return;
  unsigned axis =
      llvm::find(getShape(sources[0]), 2) - getShape(sources[0]).begin();
  if (sources[1].getType() != sources[2].getType() ||
      getShape(sources[1])[axis] != 1 ||
      getAllBits(sources[1]).count + 1 != getAllBits(op).count)
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  op.replaceAllUsesWith(
      InterleaveOp::create(b, op.getType(), sources[1], sources[2], axis)
          .getResult());
}

static void recognizeBounds(arith::CmpIOp op, const tile::IndexFacts &facts) {
  using enum CmpIPredicate;
  CmpIPredicate relation = op.getPredicate();
  if (!isTile(op) || !llvm::is_contained({slt, sle, sgt, sge}, relation) ||
      getElementTypeOrSelf(op.getLhs()).getIntOrFloatBitWidth() < 32)
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  tile::AffineFinder finder(b, facts);
  std::optional<tile::Affine> position = finder.find(op.getLhs()),
                              bound = finder.find(op.getRhs());
  if (!position || !bound)
    return;
  bool isNegated = relation == sgt || relation == sge;
  if (position->isUniform()) {
    std::swap(position, bound);
    isNegated = !isNegated;
  }
  bool isInclusive = (relation == sle || relation == sge) != isNegated;
  BitRanges axes = getAxisBits(op);
  const BitRange *along = llvm::find_if(axes, [&](BitRange axis) {
    return axis.count != 0 && position->getCountedBits() ==
                                  Index((axis.getLength() - 1) << axis.first);
  });
  // A run that is not aligned might wrap, and come below the bound again.
  if (along == axes.end() || !bound->isUniform() ||
      position->divisor < along->getLength())
    return;

  Value origin = position->origin, end = bound->origin;
  Type type = origin.getType(), i32 = b.getI32Type();
  Value count = b.createOrFold<arith::MinUIOp>(
      b.createOrFold<arith::SubIOp>(b.createOrFold<arith::MaxSIOp>(end, origin),
                                    origin),
      tile::getConstant(b, along->getLength() - isInclusive, type));
  if (isInclusive)
    count = b.createOrFold<arith::AddIOp>(
        count, b.createOrFold<arith::ExtUIOp>(
                   type, b.createOrFold<arith::CmpIOp>(sle, origin, end)));
  SmallVector<Value> limits;
  for (const BitRange &axis : axes)
    limits.push_back(&axis == along
                         ? tile::resize(b, count, i32)
                         : tile::getConstant(b, axis.getLength(), i32));
  Value mask = BoundsOp::create(b, op.getType(), limits);
  if (isNegated)
    mask = arith::XOrIOp::create(
        b, mask,
        arith::ConstantOp::create(
            b, DenseElementsAttr::get(cast<ShapedType>(op.getType()), true)));
  op.replaceAllUsesWith(mask);
}

static void widenSums(tile::MmaOp op) {
  RankedTensorType narrow = op.getType();
  if (!narrow.getElementType().isF16())
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  RankedTensorType wide = narrow.clone(b.getF32Type());
  op.getAccMutable().assign(arith::ExtFOp::create(b, wide, op.getAcc()));
  b.setInsertionPointAfter(op);
  op.getResult().setType(wide);
  auto rounded = arith::TruncFOp::create(b, narrow, op);
  op.getResult().replaceAllUsesExcept(rounded, rounded);
}

namespace {
struct CanonicalizePass : tilecpu::impl::CanonicalizeBase<CanonicalizePass> {
  void runOnOperation() override {
    tile::KernelOp kernel = getOperation();
    kernel.walk(widenSums);
    if (!tile::containsAny(kernel, llvm::IsaPred<tile::IotaOp>))
      return;
    tile::IndexFacts facts(kernel);
    kernel.walk(recognizeInterleave);
    kernel.walk([&](arith::CmpIOp op) { recognizeBounds(op, facts); });
    IRRewriter rewriter(&getContext());
    (void)runRegionDCE(rewriter, kernel->getRegions());
  }
};
} // namespace
