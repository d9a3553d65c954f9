#include "tilec/Dialect/Tile/FloatOps.h"
#include "tilec/Dialect/Tile/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

namespace tilec::tile {
#define GEN_PASS_DEF_FUSEMULTIPLYADD
#include "tilec/Dialect/Tile/Passes.h.inc"
} // namespace tilec::tile

using namespace mlir;
using namespace tilec;

namespace {
/// What an element of a float may be; a bit for each.
enum Origin : uint8_t {
  /// A rounded product, which has at most been moved, negated or converted.
  Product = 1,
  /// A maximum or minimum of products, perhaps with something added, as a
  /// log-sum-exp is.
  Extreme = 2,
};

/// Propagates origins along uses. A value gains each bit once, so this takes
/// linear time.
class Origins {
public:
  explicit Origins(Operation *root);

  bool has(Value value, unsigned bits) const {
    return (origins.lookup(value) & bits) != 0;
  }

private:
  void add(Value value, unsigned bits);
  void propagate(OpOperand &use, unsigned bits);

  DenseMap<Value, unsigned> origins;
  SmallVector<Value> pending;
};
} // namespace

Origins::Origins(Operation *root) {
  root->walk([&](arith::MulFOp op) { add(op, Product); });
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    for (OpOperand &use : value.getUses())
      propagate(use, origins.lookup(value));
  }
}

void Origins::add(Value value, unsigned bits) {
  if ((bits & ~origins.lookup(value)) == 0)
    return;
  origins[value] |= bits;
  pending.push_back(value);
}

/// Whether `op` gives one of its operands, or of their elements, by its size.
static bool isChoice(Operation *op) {
  if (auto rounded = dyn_cast<tile::RoundedOp>(op))
    return rounded.getFunction() >= tile::FloatFunction::Min &&
           rounded.getFunction() <= tile::FloatFunction::MaxOrNaN;
  if (isa<tile::ReduceOp, tile::ScanOp>(op))
    return llvm::any_of(op->getRegion(0).front(), [](Operation &step) {
      return isChoice(&step) || isa<arith::SelectOp>(step);
    });
  return isa<arith::MaxNumFOp, arith::MinNumFOp, arith::MaximumFOp,
             arith::MinimumFOp>(op);
}

/// The origins of what `op` makes of an operand with the origins `bits`.
static unsigned transfer(Operation *op, unsigned bits) {
  if (isChoice(op))
    return bits & Product ? bits | Extreme : bits;
  if (isa<arith::SelectOp, arith::NegFOp, arith::ExtFOp, arith::TruncFOp,
          math::AbsFOp, tile::SplatOp, tile::ItemOp, tile::BroadcastOp,
          tile::ReshapeOp, tile::PermuteOp, tile::ExtractOp>(op))
    return bits;
  return isa<arith::AddFOp, arith::SubFOp>(op) ? bits & ~Product : 0;
}

void Origins::propagate(OpOperand &use, unsigned bits) {
  Operation *user = use.getOwner();
  if (isa<scf::ForOp, scf::WhileOp, scf::YieldOp, scf::ConditionOp>(user)) {
    for (Value next : tile::getSuccessors(use))
      add(next, bits);
    return;
  }
  for (Value result : user->getResults())
    if (isa<FloatType>(getElementTypeOrSelf(result)))
      add(result, transfer(user, bits));
}

/// Which operand of the sum or difference `op` may be fused into it.
static std::optional<unsigned> findFusible(Operation *op,
                                           const Origins &origins) {
  Type element = getElementTypeOrSelf(op->getResult(0));
  if (!element.isF32() && !element.isF64())
    return std::nullopt;
  for (unsigned side : {0U, 1U}) {
    auto product = op->getOperand(side).getDefiningOp<arith::MulFOp>();
    if (product && product->hasOneUse() &&
        product->getBlock() == op->getBlock() &&
        !origins.has(op->getOperand(1 - side), Product | Extreme))
      return side;
  }
  return std::nullopt;
}

///     a * b + c  ->  fma(a, b, c)
///     a * b - c  ->  fma(a, b, -c)
///     c - a * b  ->  fma(-a, b, c)
static void fuse(IRRewriter &rewriter, Operation *op, unsigned side) {
  auto product = op->getOperand(side).getDefiningOp<arith::MulFOp>();
  Value factor = product.getLhs(), addend = op->getOperand(1 - side);
  rewriter.setInsertionPoint(op);
  if (isa<arith::SubFOp>(op)) {
    Value &negated = side == 0 ? addend : factor;
    negated = arith::NegFOp::create(rewriter, op->getLoc(), negated);
  }
  rewriter.replaceOpWithNewOp<math::FmaOp>(op, factor, product.getRhs(),
                                           addend);
  rewriter.eraseOp(product);
}

/// Whether `sum`, perhaps with more added to it, is what its loop carries on.
static bool isCarried(Operation *sum) {
  while (isa<arith::AddFOp, arith::AddIOp, tile::MmaOp>(sum) &&
         sum->hasOneUse())
    sum = *sum->user_begin();
  return isa<scf::YieldOp>(sum) && isa<LoopLikeOpInterface>(sum->getParentOp());
}

///     c + mma(a, b, 0)  ->  mma(a, b, c)
static void accumulate(tile::MmaOp product) {
  Operation *sum = product->hasOneUse() ? *product->user_begin() : nullptr;
  // With fewer bits in its sums, a product is kept apart on purpose.
  if (!isa_and_present<arith::AddFOp, arith::AddIOp>(sum) ||
      sum->getBlock() != product->getBlock() || !isCarried(sum) ||
      product.getFastAcc() || product.getType().getElementType().isF16() ||
      !(matchPattern(product.getAcc(), m_AnyZeroFloat()) ||
        matchPattern(product.getAcc(), m_Zero())))
    return;
  product.getAccMutable().assign(
      sum->getOperand(sum->getOperand(0) == product));
  product->moveBefore(sum);
  sum->replaceAllUsesWith(product);
  sum->erase();
}

namespace {
struct FuseMultiplyAddPass
    : tile::impl::FuseMultiplyAddBase<FuseMultiplyAddPass> {
  void runOnOperation() override {
    if (getOperation().getNoFusion())
      return;
    SmallVector<tile::MmaOp> products;
    if (getOperation()->hasAttr(tile::joinsSumsName))
      getOperation().walk([&](tile::MmaOp op) { products.push_back(op); });
    llvm::for_each(llvm::reverse(products), accumulate);

    Origins origins(getOperation());
    SmallVector<std::pair<Operation *, unsigned>> sums;
    getOperation().walk([&](Operation *op) {
      if (isa<arith::AddFOp, arith::SubFOp>(op))
        if (std::optional<unsigned> side = findFusible(op, origins))
          sums.emplace_back(op, *side);
    });
    IRRewriter rewriter(&getContext());
    for (auto [op, side] : sums)
      fuse(rewriter, op, side);
  }
};
} // namespace
