#include "Strided.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tilec;
using namespace tilec::tile;

/// These bound the two recursions.
constexpr unsigned maxDepth = 48, maxMaskOperations = 64;

std::optional<SmallVector<int>> tile::getSourceAxes(Operation *view) {
  if (!isa_and_present<ReshapeOp, PermuteOp, BroadcastOp>(view))
    return std::nullopt;
  if (auto permute = dyn_cast<PermuteOp>(view))
    return llvm::to_vector_of<int>(permute.getAxes());
  ArrayRef<int64_t> from = getShape(view->getOperand(0)),
                    to = getShape(view->getResult(0));
  SmallVector<int> axes(to.size(), -1);
  size_t next = 0;
  for (auto [axis, extent] : llvm::enumerate(from)) {
    if (extent == 1)
      continue;
    if (isa<BroadcastOp>(view))
      next = axis;
    while (to[next] == 1)
      ++next;
    if (to[next] != extent)
      return std::nullopt;
    axes[next++] = int(axis);
  }
  return axes;
}

bool Strided::isUniform() const {
  return llvm::count(strides, Value()) == std::ssize(strides);
}

std::optional<unsigned> Strided::getCountedAxis() const {
  const Value *first = llvm::find_if(strides, [](Value x) { return bool(x); });
  if (mayWrap || llvm::count(strides, Value()) != std::ssize(strides) - 1 ||
      !matchPattern(*first, m_One()))
    return std::nullopt;
  return first - strides.begin();
}

std::optional<Strided> StridedFinder::find(Value tile) {
  if (auto found = known.find(tile); found != known.end())
    return found->second;
  std::optional<Strided> form =
      ++depth <= maxDepth ? compute(tile) : std::nullopt;
  --depth;
  return known[tile] = form;
}

std::optional<unsigned> StridedFinder::findAlignedAxis(Value tile) {
  std::optional<Strided> form = find(tile);
  std::optional<unsigned> axis = form ? form->getCountedAxis() : std::nullopt;
  if (!axis || getElementTypeOrSelf(tile).getIntOrFloatBitWidth() < 32)
    return std::nullopt;
  int64_t length = getShape(tile)[*axis];
  return facts.get(tile).along(*axis).getDivisorAt(length) >= length
             ? axis
             : std::nullopt;
}

std::optional<Strided> StridedFinder::compute(Value value) {
  Type element = getElementTypeOrSelf(value);
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!element.isInteger())
    return std::nullopt;
  if (!type)
    return Strided{value};
  Operation *op = value.getDefiningOp();
  SmallVector<Value, 2> none(type.getRank());
  if (SplatElementsAttr constant; matchPattern(value, m_Constant(&constant)))
    return Strided{
        arith::ConstantOp::create(b, constant.getSplatValue<IntegerAttr>()),
        none};
  if (auto splat = dyn_cast_if_present<SplatOp>(op))
    return Strided{splat.getSource(), none};
  if (isa_and_present<IotaOp>(op))
    return Strided{
        getConstant(b, 0, element),
        {type.getNumElements() > 1 ? getConstant(b, 1, element) : Value()}};
  if (std::optional<SmallVector<int>> axes = getSourceAxes(op)) {
    std::optional<Strided> form = find(op->getOperand(0));
    if (form)
      form->strides = llvm::map_to_vector<2>(*axes, [&](int axis) {
        return axis < 0 ? Value() : form->strides[axis];
      });
    return form;
  }
  if (op && isa<arith::ArithDialect>(op->getDialect()) &&
      op->getNumResults() == 1 && op->getNumOperands() != 0)
    if (std::optional<Strided> form = combine(op))
      return form;
  if (type.getNumElements() == 1)
    return Strided{ItemOp::create(b, element, value), none};
  return std::nullopt;
}

Value StridedFinder::applyToScalars(Operation *op, ValueRange operands) {
  Operation *scalar = b.clone(*op);
  scalar->setOperands(operands);
  Value result = scalar->getResult(0);
  result.setType(getElementTypeOrSelf(result));
  if (SmallVector<Value> folded;
      succeeded(b.tryFold(scalar, folded)) && !folded.empty()) {
    scalar->erase();
    return folded[0];
  }
  return result;
}

