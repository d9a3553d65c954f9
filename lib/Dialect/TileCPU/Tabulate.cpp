#include "tilec/Dialect/Tile/Affine.h"
#include "tilec/Dialect/Tile/FloatOps.h"
#include "tilec/Dialect/TileCPU/Fused.h"
#include "tilec/Dialect/TileCPU/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

namespace tilec::tilecpu {
#define GEN_PASS_DEF_TABULATE
#include "tilec/Dialect/TileCPU/Passes.h.inc"
} // namespace tilec::tilecpu

using namespace mlir;
using namespace tilec;
using namespace tilec::tilecpu;

/// A table must serve twice as many elements as it has, which also fill a
/// vector of pairs.
constexpr unsigned leastGroupBits = LookupOp::codeBits + 1;

namespace {
/// Whether integers are known to fit in 4 bits.
enum class CodeRange : uint8_t { Wide, Unsigned, Signed };

/// Elementwise arithmetic on a tile of codes, with one result.
struct Formula {
  Value codes;
  /// In order. The last gives the result.
  llvm::SmallSetVector<Operation *, 8> steps;
  /// Its other operands are the same in each run of 2^groupBits elements.
  unsigned groupBits;
  /// The one that changes soonest, whose axes the table is computed along.
  Value finest;
};
} // namespace

static Value skipReshapes(Value tile) {
  while (auto reshape = tile.getDefiningOp<tile::ReshapeOp>())
    tile = reshape.getSource();
  return tile;
}

static CodeRange findRange(Value tile, unsigned depth = 0) {
  Operation *op = getFusedOp(skipReshapes(tile));
  if (!op || op->getNumOperands() != 2 || depth > 2)
    return CodeRange::Wide;
  if (isa<InterleaveOp>(op)) {
    CodeRange first = findRange(op->getOperand(0), depth + 1);
    return first == findRange(op->getOperand(1), depth + 1) ? first
                                                            : CodeRange::Wide;
  }
  APInt constant;
  if (!matchPattern(op->getOperand(1), m_ConstantInt(&constant)) ||
      constant.getBitWidth() < 8)
    return CodeRange::Wide;
  if (isa<arith::AndIOp>(op) && constant.ult(LookupOp::entries))
    return CodeRange::Unsigned;
  if (constant != constant.getBitWidth() - LookupOp::codeBits)
    return CodeRange::Wide;
  return isa<arith::ShRUIOp>(op)   ? CodeRange::Unsigned
         : isa<arith::ShRSIOp>(op) ? CodeRange::Signed
                                   : CodeRange::Wide;
}

/// How many of the lowest bits of an element's number make no difference.
static unsigned countRepeatingBits(Value value) {
  if (!isTile(value))
    return std::numeric_limits<unsigned>::max();
  Operation *op = getFusedOp(skipReshapes(value));
  if (!op || !isRepetition(op->getResult(0)) || isa<tile::PermuteOp>(op))
    return 0;
  unsigned count = getAllBits(value).count;
  if (auto broadcast = dyn_cast<tile::BroadcastOp>(op))
    for (int8_t bit : getResultBits(op, broadcast.getSource()))
      count = std::min<unsigned>(count, uint8_t(bit));
  return count;
}

/// Roughly, in operations on a vector. Narrow floats are rounded at every step.
static unsigned getCost(Operation *op) {
  Type type = getElementTypeOrSelf(op->getResult(0));
  if (isSlowOperation(op) || isa<tile::ConvertOp>(op))
    return slowOperation;
  return isView(op) ? 0 : type.isBF16() ? 6 : type.isF16() ? 3 : 1;
}

static Formula findFormula(Value codes) {
  Formula formula{codes, {}, getAllBits(codes).count, codes};
  auto isVariable = [&](Value value) {
    return value == codes || formula.steps.contains(value.getDefiningOp());
  };
  // It ends at the last step after which nothing reads an earlier one.
  Formula closed = formula;
  size_t unread = codes.getNumUses();
  Operation *op = codes.getDefiningOp();
  for (unsigned i = 0; i < maxFusedDepth && (op = op->getNextNode()); ++i) {
    size_t reads = llvm::count_if(op->getOperands(), isVariable);
    if (reads == 0)
      continue;
    for (Value operand : op->getOperands()) {
      unsigned bits = countRepeatingBits(operand);
      if (!isVariable(operand) && bits < formula.groupBits) {
        formula.groupBits = bits;
        formula.finest = skipReshapes(operand);
      }
    }
    if (op->getNumResults() != 1 || formula.groupBits < leastGroupBits ||
        !(isa<tile::ReshapeOp>(op) || op->hasTrait<OpTrait::Elementwise>()))
      break;
    formula.steps.insert(op);
    Type type = getElementTypeOrSelf(op->getResult(0));
    if (unread == reads && isa<FloatType>(type) &&
        llvm::is_contained({16U, 32U}, type.getIntOrFloatBitWidth()))
      closed = formula;
    unread += op->getResult(0).getNumUses() - reads;
  }
  return closed;
}

