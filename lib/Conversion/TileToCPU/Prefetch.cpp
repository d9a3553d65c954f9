#include "Prefetch.h"

#include "Addressing.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace llvm;
namespace arith = mlir::arith;
namespace scf = mlir::scf;

namespace tilec::cpu {

/// Indices are rarely deeper than this, and it bounds the search.
constexpr unsigned maxSlopeDepth = 10;

namespace {
/// How much integers grow from one turn of a load or gather to the next. What
/// is not plainly linear is taken to stand still.
class Slopes {
public:
  Slopes(Emission &e, mlir::Operation *access)
      : e(e), b(e.b), access(access),
        loop(access->getParentOfType<scf::ForOp>()) {}

  /// That of the access's address, in bytes. Null for none, here and below.
  Value *findDistance();

private:
  Value *find(mlir::Value index, unsigned depth = 0);
  Value *findStep(mlir::BlockArgument carried);
  Value *emitScalar(mlir::Value value, unsigned depth = 0);

  Value *add(Value *x, Value *y) {
    return x && y ? b.CreateAdd(x, y) : x ? x : y;
  }
  Value *scale(Value *slope, Value *factor) {
    return slope && factor ? b.CreateMul(b.CreateSExt(slope, b.getInt64Ty()),
                                         b.CreateSExt(factor, b.getInt64Ty()))
                           : nullptr;
  }

