#include "tilec/Dialect/Tile/IndexFacts.h"
#include "tilec/Dialect/TileCPU/Fused.h"
#include "tilec/Dialect/TileCPU/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/IRMapping.h"

namespace tilec::tilecpu {
#define GEN_PASS_DEF_SKIPMASKED
#include "tilec/Dialect/TileCPU/Passes.h.inc"
} // namespace tilec::tilecpu

using namespace mlir;
using namespace tilec;
using namespace tilec::tilecpu;

/// Bounds each search.
constexpr size_t mostVisits = 64;

namespace {
/// A scalar or a mask that must hold, or must not.
struct Condition {
  Value value;
  bool holds;
};

/// All that must be so for a sum to reach one of its uses.
using Path = SmallVector<Condition, 2>;

class MaskFinder {
public:
  explicit MaskFinder(tile::KernelOp kernel) : kernel(kernel) {}

  bool followsRaggedMask(Value tile);
  Value buildWanted(ProductOp op);

private:
  bool isRagged(arith::CmpIOp op);
  bool isComputableAt(Value value, ProductOp op) const;
  bool findPaths(ProductOp op, Value tile, const Path &before,
                 SmallVectorImpl<Path> &paths, size_t depth = 0);
  Value computeAt(ImplicitLocOpBuilder &b, Value value, ProductOp op,
                  IRMapping &copies) const;

  tile::KernelOp kernel;
  DominanceInfo dominance;
  std::optional<tile::IndexFacts> facts;
};
} // namespace

/// Whether `op` compares positions, and differs along both rows and columns.
bool MaskFinder::isRagged(arith::CmpIOp op) {
  auto isData = [&](Input input) {
    return getFusedOp(input.tile) &&
           getAllBits(input.tile).count == getAllBits(op).count;
  };
  if (getShape(op).size() != 2 ||
      llvm::any_of(getInputs(op.getResult()), isData))
    return false;
  if (!facts)
    facts.emplace(kernel);
  tile::Facts known = facts->get(op);
  return known.along(0).constancy < getShape(op)[0] &&
         known.along(1).constancy < getShape(op)[1];
}

/// Whether such a comparison goes into `tile`, element by element.
bool MaskFinder::followsRaggedMask(Value tile) {
  llvm::SmallSetVector<Value, 16> reached;
  reached.insert(tile);
  for (size_t i = 0; i < std::min(reached.size(), mostVisits); ++i) {
    Value value = reached[i];
    if (!isTile(value) || getAllBits(value).count != getAllBits(tile).count)
      continue;
    Operation *op = value.getDefiningOp();
    if (auto compare = dyn_cast_if_present<arith::CmpIOp>(op);
        compare && isRagged(compare))
      return true;
    if (auto branch = dyn_cast_if_present<scf::IfOp>(op)) {
      for (scf::YieldOp yield : {branch.thenYield(), branch.elseYield()})
        reached.insert(
            yield.getOperand(cast<OpResult>(value).getResultNumber()));
    } else if (op && (isView(op) || isa<BufferOp, PackOp>(op) ||
                      op->hasTrait<OpTrait::Elementwise>())) {
      reached.insert_range(op->getOperands());
    }
  }
  return false;
}

bool MaskFinder::isComputableAt(Value value, ProductOp op) const {
  llvm::SmallSetVector<Value, 16> reached;
  reached.insert(value);
  for (size_t i = 0; i < reached.size(); ++i) {
    if (dominance.properlyDominates(reached[i], op))
      continue;
    Operation *step = reached[i].getDefiningOp();
    if (i >= mostVisits || !step || step->getNumRegions() != 0 ||
        !isPure(step) || (isTile(reached[i]) && !getFusedOp(reached[i])))
      return false;
    reached.insert_range(step->getOperands());
  }
  return true;
}

