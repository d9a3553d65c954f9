#include "Reader.h"

#include "Addressing.h"
#include "Prefetch.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace llvm;

namespace tilec::tilecpu {

Value *Reader::read(mlir::Value value, const Position &at) {
  if (!isTile(value))
    return e.scalars.at(value);
  for (const auto &[position, result] : known[value])
    if (position == at)
      return result;
  mlir::Operation *op = getFusedOp(value);
  Value *result = op ? compute(op, at) : readStored(value, at);
  known[value].emplace_back(at, result);
  return result;
}

/// LLVM cannot tell that a nest's stores leave its inputs alone, so a load that
/// is the same in each turn is put before the loop here.
Value *Reader::readStored(mlir::Value tile, const Position &at) {
  IRBuilderBase::InsertPointGuard guard(e.b);
  if (e.row && at.isKnownAt(e.row->second))
    e.b.SetInsertPoint(e.row->first->getTerminator());
  return e.memory.load(e.locate(e.buffers.at(tile), at));
}

Value *Reader::compute(mlir::Operation *op, const Position &at) {
  return TypeSwitch<mlir::Operation *, Value *>(op)
      .Case<tile::SplatOp, tile::ReshapeOp, TrimOp>(
          [&](auto view) { return read(view.getSource(), at); })
      .Case([&](tile::BroadcastOp view) { return broadcast(view, at); })
      .Case([&](tile::PermuteOp view) { return permute(view, at); })
      .Case([&](tile::ExtractOp view) { return extract(view, at); })
      .Case([&](InterleaveOp pairs) {
        return interleave(pairs, at,
                          [&](mlir::Value side, const Position &half) {
                            return readVector(side, half);
                          });
      })
      .Case([&](GroupOp groups) { return group(groups, at); })
      .Case([&](LookupOp lookup) { return lookUp(lookup, at); })
      .Case([&](BoundsOp bounds) { return testBounds(bounds, at); })
      .Case([&](tile::IotaOp) { return iota(at); })
      .Case([&](tile::LoadOp load) {
        mlir::Attribute padding = load.getPaddingAttr();
        Access access = locate(e, e.windows.at(load), at, isInside);
        if (isInside)
          prefetchAlongside(e, load, access);
        return e.memory.load(access, padding ? e.elements.getConstant(padding)
                                             : nullptr);
      })
      .Case([&](tile::GatherOp gather) {
        Value *padding = read(gather.getPadding(), at);
        Access access = locate(e, *this, Coordinates(gather, gather), at);
        prefetchAlongside(e, gather, access);
        return e.memory.load(access, padding);
      })
      .Default([&](auto) { return elementwise(op, at); });
}

Value *Reader::broadcast(tile::BroadcastOp op, const Position &at) {
  BitRanges kept;
  for (auto [to, from] :
       zip_equal(getAxisBits(op), getAxisBits(op.getSource())))
    kept.push_back(to.low(from.count));
  Position source = at.select(kept);
  if (source.getLanes() == at.getLanes())
    return read(op.getSource(), source);
  SmallVector<int> lanes = source.compactLanes(at.getLanes());
  Value *value = read(op.getSource(), source);
  return value->getType()->isVectorTy() ? e.b.CreateShuffleVector(value, lanes)
                                        : value;
}

Value *Reader::permute(tile::PermuteOp op, const Position &at) {
  BitRanges source(op.getAxes().size());
  for (auto [bits, axis] : zip_equal(getAxisBits(op), op.getAxes()))
    source[axis] = bits;
  return read(op.getSource(), at.select(source));
}

Value *Reader::extract(tile::ExtractOp op, const Position &at) {
  BitRange axis = getAxisBits(op.getSource())[op.getAxis()];
  Value *index = e.b.CreateAnd(
      e.b.CreateZExt(e.scalars.at(op.getIndex()), e.b.getInt64Ty()),
      maskTrailingOnes<uint64_t>(axis.count));
  Position source = at.inserting(axis, index);

  // Lanes that step over a short axis are picked from one vector that has it.
  BitRange run = {0, Log2_32(at.getLanes()) + axis.count};
  auto *constant = dyn_cast<ConstantInt>(index);
  if (!constant || axis.end() >= run.end() || run.count > e.getLaneBits() + 1 ||
      !at.runsAlong(at.getRange()))
    return read(op.getSource(), source);
  Value *whole = read(op.getSource(), source.withLanes(run));
  if (!whole->getType()->isVectorTy())
    return whole;
  SmallVector<int> picked;
  for (int lane : seq(1 << run.count))
    if (constant->equalsInt((lane >> axis.first) & ((1 << axis.count) - 1)))
      picked.push_back(lane);
  return e.b.CreateShuffleVector(whole, picked);
}

Value *Reader::interleave(InterleaveOp op, const Position &at, Read readSide) {
  IRBuilderBase &b = e.b;
  BitRange side = getAxisBits(op)[op.getAxis()];
  Position source = at.select(subtract(getAllBits(op), side));
  SmallVector<int> lanes;
  if (at.hasLanesIn(side))
    lanes = source.compactLanes(at.getLanes());
  Value *first = readSide(op.getFirst(), source);
  Value *second = readSide(op.getSecond(), source);
  if (lanes.empty())
    return b.CreateSelect(b.CreateIsNull(at.getStart(b, side)), first, second);

  Constant *isSecond = at.getLaneOffsets(b.getInt1Ty(), side);
  if (source.getLanes() == 1)
    return b.CreateSelect(isSecond, spread(b, second, 2), spread(b, first, 2));
  for (auto [i, lane] : enumerate(lanes))
    if (!isSecond->getAggregateElement(i)->isNullValue())
      lane += int(source.getLanes());
  return b.CreateShuffleVector(first, second, lanes);
}

Value *Reader::group(GroupOp op, const Position &at) {
  IRBuilderBase &b = e.b;
  BitRange members = getMemberBits(op);
  unsigned bits = 32 / op.getSize(), lanes = at.getLanes();
  auto readMembers = [&](const Position &source) {
    Value *value = readVector(op.getSource(), source);
    return b.CreateIntCast(value, value->getType()->getWithNewBitWidth(bits),
                           !op.getIsUnsigned());
  };
  if (at.runsAlong(getAxisBits(op)[op.getAxis()]))
    return b.CreateBitCast(
        readMembers(
            at.inserting(members, b.getInt64(0))
                .withLanes({members.first, Log2_32(lanes) + members.count})),
        lanes == 1
            ? b.getInt32Ty()
            : static_cast<Type *>(FixedVectorType::get(b.getInt32Ty(), lanes)));
  Value *all = nullptr;
  for (uint64_t i : seq(op.getSize())) {
    Value *value = readMembers(at.inserting(members, b.getInt64(i)));
    value = b.CreateZExt(value, value->getType()->getWithNewBitWidth(32));
    all = all ? b.CreateOr(all, b.CreateShl(value, i * bits)) : value;
  }
  return all;
}

Value *comparePosition(IRBuilderBase &b, CmpInst::Predicate relation,
                       const Position &at, BitRange axis, Value *limit) {
  Value *place = at.getStart(b, axis);
  if (!at.hasLanesIn(axis))
    return b.CreateICmp(relation, place, limit);
  Value *left = b.CreateTrunc(b.CreateSub(limit, place), b.getInt32Ty());
  return b.CreateICmp(relation, at.getLaneOffsets(b.getInt32Ty(), axis),
                      spread(b, left, at.getLanes()));
}

Value *Reader::testBounds(BoundsOp op, const Position &at) {
  IRBuilderBase &b = e.b;
  if (isInside)
    return b.getTrue();
  Access test;
  for (auto [axis, limit] :
       zip_equal(getAxisBits(op), e.getLimits(op.getLimits())))
    if (limit != b.getInt64(axis.getLength()))
      test.require(b, comparePosition(b, CmpInst::ICMP_SLT, at, axis, limit));
  if (!test.mask)
    return test.guard ? test.guard : b.getTrue();
  return test.guard
             ? b.CreateAnd(test.mask, spread(b, test.guard, at.getLanes()))
             : test.mask;
}

Value *Reader::iota(const Position &at) {
  IRBuilderBase &b = e.b;
  Value *start = b.CreateTrunc(at.getStart(b, at.getRange()), b.getInt32Ty(),
                               "", true, true);
  if (at.getLanes() == 1)
    return start;
  return b.CreateAdd(spread(b, start, at.getLanes()),
                     at.getLaneOffsets(b.getInt32Ty(), at.getRange()));
}

Value *Reader::elementwise(mlir::Operation *op, const Position &at) {
  Values operands;
  for (mlir::Value operand : op->getOperands())
    operands.push_back(read(operand, at));
  if (isa<mlir::arith::SelectOp>(op) && operands[0] == e.b.getTrue())
    return operands[1];
  if (any_of(operands, [](Value *x) { return x->getType()->isVectorTy(); }))
    for (Value *&operand : operands)
      operand = spread(e.b, operand, at.getLanes());
  return e.elements.emit(op, operands);
}

} // namespace tilec::tilecpu
