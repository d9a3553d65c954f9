#include "Reader.h"

#include "Addressing.h"
#include "Prefetch.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace llvm;

namespace tilec::cpu {

Value *Reader::read(mlir::Value value, const Position &at) {
  if (!isTile(value))
    return e.scalars.at(value);
  for (const auto &[position, result] : known[value])
    if (position == at)
      return result;
  // A tile that is being stored has no buffer until its loop is emitted.
  auto stored = e.buffers.find(value);
  Value *result = stored != e.buffers.end()
                      ? e.memory.load(e.locate(stored->second, at))
                      : compute(value.getDefiningOp(), at);
  known[value].emplace_back(at, result);
  return result;
}

Value *Reader::compute(mlir::Operation *op, const Position &at) {
  return TypeSwitch<mlir::Operation *, Value *>(op)
      .Case<tile::SplatOp, tile::ReshapeOp>(
          [&](auto view) { return read(view.getSource(), at); })
      .Case([&](tile::BroadcastOp view) { return broadcast(view, at); })
      .Case([&](tile::PermuteOp view) { return permute(view, at); })
      .Case([&](tile::ExtractOp view) { return extract(view, at); })
      .Case([&](tile::IotaOp) { return iota(at); })
      .Case([&](tile::LoadOp load) {
        mlir::Attribute padding = load.getPaddingAttr();
        Access access = locate(e, e.windows.at(load), at, isWhole);
        prefetchWhileRereading(e, op, access);
        return e.memory.load(access, padding ? e.elements.getConstant(padding)
                                             : nullptr);
      })
      .Case([&](tile::GatherOp gather) {
        Value *padding = read(gather.getPadding(), at);
        Access access = locate(e, *this, Coordinates(gather, gather), at);
        prefetchWhileRereading(e, op, access);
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
  if (any_of(operands, [](Value *x) { return x->getType()->isVectorTy(); }))
    for (Value *&operand : operands)
      operand = spread(e.b, operand, at.getLanes());
  return e.elements.emit(op, operands);
}

} // namespace tilec::cpu