/// Whether each element of the result needs only that element of `use`.
static bool passesOn(OpOperand &use) {
  Operation *op = use.getOwner();
  if (auto product = dyn_cast<ProductOp>(op))
    return &use == &product.getAccMutable();
  return op->getNumResults() == 1 &&
         (isa<BufferOp, TrimOp>(op) || op->hasTrait<OpTrait::Elementwise>());
}

/// Follows the sums of `op` from `tile` on, each way as far as a ragged mask.
/// Fails if one way has no condition.
bool MaskFinder::findPaths(ProductOp op, Value tile, const Path &before,
                           SmallVectorImpl<Path> &paths, size_t depth) {
  for (OpOperand &use : tile.getUses()) {
    Operation *user = use.getOwner();
    Path path = before;
    bool goesOn = passesOn(use);
    if (auto select = dyn_cast<arith::SelectOp>(user);
        select && use.getOperandNumber() != 0 &&
        isComputableAt(select.getCondition(), op)) {
      path.push_back({select.getCondition(), use.getOperandNumber() == 1});
      goesOn = !followsRaggedMask(select.getCondition());
    }
    if (goesOn && depth < mostVisits) {
      if (!findPaths(op, user->getResult(0), path, paths, depth + 1))
        return false;
      continue;
    }
    for (; user->getBlock() != op->getBlock(); user = user->getParentOp())
      if (auto branch = dyn_cast<scf::IfOp>(user->getParentOp());
          branch && isComputableAt(branch.getCondition(), op))
        path.push_back(
            {branch.getCondition(), user->getBlock() == branch.thenBlock()});
    constexpr size_t mostPaths = 4;
    if (path.empty() || paths.size() == mostPaths)
      return false;
    paths.push_back(std::move(path));
  }
  return true;
}

Value MaskFinder::computeAt(ImplicitLocOpBuilder &b, Value value, ProductOp op,
                            IRMapping &copies) const {
  if (!copies.contains(value) && !dominance.properlyDominates(value, op)) {
    for (Value operand : value.getDefiningOp()->getOperands())
      computeAt(b, operand, op, copies);
    b.clone(*value.getDefiningOp(), copies);
  }
  return copies.lookupOrDefault(value);
}

/// The mask of the sums that reach any use; or null.
Value MaskFinder::buildWanted(ProductOp op) {
  SmallVector<Path> paths;
  if (!findPaths(op, op, {}, paths) ||
      llvm::none_of(paths, [&](const Path &path) {
        return llvm::any_of(path, [&](Condition condition) {
          return followsRaggedMask(condition.value);
        });
      }))
    return {};

  ImplicitLocOpBuilder b(op.getLoc(), op);
  RankedTensorType type = op.getType().clone(b.getI1Type());
  IRMapping copies;
  Value any;
  for (const Path &path : paths) {
    Value all;
    for (auto [value, holds] : path) {
      Value mask = computeAt(b, value, op, copies);
      if (!isTile(mask))
        mask = tile::SplatOp::create(b, type, mask);
      if (!holds)
        mask = arith::XOrIOp::create(
            b, mask,
            arith::ConstantOp::create(b, DenseElementsAttr::get(type, true)));
      all = all ? arith::AndIOp::create(b, all, mask) : mask;
    }
    any = any ? arith::OrIOp::create(b, any, all) : all;
  }
  return any;
}

namespace {
struct SkipMaskedPass : tilecpu::impl::SkipMaskedBase<SkipMaskedPass> {
  void runOnOperation() override {
    MaskFinder finder(getOperation());
    getOperation().walk([&](ProductOp op) {
      // Fewer rows make too few bands for their spans to differ.
      if (!op.getPacked() || getShape(op)[0] <= ProductOp::mostRowsAtOnce)
        return;
      op.setSkipsZeros(op.hasFloatFactors() &&
                       finder.followsRaggedMask(op.getLhs()));
      if (Value wanted = finder.buildWanted(op))
        op.getWantedMutable().assign(wanted);
    });
  }
};
} // namespace
