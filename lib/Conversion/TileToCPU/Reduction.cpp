#include "Nest.h"
#include "Reader.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace llvm;
namespace arith = mlir::arith;

namespace tilec::tilecpu {

/// Four registers of partial results hide the latency of a combiner.
constexpr unsigned accumulatorBits = 2;

namespace {
class Reducer {
public:
  /// `copy` is null, or a buffer that is filled with the source on the way.
  Reducer(Emission &e, tile::ReduceOp op, BufferOp copy);
  void emit();

private:
  Values read(const Position &at, bool isInside);
  Value *weighEdge(Value *value, const Position &at);
  Values accumulate(const Nest::Place &place, ArrayRef<BitRange> loops);

  Emission &e;
  IRBuilderBase &b;
  tile::ReduceOp op;
  BufferOp copy;
  SmallVector<mlir::Value> sources;
  Nest nest;
  /// Null unless the combiner is one known operation.
  Constant *identity = nullptr;
  /// Each reduced axis that is trimmed, with the last position within it.
  SmallVector<std::pair<BitRange, Value *>, 1> lasts;
};
} // namespace

Reducer::Reducer(Emission &e, tile::ReduceOp op, BufferOp copy)
    : e(e), b(e.b), op(op), copy(copy),
      sources(copy ? mlir::ValueRange(copy->getOperands()) : op.getSources()),
      nest(e, sources) {
  if (mlir::Operation *combiner = getPlainCombiner(op))
    identity = e.elements.getConstant(*arith::getNeutralElement(combiner));
  auto trim = op.getSources().front().getDefiningOp<TrimOp>();
  for (int64_t axis : trim ? op.getAxes() : ArrayRef<int64_t>()) {
    BitRange bits = getAxisBits(trim)[axis];
    Value *limit = e.getLimits(trim.getLimits()[axis]).front();
    Value *length = b.getInt64(bits.getLength());
    if (limit == length)
      continue;
    Value *last = b.CreateSub(limit, b.getInt64(1));
    lasts.emplace_back(bits, last);
    nest.shrinkInterior(
        axis, b.CreateSelect(b.CreateICmpEQ(limit, length), length, last));
  }
}

/// The last element stands for all that follow it, which then count for
/// nothing.
Value *Reducer::weighEdge(Value *value, const Position &at) {
  unsigned lanes = at.getLanes();
  for (auto [bits, last] : lasts) {
    mlir::Operation *combiner = getPlainCombiner(op);
    if (isa<arith::AddFOp, arith::AddIOp>(combiner)) {
      Type *type = identity->getType();
      Value *count = b.CreateSub(b.getInt64(bits.getLength()), last);
      Value *all =
          type->isIntegerTy()
              ? b.CreateMul(value, spread(b, b.CreateTrunc(count, type), lanes))
              : b.CreateFMul(value,
                             spread(b, b.CreateSIToFP(count, type), lanes));
      value = b.CreateSelect(
          comparePosition(b, CmpInst::ICMP_SLT, at, bits, last), value, all);
    }
    value =
        b.CreateSelect(comparePosition(b, CmpInst::ICMP_SLE, at, bits, last),
                       value, spread(b, identity, lanes));
  }
  return value;
}

Values Reducer::read(const Position &at, bool isInside) {
  Values values = Reader(e, isInside).readVectors(sources, at);
  if (copy)
    e.memory.store(e.locate(e.buffers.at(copy), at), values.front());
  if (!isInside)
    values.front() = weighEdge(values.front(), at);
  return values;
}

/// Combines the vectors at each turn of `loops`, lane by lane.
Values Reducer::accumulate(const Nest::Place &place, ArrayRef<BitRange> loops) {
  mlir::Region &combiner = op.getCombiner();
  unsigned lanes = place.at.getLanes();
  if (loops.empty())
    return nest.emitInner(place, loops, {},
                          [&](const Position &at, bool isInside, ValuesRef) {
                            return read(at, isInside);
                          });
  if (identity)
    return nest.emitInner(
        place, loops, spread(b, identity, lanes),
        [&](const Position &at, bool isInside, ValuesRef sums) {
          return e.elements.emitCombiner(combiner, sums, read(at, isInside));
        });

  // With no identity, a carried flag makes the first turn replace the sums.
  Values initial;
  for (mlir::Type type : op.getSources().getTypes())
    initial.push_back(
        spread(b, Constant::getNullValue(e.elements.getType(type)), lanes));
  initial.push_back(b.getTrue());
  Values sums =
      nest.emitInner(place, loops, initial,
                     [&](const Position &at, bool isInside, ValuesRef carried) {
                       Values values = read(at, isInside);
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

void Reducer::emit() {
  mlir::Value source = sources.front();
  BitRanges kept;
  BitRanges reduced;
  for (auto [axis, bits] : enumerate(getAxisBits(source)))
    (is_contained(op.getAxes(), int64_t(axis)) ? reduced : kept)
        .push_back(bits);

  // A long computation hides the combiner's latency.
  BitRange lanes = getInnermostBits(source).low(
      any_of(sources, isSlow) ? e.getLaneBits(source)
                              : e.getLaneBits() + accumulatorBits);
  bool reducesLanes =
      any_of(reduced, [](BitRange bits) { return bits.contains(0); });

  SmallVector<Buffer> results;
  for (auto [number, result] : enumerate(op.getResults()))
    results.push_back(e.buffers[result] = e.getBuffer(op, number, result));
  if (copy)
    e.buffers[copy] = e.getBuffer(copy, 0, copy);
  Nest::Place first = nest.start(Position(source).withLanes(lanes),
                                 subtract(getAxisBits(source), lanes));
  nest.emitOuter(
      first, subtract(kept, lanes), {},
      [&](const Nest::Place &place, ValuesRef) {
        Values sums = accumulate(place, subtract(reduced, lanes));
        if (reducesLanes)
          sums = combineLanes(e, op.getCombiner(), sums, place.at.getLanes());
        for (auto [buffer, sum] : zip_equal(results, sums))
          e.memory.store(e.locate(buffer, place.at.select(kept)), sum);
        return Values();
      });
}

void emitReduction(Emission &e, tile::ReduceOp op) {
  BufferOp copy;
  if (!e.joined.empty())
    copy = cast<BufferOp>(e.joined.pop_back_val());
  Reducer(e, op, copy).emit();
}

} // namespace tilec::tilecpu
