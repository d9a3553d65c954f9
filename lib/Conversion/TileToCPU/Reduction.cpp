#include "Loops.h"
#include "Reader.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace llvm;
namespace arith = mlir::arith;

namespace tilec::cpu {

/// Four registers of partial results hide the latency of a combiner.
constexpr unsigned accumulatorBits = 2;

/// The identity of a combiner that is one known operation on its arguments.
static mlir::TypedAttr getIdentity(mlir::Block &combiner) {
  mlir::Operation &op = combiner.front();
  if (combiner.getNumArguments() != 2 || op.getNumOperands() != 2 ||
      op.getOperand(0) == op.getOperand(1) ||
      combiner.back().getOperand(0).getDefiningOp() != &op ||
      !isa<arith::AddFOp, arith::MulFOp, arith::MaxNumFOp, arith::MinNumFOp,
           arith::MaximumFOp, arith::MinimumFOp, arith::AddIOp, arith::MulIOp,
           arith::MaxSIOp, arith::MinSIOp, arith::MaxUIOp, arith::MinUIOp,
           arith::AndIOp, arith::OrIOp, arith::XOrIOp>(op))
    return {};
  return arith::getNeutralElement(&op).value_or(mlir::TypedAttr());
}

/// Combines the vectors at each turn of `loops`, lane by lane. They are also
/// written to `copy`, if there is one.
static Values accumulate(Emission &e, tile::ReduceOp op, const Position &start,
                         ArrayRef<BitRange> loops, bool isWhole,
                         const Buffer *copy) {
  IRBuilderBase &b = e.b;
  auto read = [&](const Position &at) {
    Values values = Reader(e, isWhole).readVectors(op.getSources(), at);
    if (copy)
      e.memory.store(e.locate(*copy, at), values.front());
    return values;
  };
  if (loops.empty())
    return read(start);

  mlir::Region &combiner = op.getCombiner();
  unsigned lanes = start.getLanes();
  if (mlir::TypedAttr identity = getIdentity(combiner.front()))
    return emitLoopNest(
        b, start, loops, spread(b, e.elements.getConstant(identity), lanes),
        [&](const Position &at, ValuesRef sums) {
          return e.elements.emitCombiner(combiner, sums, read(at));
        });

  // With no identity, a carried flag makes the first turn replace the sums.
  Values initial;
  for (mlir::Type type : op.getSources().getTypes())
    initial.push_back(
        spread(b, Constant::getNullValue(e.elements.getType(type)), lanes));
  initial.push_back(b.getTrue());
  Values sums = emitLoopNest(b, start, loops, initial,
                             [&](const Position &at, ValuesRef carried) {
                               Values values = read(at);
                               Values next = emitIf(
                                   b, carried.back(), [&] { return values; },
                                   [&] {
                                     return e.elements.emitCombiner(
                                         combiner, carried.drop_back(), values);
                                   });
                               next.push_back(b.getFalse());
                               return next;
                             });
  sums.pop_back();
  return sums;
}

/// Combines the lanes of each vector, by halves, down to a scalar.
static Values combineLanes(Emission &e, mlir::Region &combiner, Values sums,
                           unsigned lanes) {
  for (int half = int(lanes) / 2; half > 0; half /= 2) {
    auto take = [&](int first) {
      return Values(map_range(sums, [&](Value *sum) {
        if (half == 1)
          return e.b.CreateExtractElement(sum, first);
        return e.b.CreateShuffleVector(sum,
                                       to_vector(seq(first, first + half)));
      }));
    };
    Values low = take(0);
    sums = e.elements.emitCombiner(combiner, low, take(half));
  }
  return sums;
}

static void reduce(Emission &e, tile::ReduceOp op, const Buffer *copy) {
  mlir::Value source = op.getSources().front();
  BitRanges kept;
  BitRanges reduced;
  for (auto [axis, bits] : enumerate(getAxisBits(source)))
    (is_contained(op.getAxes(), int64_t(axis)) ? reduced : kept)
        .push_back(bits);

  // A long computation hides the latency itself, and is not worth copying.
  bool isSlow = any_of(op.getSources(), [&](mlir::Value tile) {
    return !e.buffers.contains(tile) && e.plan.isSlow(tile);
  });
  BitRange lanes = getInnermostBits(source).low(e.getLaneBits() +
                                                (isSlow ? 0 : accumulatorBits));
  bool reducesLanes =
      any_of(reduced, [](BitRange bits) { return bits.contains(0); });

  SmallVector<Buffer> results;
  for (mlir::Value result : op.getResults())
    results.push_back(e.allocate(result, e.plan.getLastUse(result)));
  emitBoundsBranch(e, op.getSources(), {}, [&](bool isWhole) {
    emitLoopNest(e.b, Position(source).withLanes(lanes), subtract(kept, lanes),
                 [&](const Position &at) {
                   Values sums = accumulate(e, op, at, subtract(reduced, lanes),
                                            isWhole, copy);
                   if (reducesLanes)
                     sums =
                         combineLanes(e, op.getCombiner(), sums, at.getLanes());
                   for (auto [buffer, sum] : zip_equal(results, sums))
                     e.memory.store(e.locate(buffer, at.select(kept)), sum);
                 });
  });
  for (auto [result, buffer] : zip_equal(op.getResults(), results))
    e.buffers[result] = buffer;
}

void emitReduction(Emission &e, tile::ReduceOp op) {
  if (!e.buffers.contains(op.getResult(0)))
    reduce(e, op, /*copy=*/nullptr);
}

void emitFillAndReduction(Emission &e, tile::ReduceOp op,
                          const Buffer &source) {
  reduce(e, op, &source);
}

} // namespace tilec::cpu
