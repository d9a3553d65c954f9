#include "tilec/Dialect/Tile/Affine.h"
#include "tilec/Dialect/Tile/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tilec::tile {
#define GEN_PASS_DEF_RECOVERTILES
#include "tilec/Dialect/Tile/Passes.h.inc"
} // namespace tilec::tile

using namespace mlir;
using namespace tilec;
using namespace tilec::tile;
using arith::CmpIPredicate;

namespace {
/// Works out what box of its array a gather or scatter moves.
class BoxFinder {
public:
  BoxFinder(AccessOpInterface access, const tile::IndexFacts &facts,
            bool forbidsTMA)
      : access(access), forbidsTMA(forbidsTMA),
        array(access.getArray().getType()), b(access.getLoc(), access),
        finder(b, facts) {}

  void run();

private:
  /// How one of the array's indices counts, and where the mask ends it.
  struct Axis {
    std::optional<Affine> index;
    Index bits = 0;
    /// An i64, and a power of two that divides it.
    Value end;
    int64_t endDivisor = 0;

    int64_t getLength() const { return int64_t(1) << std::popcount(bits); }
  };
  /// One of the conditions whose conjunction is the mask.
  struct Term {
    Value tile;
    /// From the access's indices to its own, through `views`.
    LinearMap source;
    SmallVector<Operation *, 2> views;
  };

  void collect(Term term, SmallVectorImpl<Term> &terms);
  bool absorb(const Term &term);
  bool absorbBound(Axis &axis, const Affine &position, Value bound);
  Value narrowArray();
  void setMask(ArrayRef<Term> terms);
  void replaceWithTile();

  AccessOpInterface access;
  bool forbidsTMA;
  tile::ArrayType array;
  ImplicitLocOpBuilder b;
  AffineFinder finder;
  SmallVector<Axis> axes;
  /// Scalar conditions on the whole access.
  SmallVector<Value> conditions;
};
} // namespace

void BoxFinder::collect(Term term, SmallVectorImpl<Term> &terms) {
  constexpr size_t maxTerms = 16;
  Operation *op = term.tile.getDefiningOp();
  if (isa_and_present<arith::AndIOp>(op) && terms.size() < maxTerms) {
    for (Value operand : op->getOperands())
      collect({operand, term.source, term.views}, terms);
  } else if (isa_and_present<tile::ReshapeOp, tile::PermuteOp,
                             tile::BroadcastOp>(op)) {
    term.views.push_back(op);
    collect({op->getOperand(0), getViewMap(op)(term.source), term.views},
            terms);
  } else {
    terms.push_back(term);
  }
}

/// `position < bound`, where `position` counts as the axis's index does.
bool BoxFinder::absorbBound(Axis &axis, const Affine &position, Value bound) {
  bool isIndex = position.origin == axis.index->origin;
  auto extent = bound.getDefiningOp<tile::ExtentOp>();
  unsigned number = &axis - axes.data();
  APInt constant;
  if (isIndex && ((extent && extent.getArray() == access.getArray() &&
                   extent.getAxis() == number) ||
                  (matchPattern(bound, m_ConstantInt(&constant)) &&
                   array.getExtents()[number].is(constant.getSExtValue()))))
    return true;
  // Otherwise it might wrap, and the mask would be true again.
  bool isAligned = position.divisor >= axis.getLength();
  if (!isIndex && !isAligned)
    return false;
  Value hasAny =
      b.createOrFold<arith::CmpIOp>(CmpIPredicate::slt, position.origin, bound);
  int64_t divisor = std::min(finder.find(bound)->divisor, axis.getLength());
  if (isAligned && divisor == axis.getLength()) {
    conditions.push_back(hasAny);
    return true;
  }

  Type i64 = b.getI64Type(), type = bound.getType();
  Value end = resize(b, bound, i64);
  if (!isIndex) {
    Value count = arith::MinUIOp::create(
        b, arith::SubIOp::create(b, bound, position.origin),
        getConstant(b, axis.getLength(), type));
    count = arith::SelectOp::create(b, hasAny, count, getConstant(b, 0, type));
    end = arith::AddIOp::create(b, resize(b, axis.index->origin, i64),
                                resize(b, count, i64));
    divisor = std::min(divisor, axis.index->divisor);
  }
  axis.end = axis.end ? arith::MinSIOp::create(b, axis.end, end) : end;
  axis.endDivisor |= divisor;
  return true;
}

