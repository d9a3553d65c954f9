#include "Scalars.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace tilec::tilecpu {

/// Bounds the recursion. What lies deeper stays where it is.
constexpr unsigned maxDepth = 48;

Scalars::Scalars(tile::KernelOp kernel)
    : kernel(kernel), b(kernel.getLoc(), kernel.getContext()),
      timeline(kernel) {}

Scalars::~Scalars() {
  for (Operation *op : llvm::reverse(built))
    if (op->use_empty())
      op->erase();
}

bool Scalars::isMovable(Operation *op) {
  return op && op->getNumResults() == 1 && op->getNumRegions() == 0 &&
         !isTile(op->getResult(0)) &&
         llvm::none_of(op->getOperands(), isTile) && isMemoryEffectFree(op);
}

Scalars::Place *Scalars::getStart(Block *block) {
  Place *&place = starts[block];
  if (!place) {
    Operation *parent = block->getParentOp();
    unsigned region = block->getParent()->getRegionNumber();
    Time time =
        region == 0
            ? timeline.getTime(parent)
            : timeline.getTime(&parent->getRegion(region - 1).back().back());
    place = &places.emplace_back(Place{time, block, nullptr});
  }
  return place;
}

/// Hoists the operands of `op`, and returns the latest of their places.
Scalars::Place *Scalars::findPlace(Operation *op, unsigned depth) {
  Place *latest = getStart(&kernel.getBody().front());
  for (Value operand : op->getOperands())
    if (Place *place = hoist(operand, depth + 1); place->time > latest->time)
      latest = place;
  return latest;
}

static void append(Operation *op, Block *block, Operation *&last) {
  if (op->getBlock())
    op->remove();
  block->getOperations().insert(
      last ? std::next(last->getIterator()) : block->begin(), op);
  last = op;
}

Scalars::Place *Scalars::hoist(Value value, unsigned depth) {
  Operation *op = value.getDefiningOp();
  if (!op)
    return getStart(value.getParentBlock());
  if (Place *place = placed.lookup(op))
    return place;
  if (depth >= maxDepth || !isMovable(op))
    return placed[op] = &places.emplace_back(
               Place{timeline.getEndTime(op), op->getBlock(), op});
  Place *place = findPlace(op, depth);
  append(op, place->block, place->last);
  return placed[op] = place;
}

bool Scalars::isAvailable(Value value, Operation *op) {
  Place *place = hoist(value);
  return place->time < timeline.getTime(op) &&
         place->block->findAncestorOpInBlock(*op);
}

Value Scalars::adopt(Operation *op) {
  SmallVector<OpFoldResult> folded;
  if (!isa<arith::ConstantOp>(op) && succeeded(op->fold(folded)) &&
      !folded.empty()) {
    Value same = dyn_cast<Value>(folded.front());
    op->erase();
    return same ? same
                : build<arith::ConstantOp>(
                      cast<TypedAttr>(cast<Attribute>(folded.front())));
  }
  using Equivalence = OperationEquivalence;
  auto &alike = known[Equivalence::computeHash(op, Equivalence::directHashValue,
                                               Equivalence::ignoreHashValue,
                                               Equivalence::IgnoreLocations)];
  for (Operation *other : alike) {
    if (Equivalence::isEquivalentTo(op, other, Equivalence::exactValueMatch,
                                    nullptr, Equivalence::IgnoreLocations)) {
      op->erase();
      return other->getResult(0);
    }
  }
  alike.push_back(op);
  built.push_back(op);
  Place *place = findPlace(op, 0);
  append(op, place->block, place->last);
  placed[op] = place;
  return op->getResult(0);
}

Value Scalars::rebuild(Operation *op, ValueRange operands) {
  Operation *copy = op->clone();
  copy->setOperands(operands);
  if (Value result = copy->getResult(0); isTile(result))
    result.setType(getElementTypeOrSelf(result));
  return adopt(copy);
}

Value Scalars::getConstant(int64_t value, Type type) {
  return build<arith::ConstantOp>(
      b.getIntegerAttr(type ? type : b.getI32Type(), value));
}

Value Scalars::resize(Value value, unsigned bits) {
  unsigned from = value.getType().getIntOrFloatBitWidth();
  Type type = b.getIntegerType(bits);
  return from == bits  ? value
         : from < bits ? build<arith::ExtSIOp>(type, value)
                       : build<arith::TruncIOp>(type, value);
}

Value Scalars::getExtent(Value array, unsigned axis) {
  if (auto part = array.getDefiningOp<tile::SubarrayOp>())
    return part.getExtents()[axis];
  return build<tile::ExtentOp>(
      cast<tile::ArrayType>(array.getType()).getIndexType(), array, axis);
}

Value Scalars::getStride(Value array, unsigned axis) {
  if (auto part = array.getDefiningOp<tile::SubarrayOp>())
    return part.getStrides()[axis];
  return build<tile::StrideOp>(
      cast<tile::ArrayType>(array.getType()).getIndexType(), array, axis);
}

Value Scalars::rescale(Value value, unsigned down, unsigned up) {
  value = build<arith::AddIOp>(value, getConstant((1 << down) - 1));
  return build<arith::ShLIOp>(build<arith::ShRUIOp>(value, getConstant(down)),
                              getConstant(up));
}

} // namespace tilec::tilecpu
