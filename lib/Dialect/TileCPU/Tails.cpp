#include "Tails.h"

#include "tilec/Dialect/Tile/FloatOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace tilec::tilecpu {

using arith::CmpIPredicate;

/// More than this many, and a limit is taken to be the extent.
constexpr size_t maxValues = 4;

/// An edge in a tile this small, or in rows this short, saves nothing.
constexpr int64_t smallestTile = 64, shortestRow = 8;

Limit::Limit(Value value, int64_t length) {
  APInt constant;
  isAll = !value || (matchPattern(value, m_ConstantInt(&constant)) &&
                     constant.sge(length));
  if (!isAll)
    values.push_back(value);
}

bool Limit::join(const Limit &other) {
  if (isAll)
    return false;
  size_t before = values.size();
  for (Value value : other.values)
    if (!llvm::is_contained(values, value))
      values.push_back(value);
  if (other.isAll || values.size() > maxValues)
    *this = whole();
  return isAll || values.size() != before;
}

Limit Limit::rescale(Scalars &scalars, unsigned down, unsigned up,
                     int64_t length) const {
  if (isAll || (down == 0 && up == 0))
    return *this;
  Limit result;
  for (Value value : values)
    result.join({scalars.rescale(value, down, up), length});
  return result;
}

bool Limit::isAvailable(Scalars &scalars, Operation *op) const {
  return llvm::all_of(
      values, [&](Value value) { return scalars.isAvailable(value, op); });
}

Value Limit::build(Scalars &scalars, int64_t length) const {
  if (values.empty())
    return scalars.getConstant(isAll ? length : 0);
  Value greatest = values.front();
  for (Value value : llvm::drop_begin(values))
    greatest = scalars.build<arith::MaxSIOp>(greatest, value);
  return greatest;
}

Tails::Tails(ArrayRef<Operation *> ops, Scalars &scalars) : scalars(scalars) {
  for (Operation *op : ops) {
    if (op->getNumResults() != 1 || !isTile(op->getResult(0)))
      continue;
    SmallVector<Tail, 2> tails;
    for (auto [axis, length] : llvm::enumerate(getShape(op->getResult(0))))
      tails.push_back(length == 1 ? Tail() : find(op, axis));
    known[op->getResult(0)] = std::move(tails);
  }
}

/// Positive zero only, since the sign of a zero can be seen.
static bool isZero(Attribute value) {
  return matchPattern(value, m_PosZeroFloat()) || matchPattern(value, m_Zero());
}

Tail Tails::get(Value tile, unsigned axis) const {
  if (Attribute constant; matchPattern(tile, m_Constant(&constant)))
    return {{}, isZero(constant)};
  if (!isTile(tile))
    return {{}, false};
  auto found = known.find(tile);
  return found == known.end() ? Tail() : found->second[axis];
}

Limit Tails::findEnd(tile::AccessOpInterface op, unsigned axis) {
  using namespace arith;
  BitRange bits = getAxisBits(op.getMovedTile())[axis];
  if (getAllBits(op.getMovedTile()).getLength() <= smallestTile ||
      bits.getLength() <= (bits.first == 0 ? shortestRow : 1))
    return Limit::whole();
  Value index = scalars.resize(op.getIndices()[axis], 64),
        extent = scalars.resize(scalars.getExtent(op.getArray(), axis), 64);
  auto constant = [&](int64_t n) {
    return scalars.getConstant(n, index.getType());
  };
  Value length = constant(bits.getLength()), end;
  if (matchPattern(index, m_Zero())) {
    end = scalars.build<MinUIOp>(extent, length);
  } else if (op.countsElements()) {
    index = scalars.build<MaxSIOp>(index, constant(-bits.getLength()));
    end = scalars.build<MaxSIOp>(scalars.build<SubIOp>(extent, index),
                                 constant(0));
    end = scalars.build<MinSIOp>(end, length);
  } else {
    // Tiles are compared, not elements, because an origin could overflow.
    Value whole = scalars.build<ShRUIOp>(extent, constant(bits.count));
    end = scalars.build<SelectOp>(
        scalars.build<CmpIOp>(CmpIPredicate::eq, index, whole),
        scalars.build<AndIOp>(extent, constant(bits.getLength() - 1)),
        constant(0));
    end = scalars.build<SelectOp>(
        scalars.build<CmpIOp>(CmpIPredicate::ult, index, whole), length, end);
  }
  return {scalars.resize(end, 32), bits.getLength()};
}

