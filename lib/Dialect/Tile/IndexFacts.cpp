#include "tilec/Dialect/Tile/IndexFacts.h"

#include "tilec/Dialect/Tile/Ops.h"
#include "tilec/Dialect/Tile/Traits.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilec::tile;

/// Stands for "any power of two"; its square still fits.
constexpr int64_t unbounded = int64_t(1) << 30;

AxisFacts Facts::along(unsigned axis) const {
  return axes.empty() ? AxisFacts{1, unbounded, divisor} : axes[axis];
}

static ArrayRef<int64_t> getShape(Value value) {
  auto type = dyn_cast<ShapedType>(value.getType());
  return type ? type.getShape() : ArrayRef<int64_t>();
}

static Facts ofScalar(int64_t divisor, bool isNonNegative) {
  return {{}, int64_t(llvm::MinAlign(divisor, unbounded)), isNonNegative};
}

/// Builds the facts of a value of `shape` one axis at a time.
static Facts build(ArrayRef<int64_t> shape, Facts scalar,
                   function_ref<AxisFacts(unsigned)> along) {
  Facts result{{}, scalar.divisor, scalar.isNonNegative};
  for (auto [axis, extent] : llvm::enumerate(shape)) {
    AxisFacts facts = along(axis);
    facts.divisibility = std::max(facts.getDivisorAt(extent), result.divisor);
    facts.contiguity = std::min(facts.contiguity, extent);
    facts.constancy = std::min(facts.constancy, extent);
    result.axes.push_back(facts);
  }
  return result;
}

/// What holds of both.
static Facts meet(ArrayRef<int64_t> shape, const Facts &x, const Facts &y) {
  Facts scalar =
      ofScalar(x.divisor | y.divisor, x.isNonNegative && y.isNonNegative);
  return build(shape, scalar, [&](unsigned axis) -> AxisFacts {
    AxisFacts a = x.along(axis), b = y.along(axis);
    int64_t run = std::min(a.contiguity, b.contiguity);
    return {run, std::min(a.constancy, b.constancy),
            std::min(a.getDivisorAt(run), b.getDivisorAt(run))};
  });
}

static Facts ofReshape(ReshapeOp op, const Facts &source) {
  // An axis keeps its facts if it still steps through the same elements.
  ArrayRef<int64_t> from = getShape(op.getSource()), to = getShape(op);
  SmallVector<int64_t> before = computeStrides(from),
                       after = computeStrides(to);
  return build(to, source, [&](unsigned axis) {
    for (auto [old, step] : llvm::enumerate(before))
      if (step == after[axis] && from[old] > 1)
        return source.along(old);
    return AxisFacts();
  });
}

/// The length of runs of `x` that count up without wrapping round, whether or
/// not its `bits` have a sign. Each starts at a multiple of its length.
static int64_t getAlignedRun(AxisFacts x, unsigned bits) {
  return std::min(
      {x.contiguity, x.divisibility, int64_t(1) << std::min(bits - 1, 30U)});
}

static unsigned getOperandBits(Operation *op) {
  return getElementTypeOrSelf(op->getOperand(0)).getIntOrFloatBitWidth();
}

/// The facts of a binary operation along one axis, constancy aside.
static AxisFacts ofBinary(Operation *op, const Facts &x, const Facts &y,
                          unsigned axis) {
  // The length of runs in which `moving` stays between two multiples of `unit`.
  auto getRunWithin = [&](const Facts &moving, const Facts &unit) {
    return std::min({getAlignedRun(moving.along(axis), getOperandBits(op)),
                     unit.along(axis).constancy, unit.divisor});
  };
  AxisFacts a = x.along(axis), b = y.along(axis);
  if (isa<arith::AddIOp, arith::SubIOp>(op)) {
    int64_t run = std::min(a.contiguity, b.constancy);
    if (isa<arith::AddIOp>(op))
      run = std::max(run, std::min(a.constancy, b.contiguity));
    return {run, 1, std::min(a.getDivisorAt(run), b.getDivisorAt(run))};
  }
  // These two hold for a zero divisor too, as ElementEmitter defines it.
  if (isa<arith::RemUIOp>(op)) {
    int64_t run = getRunWithin(x, y);
    return {run, 1, run};
  }
  if (isa<arith::DivUIOp>(op))
    return {1, getRunWithin(x, y), 1};
  if (auto compare = dyn_cast<arith::CmpIOp>(op)) {
    using enum arith::CmpIPredicate;
    if (llvm::is_contained({slt, ult, sge, uge}, compare.getPredicate()))
      return {1, getRunWithin(x, y), 1};
    if (llvm::is_contained({sgt, ugt, sle, ule}, compare.getPredicate()))
      return {1, getRunWithin(y, x), 1};
  }
  return {};
}

