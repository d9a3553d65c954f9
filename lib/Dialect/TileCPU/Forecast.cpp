#include "Forecast.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace tilec::tilecpu {

/// Indices are rarely deeper than this, and it bounds the search.
constexpr unsigned maxDepth = 32;

void Forecast::advance(scf::ForOp loop) {
  known[loop.getInductionVar()] =
      scalars.build<arith::AddIOp>(loop.getInductionVar(), loop.getStep());
  for (auto [carried, next] :
       llvm::zip_equal(loop.getRegionIterArgs(), loop.getYieldedValues()))
    if (auto sum = next.getDefiningOp<arith::AddIOp>();
        sum && !isTile(next) && sum.getLhs() == carried)
      known[carried] = next;
}

void Forecast::restart(scf::ForOp loop) {
  Value first = find(loop.getLowerBound());
  known[loop.getInductionVar()] = first;
  for (auto [carried, initial] :
       llvm::zip_equal(loop.getRegionIterArgs(), loop.getInitArgs())) {
    if (carried.getType().isInteger()) {
      first = find(initial);
      known[carried] = first;
    }
  }
}

void Forecast::advancePast(scf::ForOp loop) {
  if (auto outer = loop ? loop->getParentOfType<scf::ForOp>() : loop)
    advance(outer);
  else
    isNextBlock = true;
}

Value Forecast::findNextBlock(unsigned axis) {
  Value next = scalars.build<tile::BlockIdOp>(axis),
        zero = scalars.getConstant(0), step = scalars.getConstant(1);
  if (axis != 0)
    step = scalars.build<arith::SelectOp>(
        scalars.build<arith::CmpIOp>(CmpIPredicate::eq, findNextBlock(axis - 1),
                                     zero),
        step, zero);
  next = scalars.build<arith::AddIOp>(next, step);
  return scalars.build<arith::SelectOp>(
      scalars.build<arith::CmpIOp>(CmpIPredicate::eq, next,
                                   scalars.build<tile::NumBlocksOp>(axis)),
      zero, next);
}

Value Forecast::compute(Value value, unsigned depth) {
  Operation *op = value.getDefiningOp();
  Type element = getElementTypeOrSelf(value);
  if (auto id = dyn_cast_if_present<tile::BlockIdOp>(op))
    return isNextBlock ? findNextBlock(id.getAxis()) : value;
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
    return scalars.getConstant(constant.getSExtValue(), element);
  if (op && depth < maxDepth) {
    if (isView(op) || isa<tile::SplatOp, BufferOp>(op))
      return find(op->getOperand(0), depth + 1);
    if (isa<arith::ArithDialect>(op->getDialect()) &&
        llvm::all_of(op->getOperands(), [](Value operand) {
          return getElementTypeOrSelf(operand).isInteger();
        })) {
      auto operands =
          llvm::map_to_vector(op->getOperands(), [&](Value operand) {
            return find(operand, depth + 1);
          });
      return llvm::equal(operands, op->getOperands())
                 ? value
                 : scalars.rebuild(op, operands);
    }
  }
  return isTile(value) ? scalars.getConstant(0, element) : value;
}

Value Forecast::find(Value value, unsigned depth) {
  if (Value found = known.lookup(value))
    return found;
  Value result = compute(value, depth);
  return known[value] = result;
}

Value Forecast::findAddress(tile::AccessOpInterface op) {
  Type i64 = IntegerType::get(op.getContext(), 64);
  Value address = scalars.getConstant(0, i64);
  auto add = [&](Value index, Value stride, int64_t factor, Value array) {
    factor *= tile::getElementBytes(
        cast<tile::ArrayType>(array.getType()).getElementType());
    stride = scalars.build<arith::MulIOp>(scalars.resize(stride, 64),
                                          scalars.getConstant(factor, i64));
    address = scalars.build<arith::AddIOp>(
        address,
        scalars.build<arith::MulIOp>(scalars.resize(find(index), 64), stride));
  };
  for (auto [axis, index] : llvm::enumerate(op.getIndices()))
    add(index, scalars.getStride(op.getArray(), axis),
        op.countsElements() ? 1 : getShape(op.getMovedTile())[axis],
        op.getArray());
  for (auto part = op.getArray().getDefiningOp<tile::SubarrayOp>(); part;
       part = part.getSource().getDefiningOp<tile::SubarrayOp>())
    add(part.getOffset(), scalars.getConstant(1), 1, part.getSource());
  return address;
}

} // namespace tilec::tilecpu