Tail Tails::findInView(Operation *op, unsigned axis) {
  Value source = op->getOperand(0), result = op->getResult(0);
  if (isa<tile::BroadcastOp>(op) && getShape(source)[axis] == 1)
    return {{}, false};
  BitMap map = getResultBits(op, source);
  for (auto [from, bits] : llvm::enumerate(getAxisBits(source))) {
    std::optional<AxisMatch> match = matchAxis(bits, map, result);
    if (!match || match->axis != axis)
      continue;
    // The axis that a reshape has put below it may still change.
    Tail tail = get(source, from);
    if (match->resultLow != 0 && !tail.isZero)
      return {};
    return {tail.start.rescale(scalars, match->sourceLow, match->resultLow,
                               getShape(result)[axis]),
            tail.isZero};
  }
  return {};
}

Tail Tails::findInElementwise(Operation *op, unsigned axis) {
  using namespace arith;
  auto tails = llvm::map_to_vector<3>(
      op->getOperands(), [&](Value operand) { return get(operand, axis); });
  auto endsInZero = [](const Tail &tail) {
    return tail.isZero && !tail.start.isWhole();
  };
  if (const Tail *zero = llvm::find_if(tails, endsInZero);
      zero != tails.end() && isa<AndIOp, MulIOp>(op))
    return *zero;
  if (isa<SelectOp>(op) && endsInZero(tails[0])) {
    tails[2].start.join(tails[0].start);
    return tails[2];
  }

  // The format that has only an exponent has no zero.
  auto convert = dyn_cast<tile::ConvertOp>(op);
  Tail result{{},
              convert ? convert.getFrom() != DType::Float8E8M0FNU &&
                            convert.getTo() != DType::Float8E8M0FNU
                      : isa<AddFOp, AddIOp, ExtFOp, ExtSIOp, ExtUIOp, MulFOp,
                            OrIOp, SIToFPOp, TruncFOp, TruncIOp, UIToFPOp,
                            PackOp, BufferOp, InterleaveOp>(op)};
  for (const Tail &tail : tails) {
    result.start.join(tail.start);
    result.isZero &= tail.isZero;
  }
  return result;
}

Tail Tails::find(Operation *op, unsigned axis) {
  int64_t length = getShape(op->getResult(0))[axis];
  if (auto load = dyn_cast<tile::LoadOp>(op))
    return {findEnd(load, axis),
            !load.getPadding() || isZero(*load.getPadding())};
  if (auto bounds = dyn_cast<BoundsOp>(op))
    return {{bounds.getLimits()[axis], length}, true};
  if (auto gather = dyn_cast<tile::GatherOp>(op); gather && gather.getMask()) {
    Tail mask = get(gather.getMask(), axis),
         padding = get(gather.getPadding(), axis);
    padding.start.join(mask.start);
    return mask.isZero ? padding : Tail();
  }
  if (isa<tile::SplatOp>(op))
    return {{}, false};
  if (isView(op) || isa<GroupOp>(op))
    return findInView(op, axis);
  if (auto pairs = dyn_cast<InterleaveOp>(op); pairs && pairs.getAxis() == axis)
    return {};
  if (op->hasTrait<OpTrait::Elementwise>() ||
      isa<BufferOp, PackOp, InterleaveOp, tile::ReduceOp>(op))
    return findInElementwise(op, axis);
  return {};
}

} // namespace tilec::tilecpu