static Facts ofBinaryElements(Operation *op, const Facts &x, const Facts &y) {
  bool both = x.isNonNegative && y.isNonNegative;
  bool either = x.isNonNegative || y.isNonNegative;
  int64_t common = std::min(x.divisor, y.divisor);
  // Sums and products wrap, so they may be negative whatever their operands.
  return TypeSwitch<Operation *, Facts>(op)
      .Case<arith::AddIOp, arith::SubIOp>(
          [&](auto) { return ofScalar(common, false); })
      .Case(
          [&](arith::MulIOp) { return ofScalar(x.divisor * y.divisor, false); })
      .Case([&](arith::ShLIOp shift) {
        APInt count;
        bool isKnown = matchPattern(shift.getRhs(), m_ConstantInt(&count));
        return ofScalar(x.divisor << (isKnown ? count.getLimitedValue(30) : 0),
                        false);
      })
      .Case([&](arith::AndIOp) {
        return ofScalar(std::max(x.divisor, y.divisor), either);
      })
      .Case<arith::MinSIOp, arith::MaxUIOp>(
          [&](auto) { return ofScalar(common, both); })
      .Case<arith::MaxSIOp, arith::MinUIOp>(
          [&](auto) { return ofScalar(common, either); })
      .Case<arith::DivUIOp, arith::DivSIOp, arith::FloorDivSIOp,
            arith::CeilDivSIOp, arith::CeilDivUIOp, arith::RemUIOp,
            arith::RemSIOp, arith::ShRSIOp>(
          [&](auto) { return ofScalar(1, both); })
      .Default(Facts());
}

/// A run that wraps round in the narrow type has a gap in the wide one.
static Facts ofExtension(Operation *op, const Facts &source) {
  Facts scalar =
      ofScalar(source.divisor, source.isNonNegative || isa<arith::ExtUIOp>(op));
  return build(getShape(op->getResult(0)), scalar, [&](unsigned axis) {
    AxisFacts facts = source.along(axis);
    int64_t run = source.isNonNegative
                      ? facts.contiguity
                      : getAlignedRun(facts, getOperandBits(op));
    return AxisFacts{run, facts.constancy, facts.getDivisorAt(run)};
  });
}

static Facts ofElementwise(Operation *op, ArrayRef<Facts> operands) {
  ArrayRef<int64_t> shape = getShape(op->getResult(0));
  if (isa<arith::ExtSIOp, arith::ExtUIOp>(op))
    return ofExtension(op, operands[0]);
  if (isa<arith::TruncIOp>(op))
    return {operands[0].axes, operands[0].divisor, false};

  bool isBinary = operands.size() == 2 &&
                  getElementTypeOrSelf(op->getOperand(0)).isInteger();
  Facts scalar;
  if (isBinary)
    scalar = ofBinaryElements(op, operands[0], operands[1]);
  else if (isa<arith::SelectOp>(op))
    scalar = meet({}, operands[1], operands[2]);
  return build(shape, scalar, [&](unsigned axis) {
    AxisFacts facts =
        isBinary ? ofBinary(op, operands[0], operands[1], axis) : AxisFacts();
    int64_t constancy = unbounded;
    for (const Facts &operand : operands)
      constancy = std::min(constancy, operand.along(axis).constancy);
    facts.constancy = std::max(facts.constancy, constancy);
    return facts;
  });
}