  Emission &e;
  IRBuilderBase &b;
  mlir::Operation *access;
  /// Null if turns are blocks.
  scf::ForOp loop;
};
} // namespace

/// A scalar or a splat, even one that the loop has yet to compute.
Value *Slopes::emitScalar(mlir::Value value, unsigned depth) {
  if (Value *known = e.scalars.lookup(value))
    return known;
  if (APInt constant; mlir::matchPattern(value, mlir::m_ConstantInt(&constant)))
    return b.getInt(constant);
  mlir::Operation *op = value.getDefiningOp();
  if (depth == maxSlopeDepth ||
      !isa_and_present<tile::SplatOp, arith::ExtSIOp, arith::MulIOp>(op))
    return nullptr;
  Values operands;
  for (mlir::Value operand : op->getOperands())
    if (!operands.emplace_back(emitScalar(operand, depth + 1)))
      return nullptr;
  return operands.size() == 1 ? operands[0] : scale(operands[0], operands[1]);
}

Value *Slopes::findStep(mlir::BlockArgument carried) {
  if (carried == loop.getInductionVar())
    return scale(emitScalar(loop.getStep()), b.getInt64(1));
  auto sum = loop.getTiedLoopYieldedValue(carried)
                 ->get()
                 .getDefiningOp<arith::AddIOp>();
  return sum && sum.getLhs() == carried
             ? scale(emitScalar(sum.getRhs()), b.getInt64(1))
             : nullptr;
}

Value *Slopes::find(mlir::Value index, unsigned depth) {
  mlir::Operation *op = index.getDefiningOp();
  if (!op && loop && index.getParentBlock() == loop.getBody())
    return findStep(cast<mlir::BlockArgument>(index));
  if (!op || depth == maxSlopeDepth)
    return nullptr;
  auto slopeOf = [&](unsigned operand) {
    return find(op->getOperand(operand), depth + 1);
  };
  if (auto id = dyn_cast<tile::BlockIdOp>(op))
    return !loop && id.getAxis() == 0 ? b.getInt64(1) : nullptr;
  if (isa<arith::ExtSIOp, tile::SplatOp, tile::BroadcastOp, tile::ReshapeOp>(
          op))
    return slopeOf(0);
  if (isa<arith::AddIOp>(op)) {
    Value *first = slopeOf(0);
    return add(first, slopeOf(1));
  }
  if (isa<arith::MulIOp>(op))
    for (unsigned side : {0, 1})
      if (Value *slope = slopeOf(side))
        return scale(slope, emitScalar(op->getOperand(1 - side)));
  return nullptr;
}

Value *Slopes::findDistance() {
  auto op = cast<tile::AccessOpInterface>(access);
  auto inBytes = [&](Value *elements, tile::ArrayType array) {
    return scale(elements,
                 b.getInt64(tile::getElementBytes(array.getElementType())));
  };
  Value *distance = nullptr;
  for (auto [axis, index] : enumerate(op.getIndices())) {
    Value *slope = scale(find(index), e.arrays.at(op.getArray()).strides[axis]);
    if (!op.countsElements())
      slope = scale(slope,
                    b.getInt64(uint64_t(1)
                               << getAxisBits(op.getMovedTile())[axis].count));
    distance = add(distance, slope);
  }
  distance = inBytes(distance, op.getArray().getType());
  for (auto part = op.getArray().getDefiningOp<tile::SubarrayOp>(); part;
       part = part.getSource().getDefiningOp<tile::SubarrayOp>())
    distance = add(distance,
                   inBytes(find(part.getOffset()), part.getSource().getType()));
  return distance;
}

/// The constants ask to read data into the second-level cache: in the first, it
/// would push out what is in use.
void emitPrefetch(IRBuilderBase &b, Value *address) {
  b.CreateIntrinsic(Intrinsic::prefetch, address->getType(),
                    {address, b.getInt32(0), b.getInt32(2), b.getInt32(1)});
}

void prefetchWhileRereading(Emission &e, mlir::Operation *op,
                            const Access &access) {
  mlir::Value tile = op->getResult(0);
  if (access.lanes == 1 || access.offsets || !e.plan.isReread(tile) ||
      e.plan.getLastUse(tile) != e.now)
    return;
  if (Value *distance = Slopes(e, op).findDistance())
    emitPrefetch(e.b, e.b.CreatePtrAdd(access.pointer, distance));
}

Prefetcher::Prefetcher(Emission &e, mlir::ValueRange tiles) : e(e) {
  for (FusionPlan::Input input : e.plan.getInputs(tiles)) {
    auto load = input.tile.getDefiningOp<tile::LoadOp>();
    // One that is outside the product's loop would be fetched again and again.
    if (!load || !e.plan.isFused(load))
      continue;
    BitRange row = getUnitStrideBits(load, load.getArray());
    Window window = e.windows.at(load);
    Value *distance = Slopes(e, load).findDistance();
    if (row.count == 0 || !distance)
      continue;
    // Rows may straddle lines. If the tile moves along its rows, then the first
    // line of each has just been read, and the last is the one to fetch.
    if (auto *known = dyn_cast<ConstantInt>(distance);
        known &&
        known->getValue().ule(getByteSize(window.element) << row.count))
      distance = e.b.CreateAdd(distance, e.b.getInt64(lineBytes - 1));
    window.pointer = e.b.CreatePtrAdd(window.pointer, distance);

    BitRanges lines = subtract(window.axes, row);
    unsigned lineBits = Log2_32(lineBytes / getByteSize(window.element));
    lines.push_back(row.above(row.low(lineBits).count));
    upcoming.push_back({load, std::move(window), std::move(lines)});
  }
}

void Prefetcher::emitShare(Value *step, uint64_t steps) const {
  IRBuilderBase &b = e.b;
  for (const Upcoming &next : upcoming) {
    uint64_t lines = 1;
    for (BitRange bits : next.lines)
      lines <<= bits.count;
    Value *share = b.getInt64(divideCeil(lines, steps));
    Value *first = b.CreateMul(step, share);
    Value *end = b.CreateBinaryIntrinsic(
        Intrinsic::smin, b.CreateAdd(first, share), b.getInt64(lines));
    emitFor(b, first, end, b.getInt64(1), {}, [&](Value *line, ValuesRef) {
      Position at(next.tile);
      for (BitRange bits : reverse(next.lines)) {
        at = at.with(bits,
                     b.CreateAnd(line, maskTrailingOnes<uint64_t>(bits.count)));
        line = b.CreateLShr(line, bits.count);
      }
      emitPrefetch(b, locate(e, next.window, at, /*isWhole=*/true).pointer);
      return Values();
    });
  }
}

} // namespace tilec::cpu
