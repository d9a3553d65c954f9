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
constexpr unsigned maxSlopeDepth = 6;

/// How much `index` grows from one turn to the next, modulo 2^64. `loop` is
/// null if turns are blocks. What is not plainly linear is taken to stand
/// still.
static uint64_t getSlope(mlir::Value index, scf::ForOp loop,
                         unsigned depth = 0) {
  APInt constant;
  if (loop && index == loop.getInductionVar())
    return mlir::matchPattern(loop.getStep(), mlir::m_ConstantInt(&constant))
               ? constant.getSExtValue()
               : 0;
  mlir::Operation *op = index.getDefiningOp();
  if (!op || depth == maxSlopeDepth)
    return 0;
  auto slopeOf = [&](unsigned operand) {
    return getSlope(op->getOperand(operand), loop, depth + 1);
  };
  if (auto id = dyn_cast<tile::BlockIdOp>(op))
    return !loop && id.getAxis() == 0 ? 1 : 0;
  if (isa<arith::ExtSIOp, tile::SplatOp, tile::BroadcastOp, tile::ReshapeOp>(
          op))
    return slopeOf(0);
  if (isa<arith::AddIOp>(op))
    return slopeOf(0) + slopeOf(1);
  if (isa<arith::MulIOp>(op) &&
      mlir::matchPattern(op->getOperand(1), mlir::m_ConstantInt(&constant)))
    return slopeOf(0) * constant.getSExtValue();
  return 0;
}

/// How many elements `op` moves along each axis of its array in a turn.
static SmallVector<uint64_t> getMovement(mlir::Operation *op) {
  auto loop = op->getParentOfType<scf::ForOp>();
  SmallVector<uint64_t> movement;
  if (auto load = dyn_cast<tile::LoadOp>(op)) {
    for (auto [index, bits] : zip_equal(load.getIndices(), getAxisBits(load)))
      movement.push_back(getSlope(index, loop)
                         << (load.getInElements() ? 0 : bits.count));
  } else {
    for (mlir::Value index : cast<tile::GatherOp>(op).getIndices())
      movement.push_back(getSlope(index, loop));
  }
  return movement;
}

/// Where `pointer`, of the load or gather `op`, is next turn; null if unmoved.
static Value *advanceOneTurn(Emission &e, mlir::Operation *op, Value *pointer) {
  IRBuilderBase &b = e.b;
  Type *element = getMemoryType(e.elements.getType(op->getResult(0).getType()));
  Value *next = nullptr;
  for (auto [distance, stride] :
       zip_equal(getMovement(op), e.arrays.at(tile::getReadArray(op)).strides))
    if (distance != 0)
      next = b.CreateGEP(element, next ? next : pointer,
                         b.CreateMul(b.CreateSExt(stride, b.getInt64Ty()),
                                     b.getInt64(distance)));
  return next;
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
  if (Value *next = advanceOneTurn(e, op, access.pointer))
    emitPrefetch(e.b, next);
}

Prefetcher::Prefetcher(Emission &e, mlir::ValueRange tiles) : e(e) {
  for (FusionPlan::Input input : e.plan.getInputs(tiles)) {
    auto load = input.tile.getDefiningOp<tile::LoadOp>();
    // One that is outside the product's loop would be fetched again and again.
    if (!load || !e.plan.isFused(load))
      continue;
    BitRange row = getUnitStrideBits(load, load.getArray());
    Window window = e.windows.at(load);
    window.pointer = advanceOneTurn(e, load, window.pointer);
    if (row.count == 0 || !window.pointer)
      continue;
    // Rows may straddle lines. If the tile moves along its rows, then the first
    // line of each has just been read, and the last is the one to fetch.
    for (auto [bits, distance] : zip_equal(window.axes, getMovement(load)))
      if (distance != 0 && bits.contains(row.first))
        window.pointer = e.b.CreateConstGEP1_64(e.b.getInt8Ty(), window.pointer,
                                                lineBytes - 1);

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