static std::optional<Facts> ofOperation(Operation *op,
                                        ArrayRef<Facts> operands) {
  ArrayRef<int64_t> shape = getShape(op->getResult(0));
  auto splat = [&](const Facts &scalar) {
    return build(shape, scalar,
                 [&](unsigned axis) { return scalar.along(axis); });
  };
  if (APInt value;
      matchPattern(op, m_ConstantInt(&value)) && value.getBitWidth() <= 64)
    return splat(ofScalar(value.getSExtValue(), value.isNonNegative()));
  if (op->hasTrait<KeepsValues>())
    return operands[0];
  if (op->hasTrait<OpTrait::Elementwise>())
    return ofElementwise(op, operands);
  return TypeSwitch<Operation *, std::optional<Facts>>(op)
      .Case<BlockIdOp, NumBlocksOp>([](auto) { return ofScalar(1, true); })
      .Case([](ExtentOp op) {
        return ofScalar(
            op.getArray().getType().getExtents()[op.getAxis()].value, true);
      })
      .Case([](StrideOp op) {
        return ofScalar(
            op.getArray().getType().getStrides()[op.getAxis()].value, false);
      })
      .Case([](AddressOp op) {
        return ofScalar(op.getArray().getType().getAlign(), false);
      })
      .Case([&](IotaOp) { return Facts{{{shape[0], 1, unbounded}}, 1, true}; })
      .Case([&](SplatOp) { return splat(operands[0]); })
      .Case([&](ReshapeOp op) { return ofReshape(op, operands[0]); })
      .Case([&](PermuteOp op) {
        return build(shape, operands[0], [&](unsigned axis) {
          return operands[0].along(op.getAxes()[axis]);
        });
      })
      .Case([&](ItemOp) {
        return ofScalar(operands[0].divisor, operands[0].isNonNegative);
      })
      .Case([&](ExtractOp op) {
        return build(shape, operands[0], [&](unsigned axis) {
          return axis == op.getAxis() ? AxisFacts() : operands[0].along(axis);
        });
      })
      .Case([&](BroadcastOp op) {
        return build(shape, operands[0], [&](unsigned axis) {
          return getShape(op.getSource())[axis] == 1
                     ? AxisFacts{1, unbounded, 1}
                     : operands[0].along(axis);
        });
      })
      .Default(std::nullopt);
}

IndexFacts::IndexFacts(Operation *root) {
  if (auto kernel = dyn_cast<KernelOp>(root))
    for (auto [number, argument] : llvm::enumerate(kernel.getArguments()))
      if (auto divisor = kernel.getArgAttrOfType<IntegerAttr>(
              number, KernelOp::divisorName))
        known[argument] = ofScalar(divisor.getInt(), true);
  visit(root);
}

Facts IndexFacts::get(Value value) const {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  return {SmallVector<AxisFacts, 2>(getShape(value).size())};
}

/// Lets `sources` flow into `targets`, and says whether any fact was lost.
bool IndexFacts::merge(ValueRange targets, ValueRange sources) {
  bool changed = false;
  for (auto [target, source] : llvm::zip(targets, sources)) {
    Facts incoming = get(source);
    Facts &facts = known.try_emplace(target, incoming).first->second;
    Facts merged = meet(getShape(target), facts, incoming);
    changed |= merged != facts;
    facts = merged;
  }
  return changed;
}

void IndexFacts::visit(Block &block) {
  for (Operation &op : block)
    visit(&op);
}

void IndexFacts::visit(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    Facts lower = get(loop.getLowerBound()), step = get(loop.getStep());
    known[loop.getInductionVar()] =
        ofScalar(lower.divisor | step.divisor, lower.isNonNegative);
    merge(loop.getRegionIterArgs(), loop.getInitArgs());
    do
      visit(*loop.getBody());
    while (merge(loop.getRegionIterArgs(), loop.getYieldedValues()));
    merge(loop.getResults(), loop.getRegionIterArgs());
    return;
  }
  if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    merge(loop.getBeforeArguments(), loop.getInits());
    do {
      visit(*loop.getBeforeBody());
      merge(loop.getAfterArguments(), loop.getConditionOp().getArgs());
      visit(*loop.getAfterBody());
    } while (merge(loop.getBeforeArguments(), loop.getYieldOp().getResults()));
    merge(loop.getResults(), loop.getAfterArguments());
    return;
  }
  for (Region &region : op->getRegions())
    for (Block &block : region)
      visit(block);
  if (auto branch = dyn_cast<scf::IfOp>(op); branch && op->getNumResults()) {
    merge(op->getResults(), branch.thenYield().getResults());
    merge(op->getResults(), branch.elseYield().getResults());
  } else if (op->getNumResults() == 1 &&
             getElementTypeOrSelf(op->getResult(0)).isInteger()) {
    auto operands = llvm::map_to_vector(
        op->getOperands(), [&](Value operand) { return get(operand); });
    if (std::optional<Facts> facts = ofOperation(op, operands))
      known[op->getResult(0)] = *facts;
  }
}