static void tabulate(const Formula &formula, CodeRange range) {
  Value result = formula.steps.back()->getResult(0);
  ImplicitLocOpBuilder b(result.getLoc(), formula.steps.back());
  int64_t length = int64_t(1) << formula.groupBits,
          groups = getAllBits(result).getLength() / length;
  auto getType = [](Value like, int64_t rows, int64_t columns) {
    return RankedTensorType::get({rows, columns}, getElementTypeOrSelf(like));
  };
  auto group = [&](Value tile) {
    return b.createOrFold<tile::ReshapeOp>(getType(tile, groups, length), tile);
  };
  auto spread = [&](Value tile) {
    return b.createOrFold<tile::BroadcastOp>(
        getType(tile, groups, LookupOp::entries), tile);
  };

  Value all = tile::IotaOp::create(
      b, RankedTensorType::get(LookupOp::entries, b.getI32Type()));
  if (range == CodeRange::Signed) {
    Value sign = arith::ConstantOp::create(
        b, DenseElementsAttr::get(cast<ShapedType>(all.getType()),
                                  int32_t(LookupOp::entries / 2)));
    all = arith::SubIOp::create(b, arith::XOrIOp::create(b, all, sign), sign);
  }
  all = tile::ReshapeOp::create(b, getType(all, 1, LookupOp::entries), all);
  RankedTensorType wanted = getType(formula.codes, 1, LookupOp::entries);
  if (wanted.getElementTypeBitWidth() < 32)
    all = arith::TruncIOp::create(b, wanted, all);
  else if (wanted != all.getType())
    all = arith::ExtSIOp::create(b, wanted, all);

  IRMapping tabled;
  tabled.map(formula.codes, spread(all));
  for (Operation *step : formula.steps) {
    for (Value operand : llvm::make_filter_range(step->getOperands(), isTile))
      if (!tabled.contains(operand))
        tabled.map(operand, spread(b.createOrFold<tile::ExtractOp>(
                                getType(operand, groups, 1), group(operand),
                                tile::getConstant(b, 0, b.getI32Type()), 1)));
    if (isa<tile::ReshapeOp>(step)) {
      tabled.map(step->getResult(0), tabled.lookup(step->getOperand(0)));
    } else {
      Value copy = b.clone(*step, tabled)->getResult(0);
      copy.setType(getType(copy, groups, LookupOp::entries));
    }
  }
  SmallVector<int64_t> shape;
  for (BitRange axis :
       subtract(getAxisBits(formula.finest), {0, formula.groupBits}))
    shape.push_back(axis.getLength());
  shape.push_back(LookupOp::entries);
  RankedTensorType flat = getType(result, groups, LookupOp::entries);
  // AVX2's only fast shuffle by a register is that of bytes.
  unsigned planes = getTarget(b.getBlock()->getParentOp()).hasAVX512()
                        ? 0
                        : flat.getElementTypeBitWidth() / 8;
  Value table = BufferOp::create(
      b,
      b.createOrFold<tile::ReshapeOp>(flat.clone(shape), tabled.lookup(result)),
      "a table", planes);
  table = b.createOrFold<tile::ReshapeOp>(flat, table);
  Value found = LookupOp::create(b, getType(result, groups, length),
                                 group(formula.codes), table);
  result.replaceAllUsesWith(
      b.createOrFold<tile::ReshapeOp>(result.getType(), found));
  for (Operation *step : llvm::reverse(formula.steps))
    step->erase();
}

namespace {
struct TabulatePass : tilecpu::impl::TabulateBase<TabulatePass> {
  void runOnOperation() override {
    tile::KernelOp kernel = getOperation();
    if (failed(requireTarget(kernel)))
      return signalPassFailure();
    TargetAttr target = getTarget(kernel);
    if (!target.getX86())
      return;
    // AVX2 looks up each byte of an entry by itself.
    unsigned leastCost = target.hasAVX512() ? 3 : 6;
    SmallVector<std::pair<Formula, CodeRange>> found;
    DenseSet<Operation *> taken;
    kernel.walk([&](Operation *op) {
      if (op->getNumResults() != 1 || taken.contains(op))
        return;
      CodeRange range = findRange(op->getResult(0));
      if (range == CodeRange::Wide)
        return;
      Formula formula = findFormula(op->getResult(0));
      if (llvm::sum_of(llvm::map_range(formula.steps, getCost)) < leastCost)
        return;
      taken.insert_range(formula.steps);
      found.emplace_back(std::move(formula), range);
    });
    for (const auto &[formula, range] : found)
      tabulate(formula, range);
    IRRewriter rewriter(&getContext());
    if (!found.empty())
      (void)runRegionDCE(rewriter, kernel->getRegions());
  }
};
} // namespace
