#include "Coalescing.h"
#include "tilec/Conversion/TileToTileGPU/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace tilec {
#define GEN_PASS_DEF_SEPARATEPADDING
#include "tilec/Conversion/TileToTileGPU/Passes.h.inc"
} // namespace tilec

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;
using arith::CmpIPredicate;

/// A smaller tile is as well off in registers.
constexpr int64_t leastBytes = 4096;

/// Which elements of the tile are inside the array along `axis`.
static Value findInside(ImplicitLocOpBuilder &b, tile::LoadOp load,
                        unsigned axis) {
  Type i32 = b.getI32Type(), i64 = b.getI64Type();
  auto clamp = [&](Value value, int64_t low, int64_t high) {
    return b.createOrFold<arith::MinSIOp>(
        b.createOrFold<arith::MaxSIOp>(value, getConstant(b, low, i64)),
        getConstant(b, high, i64));
  };
  int64_t size = load.getType().getDimSize(axis),
          unit = load.getInElements() ? 1 : size;
  Value start = b.createOrFold<arith::MulIOp>(
      clamp(resize(b, load.getIndices()[axis], i64), -size,
            (int64_t(1) << 62) / unit),
      getConstant(b, unit, i64));
  auto locate = [&](Value coordinate) {
    return resize(
        b, clamp(b.createOrFold<arith::SubIOp>(coordinate, start), 0, size),
        i32);
  };
  Value extent = b.createOrFold<tile::ExtentOp>(
      load.getArray().getType().getIndexType(), load.getArray(), axis);
  Value first = locate(getConstant(b, 0, i64)),
        end = locate(resize(b, extent, i64));

  auto line = RankedTensorType::get(size, i32);
  Value inside = arith::CmpIOp::create(
      b, CmpIPredicate::ult,
      arith::SubIOp::create(b, tile::IotaOp::create(b, line),
                            tile::SplatOp::create(b, line, first)),
      tile::SplatOp::create(b, line, arith::SubIOp::create(b, end, first)));
  RankedTensorType mask = load.getType().clone(b.getI1Type());
  SmallVector<int64_t> alone(mask.getRank(), 1);
  alone[axis] = size;
  return b.createOrFold<tile::BroadcastOp>(
      mask, b.createOrFold<tile::ReshapeOp>(mask.clone(alone), inside));
}

static Value findInside(ImplicitLocOpBuilder &b, tile::GatherOp gather,
                        unsigned axis) {
  auto spread = [&](Value value) -> Value {
    if (!isTile(value))
      value = tile::SplatOp::create(b, gather.getType().clone(value.getType()),
                                    value);
    return value;
  };
  Value index = spread(gather.getIndices()[axis]);
  Type type = gather.getArray().getType().getIndexType();
  Value extent = b.createOrFold<tile::ExtentOp>(type, gather.getArray(), axis);
  if (getElementTypeOrSelf(index).getIntOrFloatBitWidth() <
      type.getIntOrFloatBitWidth())
    index = arith::ExtSIOp::create(b, gather.getType().clone(type), index);
  return arith::CmpIOp::create(
      b, CmpIPredicate::ult, index,
      spread(resize(b, extent, getElementTypeOrSelf(index))));
}

static void separate(tile::AccessOpInterface access) {
  RankedTensorType type = getTileType(access.getMovedTile());
  if (!feedsProductInLoop(access) || padsWithZero(access) ||
      type.getNumElements() * tile::getElementBytes(type) < leastBytes)
    return;
  ImplicitLocOpBuilder b(access.getLoc(), access);
  auto load = dyn_cast<tile::LoadOp>(*access);
  auto gather = dyn_cast<tile::GatherOp>(*access);
  Value padding = load ? arith::ConstantOp::create(b, load.getPaddingAttr())
                       : gather.getPadding();
  if (!isTile(padding))
    padding = tile::SplatOp::create(b, type, padding);
  if (load)
    load.removePaddingAttr();
  else
    gather.getPaddingMutable().assign(
        arith::ConstantOp::create(b, b.getZeroAttr(type.getElementType())));

  b.setInsertionPointAfter(access);
  Value inside = access.getMaskOrNull();
  for (unsigned axis = 0;
       access.checksBounds() && axis < access.getIndices().size(); ++axis) {
    Value along =
        load ? findInside(b, load, axis) : findInside(b, gather, axis);
    inside = inside ? arith::AndIOp::create(b, inside, along) : along;
  }
  if (!inside)
    return;
  auto padded =
      arith::SelectOp::create(b, inside, access.getMovedTile(), padding);
  access.getMovedTile().replaceAllUsesExcept(padded, padded);
}

namespace {
struct SeparatePaddingPass
    : tilec::impl::SeparatePaddingBase<SeparatePaddingPass> {
  void runOnOperation() override {
    if (failed(requireTarget(getOperation())))
      return signalPassFailure();
    if (getTarget(getOperation()).has(Feature::AsyncCopy))
      getOperation().walk(separate);
  }
};
} // namespace
