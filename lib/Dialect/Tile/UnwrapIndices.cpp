#include "Strided.h"
#include "tilec/Dialect/Tile/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

namespace tilec::tile {
#define GEN_PASS_DEF_UNWRAPINDICES
#include "tilec/Dialect/Tile/Passes.h.inc"
} // namespace tilec::tile

using namespace mlir;
using namespace tilec;
using namespace tilec::tile;

static bool isView(Operation *op) {
  return isa<ReshapeOp, PermuteOp, BroadcastOp>(op);
}

/// Whether `start` reaches an operation that `isEnd` through those that
/// `isWay`.
static bool reaches(Value start, function_ref<bool(Operation *)> isWay,
                    function_ref<bool(OpOperand &)> isEnd) {
  llvm::SmallSetVector<Value, 16> reached;
  reached.insert(start);
  for (size_t i = 0; i < reached.size(); ++i)
    for (OpOperand &use : reached[i].getUses()) {
      if (isEnd(use))
        return true;
      if (isView(use.getOwner()) || isWay(use.getOwner()))
        reached.insert_range(use.getOwner()->getResults());
    }
  return false;
}

/// Whether a multiple of `index` is part of the offsets of a product's operand.
static bool addressesOperand(Value index) {
  auto isElementwise = [](Operation *op) {
    return op->hasTrait<OpTrait::Elementwise>();
  };
  auto isFactor = [](OpOperand &use) {
    return isa<MmaOp>(use.getOwner()) && use.getOperandNumber() < 2;
  };
  return reaches(index,
                 llvm::IsaPred<arith::AddIOp, arith::MulIOp, arith::ExtSIOp>,
                 [&](OpOperand &use) {
                   auto gather = dyn_cast<GatherOp>(use.getOwner());
                   return gather && gather.getUnchecked() &&
                          llvm::is_contained(gather.getIndices(), use.get()) &&
                          isThroughPointer(gather.getArray()) &&
                          reaches(gather, isElementwise, isFactor);
                 });
}

/// Whether the kernel may expect `index` to be negative, and see to it.
static bool isCompared(Value index) {
  return reaches(index,
                 llvm::IsaPred<arith::AddIOp, arith::MulIOp, arith::ExtSIOp>,
                 [](OpOperand &use) {
                   return isa<arith::CmpIOp, arith::RemSIOp>(use.getOwner());
                 });
}

namespace {
/// Follows the *excess* of an index, its positions beyond a limit, through all
/// that is computed from it.
class Excess {
public:
  Excess(Value index, const Limit &limit, const IndexFacts &facts)
      : index(index), limit(limit), facts(facts) {}

  /// Whether the kernel does the same whatever is at those positions.
  bool isUnobserved();
  /// Puts `plain` in the place of the index, and masks the excess in the loads
  /// that it steers.
  void remove(Value plain);

private:
  bool follow(OpOperand &use, unsigned axis);
  bool reach(ValueRange tiles, unsigned axis);
  bool isMaskedOff(AccessOpInterface access, unsigned axis);

  Value index;
  Limit limit;
  const IndexFacts &facts;
  /// The axis along which each tile has an excess.
  llvm::MapVector<Value, unsigned> axes;
};
} // namespace

bool Excess::reach(ValueRange tiles, unsigned axis) {
  return llvm::all_of(tiles, [&](Value tile) {
    return axes.try_emplace(tile, axis).first->second == axis;
  });
}

bool Excess::isMaskedOff(AccessOpInterface access, unsigned axis) {
  if (!access.getMaskOrNull() || !access->use_empty())
    return false;
  ImplicitLocOpBuilder b(access.getLoc(), access);
  return llvm::any_of(
      StridedFinder(b, facts).findParts(access.getMaskOrNull()).limits,
      [&](const Limit &other) {
        return other.axis == axis && other.isSigned && !other.isInclusive &&
               isEqualConstantIntOrValue(other.origin, limit.origin) &&
               isEqualConstantIntOrValue(other.bound, limit.bound);
      });
}

bool Excess::follow(OpOperand &use, unsigned axis) {
  Operation *op = use.getOwner();
  if (op->hasTrait<OpTrait::Elementwise>() || isa<GatherOp>(op))
    return reach(op->getResults(), axis);
  if (std::optional<SmallVector<int>> sources = getSourceAxes(op))
    return reach(op->getResults(),
                 llvm::find(*sources, int(axis)) - sources->begin());
  if (isa<MmaOp>(op))
    return use.getOperandNumber() != 1 - axis && reach(op->getResults(), axis);
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return !llvm::is_contained(reduce.getAxes(), axis) &&
           reach(op->getResults(), axis);
  if (isa<ScatterOp, AtomicOp>(op))
    return isMaskedOff(cast<AccessOpInterface>(op), axis);
  // In a loop round the index, the next iteration has another excess.
  SmallVector<Value, 2> successors = getSuccessors(use);
  return !successors.empty() && reach(successors, axis) &&
         !(op->hasTrait<OpTrait::IsTerminator>() &&
           op->getParentOp()->isAncestor(index.getDefiningOp()));
}

bool Excess::isUnobserved() {
  axes[index] = limit.axis;
  for (size_t i = 0; i < axes.size(); ++i) {
    auto [tile, axis] = axes.begin()[i];
    for (OpOperand &use : tile.getUses())
      if (!follow(use, axis))
        return false;
  }
  return true;
}

