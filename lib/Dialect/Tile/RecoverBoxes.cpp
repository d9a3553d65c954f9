#include "Strided.h"
#include "tilec/Dialect/Tile/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/RegionUtils.h"

namespace tilec::tile {
#define GEN_PASS_DEF_RECOVERBOXES
#include "tilec/Dialect/Tile/Passes.h.inc"
} // namespace tilec::tile

using namespace mlir;
using namespace tilec;
using namespace tilec::tile;

/// How many of the first `length` positions are within `limit`.
static Value countWithin(ImplicitLocOpBuilder &b, const Limit &limit,
                         int64_t length) {
  using enum arith::CmpIPredicate;
  Type type = limit.origin.getType();
  Value end = limit.isSigned
                  ? b.createOrFold<arith::MaxSIOp>(limit.bound, limit.origin)
                  : b.createOrFold<arith::MaxUIOp>(limit.bound, limit.origin);
  Value count = b.createOrFold<arith::MinUIOp>(
      b.createOrFold<arith::SubIOp>(end, limit.origin),
      getConstant(b, length - limit.isInclusive, type));
  if (!limit.isInclusive)
    return count;
  Value hasAny = b.createOrFold<arith::CmpIOp>(limit.isSigned ? sle : ule,
                                               limit.origin, limit.bound);
  return b.createOrFold<arith::AddIOp>(
      count, b.createOrFold<arith::ExtUIOp>(type, hasAny));
}

static SmallVector<Value> getExtents(ImplicitLocOpBuilder &b,
                                     ArrayRef<int64_t> shape,
                                     const Conjunction &mask, Type type) {
  SmallVector<Value> extents(shape.size());
  for (const Limit &limit : mask.limits) {
    Value count = resize(b, countWithin(b, limit, shape[limit.axis]), type),
          &extent = extents[limit.axis];
    extent = extent ? b.createOrFold<arith::MinUIOp>(extent, count) : count;
  }
  for (auto [extent, length] : llvm::zip(extents, shape))
    if (!extent)
      extent = getConstant(b, length, type);
  for (Value holds : mask.conditions)
    extents[0] = b.createOrFold<arith::SelectOp>(holds, extents[0],
                                                 getConstant(b, 0, type));
  return extents;
}

/// The box as an array of its own, if the offsets and the mask describe one.
static Value findBox(ImplicitLocOpBuilder &b, AccessOpInterface access,
                     const IndexFacts &facts) {
  StridedFinder finder(b, facts);
  Value offsets = access.getIndices()[0];
  std::optional<Strided> form = finder.find(offsets);
  ArrayRef<int64_t> shape = getShape(access.getMovedTile());
  if (!form || form->strides.size() != shape.size())
    return {};
  // What repeats along an axis is best read once, as a gather does.
  for (auto [stride, length] : llvm::zip(form->strides, shape))
    if (!stride && length != 1)
      return {};
  // The access itself widens narrow offsets.
  bool mayWrap = form->mayWrap || !form->origin.getType().isInteger(64);
  if (mayWrap && !isInSmallMemory(access.getArray()))
    return {};
  Conjunction mask;
  if (access.getMaskOrNull())
    mask = finder.findParts(access.getMaskOrNull());
  if (!mask.isComplete)
    return {};

  // If any element is accessed then the first is, and each other one has a
  // neighbour that is. Their distance is known modulo 2^32, which in short
  // memory leaves one possibility.
  bool isNarrow =
      mayWrap || llvm::all_of(form->strides, [](Value stride) {
        APInt constant;
        return !stride || (matchPattern(stride, m_ConstantInt(&constant)) &&
                           constant.isSignedIntN(32));
      });
  IntegerType index = b.getIntegerType(isNarrow ? 32 : 64);
  SmallVector<Value> strides =
      llvm::map_to_vector(form->strides, [&](Value stride) {
        return stride ? resize(b, stride, index) : getConstant(b, 0, index);
      });
  ArrayType flat = access.getArray().getType();
  SmallVector<Quantity> unknown(shape.size());
  auto type = ArrayType::get(
      b.getContext(), flat.getElementType(), unknown, unknown,
      /*align=*/
      std::min(flat.getAlign(), getElementBytes(flat.getElementType())),
      index.getWidth(), flat.getAliases(),
      /*selfOverlap=*/!form->getCountedAxis());
  return SubarrayOp::create(b, type, access.getArray(),
                            resize(b, form->origin, b.getI64Type()),
                            getExtents(b, shape, mask, index), strides);
}

static void recover(AccessOpInterface access, const IndexFacts &facts) {
  auto gather = dyn_cast<GatherOp>(*access);
  Attribute padding;
  if (gather && !matchPattern(gather.getPadding(), m_Constant(&padding)))
    return;
  ImplicitLocOpBuilder b(access.getLoc(), access);
  Value box = findBox(b, access, facts), tile = access.getMovedTile();
  if (!box)
    return;
  SmallVector<Value> first(getShape(tile).size(),
                           getConstant(b, 0, b.getI32Type()));
  if (auto splat = dyn_cast_if_present<SplatElementsAttr>(padding))
    padding = splat.getSplatValue<Attribute>();
  if (gather)
    tile.replaceAllUsesWith(LoadOp::create(b, tile.getType(), box, first,
                                           cast<TypedAttr>(padding),
                                           gather.getLatencyAttr()));
  else
    StoreOp::create(b, tile, box, first);
  access.erase();
}

/// Only in a pointer's memory is a load known to rely on the assertions before
/// it.
static bool isCandidate(AccessOpInterface access, bool mayFail) {
  ArrayType array = access.getArray().getType();
  return isa<GatherOp, ScatterOp>(*access) && !access.checksBounds() &&
         array.getRank() == 1 && array.getStrides()[0].is(1) &&
         cast<ShapedType>(access.getMovedTile().getType()).getNumElements() >
             1 &&
         (isThroughPointer(access.getArray()) ||
          (!mayFail && access.getArray().getDefiningOp<SubarrayOp>()));
}

namespace {
struct RecoverBoxesPass : tile::impl::RecoverBoxesBase<RecoverBoxesPass> {
  void runOnOperation() override {
    KernelOp kernel = getOperation();
    SmallVector<AccessOpInterface> accesses;
    bool mayFail = containsAny(kernel, llvm::IsaPred<FailOp>);
    kernel.walk([&](AccessOpInterface access) {
      if (isCandidate(access, mayFail))
        accesses.push_back(access);
    });
    if (accesses.empty())
      return;
    IndexFacts facts(kernel);
    for (AccessOpInterface access : accesses)
      recover(access, facts);

    IRRewriter rewriter(&getContext());
    (void)runRegionDCE(rewriter, kernel->getRegions());
    refineSubarrays(kernel);
    DominanceInfo dominance;
    eliminateCommonSubExpressions(rewriter, dominance, kernel);
  }
};
} // namespace
