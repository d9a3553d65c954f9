#include "tilec/Dialect/TileCPU/Fused.h"
#include "tilec/Dialect/TileCPU/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

namespace tilec::tilecpu {
#define GEN_PASS_DEF_PACKOPERANDS
#include "tilec/Dialect/TileCPU/Passes.h.inc"
} // namespace tilec::tilecpu

using namespace mlir;
using namespace tilec;
using namespace tilec::tilecpu;

/// More rows than this gain nothing: eight sums already cover the latency of
/// two multiply-add units.
constexpr int64_t maxBandRows = 8;

/// A product of so few rows is not limited by its arithmetic.
constexpr int64_t fewRows = 4;

/// `tile`, and then each tile that it is a view of and that has no other use.
static SmallVector<Value> getViewed(Value tile) {
  SmallVector<Value> chain;
  while (tile.hasOneUse()) {
    chain.push_back(tile);
    if (!isa_and_present<tile::ReshapeOp, tile::PermuteOp>(getFusedOp(tile)))
      return chain;
    tile = tile.getDefiningOp()->getOperand(0);
  }
  return {};
}

/// Every byte is exact in a 16-bit float.
static bool isConvertedByte(ArrayRef<Value> viewed) {
  Operation *op = viewed.empty() ? nullptr : viewed.back().getDefiningOp();
  return isa_and_present<arith::SIToFPOp, arith::UIToFPOp>(op) &&
         getElementTypeOrSelf(op->getOperand(0)).isInteger(8);
}

/// Makes a factor in the type `sum` from the start, where that changes nothing.
static void widenEarly(Value tile, Type sum) {
  auto widen = [&](Value narrow) {
    return cast<ShapedType>(narrow.getType()).clone(sum);
  };
  SmallVector<Value> viewed = getViewed(tile);
  auto lookup =
      viewed.empty() ? nullptr : viewed.back().getDefiningOp<LookupOp>();
  if (lookup)
    viewed.append(getViewed(lookup.getTable()));
  auto table = lookup ? viewed.back().getDefiningOp<BufferOp>() : nullptr;
  if (table && table.getType().getElementTypeBitWidth() == 16) {
    ImplicitLocOpBuilder b(table.getLoc(), table);
    // The exponent of a float16 grows, and pushes its digits into a third byte.
    if (table.getPlanes() != 0 && getElementTypeOrSelf(table).isF16())
      table.setPlanes(3);
    table.getSourceMutable().assign(
        arith::ExtFOp::create(b, widen(table), table.getSource()));
  } else if (!isConvertedByte(viewed)) {
    return;
  }
  for (Value step : viewed)
    step.setType(widen(step));
}

/// How many terms the processor's dot products take in a lane; 1 if they are
/// not the faster way.
static unsigned chooseGroupSize(tile::MmaOp op) {
  TargetAttr target = getTarget(op);
  Type factor = getElementTypeOrSelf(op.getLhs());
  unsigned size = 1;
  if (factor.isInteger() && target.getByteDots())
    size = op.getLhsUnsigned() == op.getRhsUnsigned() ? 4 : 1;
  else if (factor.isInteger() && target.getX86())
    size = 2;
  else if (factor.isBF16() && target.getBfloatDots())
    size = getShape(op)[0] > fewRows || !isConvertedByte(getViewed(op.getRhs()))
               ? 2
               : 1;
  ArrayRef<int64_t> right = getShape(op.getRhs());
  return right[0] >= 2L * size && right[1] >= 4 ? size : 1;
}

static Value group(tile::MmaOp op, Value tile, unsigned axis, unsigned size,
                   bool isUnsigned) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  b.setInsertionPointAfterValue(tile);
  SmallVector<int64_t> shape(getShape(tile));
  shape[axis] /= size;
  return GroupOp::create(b, RankedTensorType::get(shape, b.getI32Type()), tile,
                         axis, isUnsigned);
}

static Value pack(tile::MmaOp op, Value tile, int64_t panel, bool isUnsigned) {
  Type sum = getElementTypeOrSelf(tile.getDefiningOp<GroupOp>() ? tile : op);
  if (findStored(tile) && getElementTypeOrSelf(tile) == sum &&
      panel == getShape(tile)[1])
    return tile;
  widenEarly(tile, sum);
  Operation *place = op;
  for (Operation *parent = op->getParentOp();
       parent != tile.getParentRegion()->getParentOp();
       parent = parent->getParentOp())
    if (isa<LoopLikeOpInterface>(parent))
      place = parent;
  ImplicitLocOpBuilder b(op.getLoc(), place);
  return PackOp::create(b, cast<ShapedType>(tile.getType()).clone(sum), tile,
                        panel, isUnsigned, /*slot=*/Value(), /*slots=*/0,
                        /*is_shared=*/Value(), /*key=*/{});
}

static void lower(tile::MmaOp op) {
  TargetAttr target = getTarget(op);
  Value lhs = op.getLhs(), rhs = op.getRhs();
  unsigned size = chooseGroupSize(op);
  if (size != 1) {
    lhs = group(op, lhs, 1, size, op.getLhsUnsigned());
    rhs = group(op, rhs, 0, size, op.getRhsUnsigned());
  }
  int64_t rows = getShape(op)[0], columns = getShape(op)[1],
          depth = getShape(lhs)[1], registers = target.getRegisters(),
          lanes = target.getBits() / op.getType().getElementTypeBitWidth();
  int64_t panel = std::min(columns, lanes * registers / 8);
  // Beside the sums, registers hold a row of the panel and two broadcasts.
  int64_t width = llvm::divideCeilSigned(panel, lanes);
  int64_t band = std::min({(registers - width - 2) / width, maxBandRows, rows});

  ImplicitLocOpBuilder b(op.getLoc(), op);
  auto limits = llvm::map_to_vector(
      std::array{rows, columns, depth}, [&](int64_t length) {
        return tile::getConstant(b, length, b.getI32Type());
      });
  lhs = pack(op, lhs, depth, op.getLhsUnsigned());
  rhs = pack(op, rhs, panel, op.getRhsUnsigned());
  op.replaceAllUsesWith(
      ProductOp::create(
          b, op.getAcc(), lhs, rhs, /*streamed=*/Value(), limits[0], limits[1],
          limits[2], /*wanted=*/Value(), band,
          /*streamed_rows=*/0, op.getRhsUnsigned(), size, /*skips_zeros=*/false)
          .getResult());
  op.erase();
}

namespace {
struct PackOperandsPass : tilecpu::impl::PackOperandsBase<PackOperandsPass> {
  void runOnOperation() override {
    if (failed(requireTarget(getOperation())))
      return signalPassFailure();
    getOperation().walk(lower);
  }
};
} // namespace