bool BoxFinder::absorb(const Term &term) {
  if (std::optional<Affine> whole = finder.find(term.tile)) {
    conditions.push_back(whole->origin);
    return true;
  }
  auto compare = term.tile.getDefiningOp<arith::CmpIOp>();
  if (!compare ||
      getElementTypeOrSelf(compare.getLhs()).getIntOrFloatBitWidth() < 32)
    return false;
  std::optional<Affine> position = finder.find(compare.getLhs()),
                        bound = finder.find(compare.getRhs());
  CmpIPredicate relation = compare.getPredicate();
  if (position && position->isUniform() && relation == CmpIPredicate::sgt) {
    std::swap(position, bound);
    relation = CmpIPredicate::slt;
  }
  if (!position || !bound || !bound->isUniform())
    return false;
  position = position->view(term.source);
  for (Axis &axis : axes) {
    if (!axis.bits || position->steps != axis.index->steps)
      continue;
    if (relation == CmpIPredicate::slt)
      return absorbBound(axis, *position, bound->origin);
    return relation == CmpIPredicate::sge &&
           position->origin == axis.index->origin &&
           matchPattern(bound->origin, m_Zero());
  }
  return false;
}

/// The array, ending where the mask does.
Value BoxFinder::narrowArray() {
  Value whole = access.getArray();
  if (llvm::none_of(axes, std::mem_fn(&Axis::end)))
    return whole;
  Type type = array.getIndexType(), i64 = b.getI64Type();
  SmallVector<Quantity> known(array.getExtents());
  SmallVector<Value> extents, strides;
  for (auto [number, axis] : llvm::enumerate(axes)) {
    Value extent = b.createOrFold<tile::ExtentOp>(type, whole, number);
    if (axis.end) {
      Value end = arith::MinSIOp::create(b, axis.end, resize(b, extent, i64));
      extent = resize(b, arith::MaxSIOp::create(b, end, getConstant(b, 0, i64)),
                      type);
      known[number] = {
          int64_t(llvm::MinAlign(known[number].value, axis.endDivisor))};
    }
    extents.push_back(extent);
    strides.push_back(b.createOrFold<tile::StrideOp>(type, whole, number));
  }
  return tile::SubarrayOp::create(
      b,
      tile::ArrayType::get(b.getContext(), array.getElementType(), known,
                           array.getStrides(), array.getAlign(),
                           array.getIndex(), array.getAliases(),
                           array.getSelfOverlap()),
      whole, getConstant(b, 0, i64), extents, strides);
}

/// The access keeps its indices, but checks bounds in place of the terms that
/// were absorbed.
void BoxFinder::setMask(ArrayRef<Term> terms) {
  Type type = access.getMaskOrNull().getType();
  SmallVector<Value> parts =
      llvm::map_to_vector(conditions, [&](Value holds) -> Value {
        return tile::SplatOp::create(b, type, holds);
      });
  for (const Term &term : terms) {
    parts.push_back(term.tile);
    for (Operation *view : llvm::reverse(term.views)) {
      Operation *copy = b.clone(*view);
      copy->setOperand(0, parts.back());
      parts.back() = copy->getResult(0);
    }
  }
  while (parts.size() > 1)
    parts[0] = arith::AndIOp::create(b, parts[0], parts.pop_back_val());
  Value narrowed = narrowArray();
  llvm::TypeSwitch<Operation *>(access)
      .Case<tile::GatherOp, tile::ScatterOp, tile::AtomicOp>([&](auto op) {
        op.getArrayMutable().assign(narrowed);
        op.getMaskMutable().assign(ValueRange(parts));
        op.setUnchecked(false);
      });
}