/// Of a linear operation, whose second factor is uniform if it has one.
Value StridedFinder::findStride(Operation *op, ArrayRef<Strided> operands,
                                unsigned axis) {
  Value x = operands.front().strides[axis], y = operands.back().strides[axis];
  Type type = getElementTypeOrSelf(op->getResult(0));
  if (!x && !y)
    return {};
  if (operands.size() == 1)
    return resize(b, x, type);
  if (isa<arith::MulIOp, arith::ShLIOp>(op))
    return applyToScalars(op, {x, operands.back().origin});
  return applyToScalars(
      op, {x ? x : getConstant(b, 0, type), y ? y : getConstant(b, 0, type)});
}

std::optional<Strided> StridedFinder::combine(Operation *op) {
  Value result = op->getResult(0);
  SmallVector<Strided, 2> operands;
  Strided form;
  for (Value operand : op->getOperands()) {
    std::optional<Strided> one = find(operand);
    if (!one)
      return std::nullopt;
    form.mayWrap |= one->mayWrap;
    operands.push_back(*one);
  }
  if (isa<arith::MulIOp>(op) && operands[0].isUniform())
    std::swap(operands[0], operands[1]);

  form.strides.resize(getShape(result).size());
  if (!llvm::all_of(operands, std::mem_fn(&Strided::isUniform))) {
    APInt count;
    bool scales = operands.back().isUniform() &&
                  (isa<arith::MulIOp>(op) ||
                   (isa<arith::ShLIOp>(op) &&
                    matchPattern(operands[1].origin, m_ConstantInt(&count)) &&
                    count.ult(count.getBitWidth())));
    if (isa<arith::ExtSIOp, arith::ExtUIOp>(op)) {
      if (!operands[0].origin.getType().isInteger(32))
        return std::nullopt;
      form.mayWrap = !findAlignedAxis(op->getOperand(0));
    } else if (isa<arith::TruncIOp>(op)) {
      form.mayWrap = false;
    } else if (!scales && !isa<arith::AddIOp, arith::SubIOp>(op)) {
      return std::nullopt;
    }
    for (auto [axis, stride] : llvm::enumerate(form.strides))
      stride = findStride(op, operands, axis);
  }
  form.origin = applyToScalars(
      op, llvm::map_to_vector(operands, std::mem_fn(&Strided::origin)));
  return form;
}

bool StridedFinder::addComparison(Operation *op, Conjunction &parts) {
  using enum arith::CmpIPredicate;
  auto compare = dyn_cast_if_present<arith::CmpIOp>(op);
  if (!compare || llvm::is_contained({eq, ne}, compare.getPredicate()))
    return false;
  std::optional<Strided> low = find(compare.getLhs()),
                         high = find(compare.getRhs());
  if (!low || !high)
    return false;
  // As that of an aligned run with a multiple of its length is.
  if (llvm::equal(facts.get(compare).axes, getShape(compare),
                  [](AxisFacts along, int64_t extent) {
                    return along.constancy >= extent;
                  })) {
    parts.conditions.push_back(applyToScalars(op, {low->origin, high->origin}));
    return true;
  }
  arith::CmpIPredicate relation = compare.getPredicate();
  bool isReversed = llvm::is_contained({sgt, sge, ugt, uge}, relation);
  if (isReversed)
    std::swap(low, high);
  std::optional<unsigned> axis = findAlignedAxis(op->getOperand(isReversed));
  if (!axis || !high->isUniform())
    return false;
  parts.limits.push_back({*axis, low->origin, high->origin,
                          llvm::is_contained({slt, sle, sgt, sge}, relation),
                          llvm::is_contained({sle, sge, ule, uge}, relation)});
  return true;
}

Conjunction StridedFinder::findParts(Value mask) {
  Conjunction parts;
  Operation *op = mask.getDefiningOp();
  if (++maskOperations > maxMaskOperations) {
    parts.isComplete = false;
  } else if (isa_and_present<arith::AndIOp>(op)) {
    parts = findParts(op->getOperand(0));
    Conjunction more = findParts(op->getOperand(1));
    parts.limits.append(more.limits);
    parts.conditions.append(more.conditions);
    parts.isComplete &= more.isComplete;
  } else if (std::optional<SmallVector<int>> axes = getSourceAxes(op)) {
    parts = findParts(op->getOperand(0));
    for (Limit &limit : parts.limits)
      limit.axis = llvm::find(*axes, int(limit.axis)) - axes->begin();
  } else if (std::optional<Strided> form = find(mask);
             form && form->isUniform()) {
    parts.conditions.push_back(form->origin);
  } else {
    parts.isComplete = addComparison(op, parts);
  }
  return parts;
}