void Excess::remove(Value plain) {
  ImplicitLocOpBuilder b(index.getLoc(), index.getDefiningOp());
  auto line = RankedTensorType::get(getShape(index)[limit.axis],
                                    limit.origin.getType());
  Value position = IotaOp::create(b, line.clone(b.getI32Type()));
  if (position.getType() != line)
    position = arith::ExtSIOp::create(b, line, position);
  position = arith::AddIOp::create(b, SplatOp::create(b, line, limit.origin),
                                   position);
  Value within = arith::CmpIOp::create(b, arith::CmpIPredicate::slt, position,
                                       SplatOp::create(b, line, limit.bound));
  for (auto [tile, axis] : axes) {
    auto gather = tile.getDefiningOp<GatherOp>();
    if (!gather)
      continue;
    b.setInsertionPoint(gather);
    RankedTensorType type = gather.getType().clone(b.getI1Type());
    SmallVector<int64_t> alone(type.getRank(), 1);
    alone[axis] = type.getDimSize(axis);
    Value mask = b.createOrFold<BroadcastOp>(
        type, b.createOrFold<ReshapeOp>(type.clone(alone), within));
    if (gather.getMask())
      mask = arith::AndIOp::create(b, gather.getMask(), mask);
    gather.getMaskMutable().assign(mask);
  }
  index.replaceAllUsesWith(plain);
}

static void failIfNegative(ImplicitLocOpBuilder &b, Value origin) {
  std::string message =
      "an index of a product's operand is negative before its "
      "remainder is taken";
  if (auto place = b.getLoc()->findInstanceOf<FileLineColLoc>())
    message = llvm::formatv("{0}:{1}: {2}", place.getFilename().getValue(),
                            place.getLine(), message);
  Value isNegative = b.createOrFold<arith::CmpIOp>(
      arith::CmpIPredicate::slt, origin, getConstant(b, 0, origin.getType()));
  scf::IfOp::create(b, isNegative, [&](OpBuilder &inside, Location loc) {
    FailOp::create(inside, loc, message, /*terse=*/true);
    scf::YieldOp::create(inside, loc);
  });
}

static void unwrap(arith::RemSIOp remainder) {
  IndexFacts facts(remainder->getParentOfType<KernelOp>());
  ImplicitLocOpBuilder b(remainder.getLoc(), remainder);
  StridedFinder finder(b, facts);
  std::optional<unsigned> axis = finder.findAlignedAxis(remainder.getLhs());
  std::optional<Strided> bound = finder.find(remainder.getRhs());
  if (!axis || !bound || !bound->isUniform())
    return;
  Limit limit{*axis, finder.find(remainder.getLhs())->origin, bound->origin};
  if (!facts.get(limit.origin).isNonNegative &&
      !matchPattern(limit.origin, m_Zero()))
    failIfNegative(b, limit.origin);

  if (Excess excess(remainder, limit, facts); excess.isUnobserved()) {
    excess.remove(remainder.getLhs());
  } else {
    Value size = arith::MaxSIOp::create(
        b, limit.bound,
        arith::SubIOp::create(b, getConstant(b, 0, limit.bound.getType()),
                              limit.bound));
    remainder.replaceAllUsesWith(
        arith::RemUIOp::create(b, remainder.getLhs(),
                               SplatOp::create(b, remainder.getType(), size))
            .getResult());
  }
  remainder.erase();
}

/// `where(position < n, index, anything)`.
static void unclamp(arith::SelectOp select) {
  IndexFacts facts(select->getParentOfType<KernelOp>());
  ImplicitLocOpBuilder b(select.getLoc(), select);
  Conjunction parts = StridedFinder(b, facts).findParts(select.getCondition());
  if (!parts.isComplete || !parts.conditions.empty() ||
      parts.limits.size() != 1 || !parts.limits[0].isSigned ||
      parts.limits[0].isInclusive)
    return;
  if (Excess excess(select, parts.limits[0], facts); excess.isUnobserved()) {
    excess.remove(select.getTrueValue());
    select.erase();
  }
}

namespace {
struct UnwrapIndicesPass : tile::impl::UnwrapIndicesBase<UnwrapIndicesPass> {
  void runOnOperation() override {
    // The loops that are pipelined must not be able to fail.
    llvm::SmallPtrSet<Operation *, 4> loops;
    getOperation().walk([&](MmaOp product) {
      loops.insert(product->getParentOfType<LoopLikeOpInterface>());
    });
    loops.erase(nullptr);
    // The sanitizer checks the kernel as it was written.
    if (loops.empty() || containsAny(getOperation(), llvm::IsaPred<ProbeOp>))
      return;
    SmallVector<Operation *> indices;
    getOperation().walk([&](Operation *op) {
      if (isa<arith::RemSIOp, arith::SelectOp>(op) &&
          isa<RankedTensorType>(op->getResult(0).getType()) &&
          addressesOperand(op->getResult(0)))
        indices.push_back(op);
    });
    for (Operation *op : indices) {
      if (auto select = dyn_cast<arith::SelectOp>(op))
        unclamp(select);
      else if (!loops.contains(op->getParentOfType<LoopLikeOpInterface>()) &&
               !isCompared(op->getResult(0)))
        unwrap(cast<arith::RemSIOp>(op));
    }
  }
};
} // namespace