void BoxFinder::replaceWithTile() {
  bool inElements = llvm::any_of(axes, [](const Axis &axis) {
    return axis.index->divisor < axis.getLength();
  });
  SmallVector<Value> indices;
  SmallVector<int64_t> shape;
  for (const Axis &axis : axes) {
    Value origin = axis.index->origin;
    shape.push_back(axis.getLength());
    indices.push_back(inElements
                          ? origin
                          : b.createOrFold<arith::ShRSIOp>(
                                origin, getConstant(b, std::popcount(axis.bits),
                                                    origin.getType())));
  }
  for (Value holds : conditions)
    indices[0] = arith::SelectOp::create(
        b, holds, indices[0], getConstant(b, -shape[0], indices[0].getType()));

  // The access's own tile has the array's axes in this order.
  SmallVector<int64_t> order = llvm::to_vector(llvm::seq<int64_t>(axes.size()));
  llvm::sort(order, [&](int64_t x, int64_t y) {
    return std::pair(axes[y].bits, x) < std::pair(axes[x].bits, y);
  });
  Value tile = access.getMovedTile();
  RankedTensorType own = cast<RankedTensorType>(tile.getType()),
                   box = own.clone(shape),
                   ordered = own.clone(applyPermutation(shape, order));
  if (auto gather = dyn_cast<tile::GatherOp>(*access)) {
    Attribute padding;
    matchPattern(gather.getPadding(), m_Constant(&padding));
    if (auto splat = dyn_cast<SplatElementsAttr>(padding))
      padding = splat.getSplatValue<Attribute>();
    Value loaded = tile::LoadOp::create(
        b, box, narrowArray(), indices, cast<TypedAttr>(padding),
        gather.getLatencyAttr(), forbidsTMA, inElements);
    tile.replaceAllUsesWith(b.createOrFold<tile::ReshapeOp>(
        own, b.createOrFold<tile::PermuteOp>(ordered, loaded, order)));
  } else {
    tile = b.createOrFold<tile::PermuteOp>(
        box, b.createOrFold<tile::ReshapeOp>(ordered, tile),
        invertPermutationVector(order));
    tile::StoreOp::create(b, tile, narrowArray(), indices, forbidsTMA,
                          inElements);
  }
  access.erase();
}

void BoxFinder::run() {
  // Raw memory has no extents to go by.
  if (!access.checksBounds() && !isKernelArgument(access.getArray()))
    return;
  Index all =
            cast<ShapedType>(access.getMovedTile().getType()).getNumElements() -
            1,
        covered = 0;
  bool isBox = all != 0;
  for (Value index : access.getIndices()) {
    Axis &axis = axes.emplace_back();
    // An index that wraps must be outside the array, whether or not it is
    // widened.
    if (auto wide = index.getDefiningOp<arith::ExtSIOp>();
        wide && getElementTypeOrSelf(wide.getIn()) == array.getIndexType())
      index = wide.getIn();
    axis.index = finder.find(index);
    std::optional<Index> bits =
        axis.index ? axis.index->getCountedBits() : std::nullopt;
    axis.bits = bits.value_or(0);
    if (getElementTypeOrSelf(index).getIntOrFloatBitWidth() <
            array.getIndex() &&
        bits && axis.index->divisor < axis.getLength()) {
      bits.reset();
      axis.bits = 0;
    }
    isBox &= bits && !(axis.bits & covered);
    covered |= axis.bits;
  }

  SmallVector<Term> terms;
  if (Value mask = access.getMaskOrNull())
    collect({mask, LinearMap::ofBits(all)}, terms);
  llvm::erase_if(terms, [&](const Term &term) { return absorb(term); });
  auto gather = dyn_cast<tile::GatherOp>(*access);
  if (isBox && covered == all && terms.empty() &&
      (gather ? matchPattern(gather.getPadding(), m_Constant())
              : isa<tile::ScatterOp>(*access)))
    replaceWithTile();
  else if (llvm::any_of(axes, std::mem_fn(&Axis::end)))
    setMask(terms);
}

namespace {
struct RecoverTilesPass : tile::impl::RecoverTilesBase<RecoverTilesPass> {
  void runOnOperation() override {
    tile::KernelOp kernel = getOperation();
    SmallVector<AccessOpInterface> scattered;
    // A gather has no such hint of its own.
    bool forbidsTMA = false;
    kernel.walk([&](AccessOpInterface access) {
      auto load = dyn_cast<tile::LoadOp>(*access);
      forbidsTMA |= load && load.getNoBulk();
      if (access.isScattered())
        scattered.push_back(access);
    });
    if (scattered.empty())
      return;
    tile::IndexFacts facts(kernel);
    for (AccessOpInterface access : scattered)
      BoxFinder(access, facts, forbidsTMA).run();
    IRRewriter rewriter(&getContext());
    (void)runRegionDCE(rewriter, kernel->getRegions());
  }
};
} // namespace
