#include "tilec/Dialect/Tile/Affine.h"

#include "Strided.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tilec;
using namespace tilec::tile;

constexpr unsigned maxDepth = 48;
/// Bounds steps and divisors, so that no product of two overflows.
constexpr int64_t largest = int64_t(1) << 30;

LinearMap tile::getViewMap(Operation *view) {
  Value source = view->getOperand(0);
  if (auto permute = dyn_cast<PermuteOp>(view))
    return getPermutation(getShape(source), permute.getAxes());
  if (isa<BroadcastOp>(view))
    return getProjection(getShape(view->getResult(0)), getShape(source));
  return LinearMap::ofBits(cast<ShapedType>(source.getType()).getNumElements() -
                           1);
}

bool Affine::isUniform() const {
  return llvm::all_of(steps, [](int64_t step) { return step == 0; });
}

std::optional<Index> Affine::getCountedBits() const {
  Index bits = 0;
  for (auto [bit, step] : llvm::enumerate(steps)) {
    if (step != 0 && step != int64_t(1) << std::popcount(bits))
      return std::nullopt;
    bits |= Index(step != 0) << bit;
  }
  return !bits || llvm::isShiftedMask_32(bits) ? std::optional(bits)
                                               : std::nullopt;
}

Affine Affine::view(const LinearMap &source) const {
  Affine seen{origin, {}, divisor};
  for (Index column : source.columns)
    seen.steps.push_back(column ? steps[std::countr_zero(column)] : 0);
  return seen;
}

std::optional<Affine> AffineFinder::find(Value value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  std::optional<Affine> form =
      ++depth <= maxDepth ? compute(value) : std::nullopt;
  --depth;
  return known[value] = form;
}

std::optional<Affine> AffineFinder::compute(Value value) {
  if (!getElementTypeOrSelf(value).isInteger())
    return std::nullopt;
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type)
    return Affine{value, {}, facts.get(value).divisor};
  Operation *op = value.getDefiningOp();
  SmallVector<int64_t> steps(llvm::Log2_64(type.getNumElements()));
  if (SplatElementsAttr constant; matchPattern(value, m_Constant(&constant))) {
    auto number = constant.getSplatValue<IntegerAttr>();
    return Affine{arith::ConstantOp::create(b, number), steps,
                  int64_t(llvm::MinAlign(number.getInt(), largest))};
  }
  if (auto splat = dyn_cast_if_present<tile::SplatOp>(op))
    return Affine{splat.getSource(), steps,
                  facts.get(splat.getSource()).divisor};
  if (isa_and_present<tile::IotaOp>(op)) {
    for (auto [bit, step] : llvm::enumerate(steps))
      step = int64_t(1) << bit;
    return Affine{arith::ConstantOp::create(b, b.getI32IntegerAttr(0)), steps,
                  largest};
  }
  if (isa_and_present<tile::ReshapeOp, tile::PermuteOp, tile::BroadcastOp>(
          op)) {
    std::optional<Affine> source = find(op->getOperand(0));
    return source ? std::optional(source->view(getViewMap(op))) : std::nullopt;
  }
  if (op && isa<arith::ArithDialect>(op->getDialect()))
    if (std::optional<Affine> form = combine(op))
      return form;
  if (steps.empty())
    return Affine{tile::ItemOp::create(b, getElementTypeOrSelf(value), value),
                  {},
                  facts.get(value).divisor};
  return std::nullopt;
}

std::optional<Affine> AffineFinder::combine(Operation *op) {
  SmallVector<Affine, 2> operands;
  for (Value operand : op->getOperands()) {
    std::optional<Affine> form = find(operand);
    if (!form)
      return std::nullopt;
    operands.push_back(*form);
  }
  if (isa<arith::MulIOp>(op) && operands[0].isUniform())
    std::swap(operands[0], operands[1]);
  const Affine &x = operands.front(), &y = operands.back();
  Affine form{{}, y.steps, facts.get(op->getResult(0)).divisor};
  int64_t length = 1;
  for (int64_t step : x.steps)
    length += std::abs(step);

  if (APInt factor; isa<arith::AddIOp, arith::SubIOp>(op)) {
    for (auto [step, first] : llvm::zip(form.steps, x.steps))
      step = isa<arith::AddIOp>(op) ? first + step : first - step;
    form.divisor = std::min(x.divisor, y.divisor);
  } else if (isa<arith::MulIOp>(op) && y.isUniform() &&
             matchPattern(y.origin, m_ConstantInt(&factor)) &&
             factor.abs().ult(largest)) {
    for (auto [step, first] : llvm::zip(form.steps, x.steps))
      step = first * factor.getSExtValue();
    form.divisor = std::min(x.divisor * y.divisor, largest);
  } else if (isa<arith::ExtSIOp>(op) && x.getCountedBits() &&
             x.divisor >= length && x.origin.getType().isInteger(32)) {
    // An aligned run cannot wrap.
    form.divisor = x.divisor;
  } else if (!llvm::all_of(operands, std::mem_fn(&Affine::isUniform))) {
    return std::nullopt;
  }
  if (llvm::any_of(form.steps,
                   [](int64_t step) { return std::abs(step) > largest; }))
    return std::nullopt;

  if (isa<arith::AddIOp>(op)) {
    form.origin = b.createOrFold<arith::AddIOp>(x.origin, y.origin);
    return form;
  }
  Operation *scalar = b.clone(*op);
  scalar->setOperands(
      llvm::map_to_vector(operands, std::mem_fn(&Affine::origin)));
  form.origin = scalar->getResult(0);
  form.origin.setType(getElementTypeOrSelf(form.origin));
  return form;
}
