#include "Nest.h"
#include "Reader.h"

using namespace llvm;

namespace tilec::tilecpu {

/// Lane `i` of each vector becomes lane `pick(i)`, or that of `outside` if
/// there is no such lane.
static Values moveLanes(IRBuilderBase &b, ValuesRef vectors, ValuesRef outside,
                        int lanes, function_ref<int(int)> pick) {
  auto mask = map_to_vector<16>(seq(lanes), [&](int lane) {
    return pick(lane) >= 0 && pick(lane) < lanes ? pick(lane) : lanes + lane;
  });
  Values moved;
  for (auto [vector, other] : zip_equal(vectors, outside))
    moved.push_back(b.CreateShuffleVector(vector, other, mask));
  return moved;
}

/// Lanes run along the innermost axis. If that is the one scanned, each vector
/// is first scanned by itself, in steps that double.
void emitScan(Emission &e, tile::ScanOp op) {
  IRBuilderBase &b = e.b;
  mlir::Value source = op.getSources().front();
  BitRange axis = getAxisBits(source)[op.getAxis()];
  BitRange lanes = getInnermostBits(source).low(e.getLaneBits());
  bool scansLanes = axis.contains(0);
  BitRange steps = scansLanes ? axis.above(lanes.count) : axis;
  int width = 1 << lanes.count, direction = op.getReverse() ? -1 : 1;

  Values identities;
  for (mlir::Attribute identity : op.getIdentities())
    identities.push_back(spread(b, e.elements.getConstant(identity), width));
  SmallVector<Buffer> results;
  for (auto [number, result] : enumerate(op.getResults()))
    results.push_back(e.getBuffer(op, number, result));

  auto scanVector = [&](const Position &at, ValuesRef before, bool isInside) {
    Values sums = Reader(e, isInside).readVectors(op.getSources(), at);
    for (int distance = 1; scansLanes && distance < width; distance *= 2) {
      Values earlier = moveLanes(b, sums, identities, width, [&](int lane) {
        return lane - direction * distance;
      });
      sums = e.elements.emitCombiner(op.getCombiner(), earlier, sums);
    }
    sums = e.elements.emitCombiner(op.getCombiner(), before, sums);
    for (auto [buffer, sum] : zip_equal(results, sums))
      e.memory.store(e.locate(buffer, at), sum);
    if (!scansLanes)
      return sums;
    return moveLanes(b, sums, sums, width,
                     [&](int) { return op.getReverse() ? 0 : width - 1; });
  };

  BitRanges others = subtract(subtract(getAxisBits(source), axis), lanes);
  Nest nest(e, op.getSources());
  nest.emit(
      Position(source).withLanes(lanes), others,
      [&](const Position &at, bool isInside) {
        Value *count = b.getInt64(steps.getLength());
        emitFor(b, b.getInt64(0), count, b.getInt64(1), identities,
                [&](Value *step, ValuesRef before) {
                  if (op.getReverse())
                    step = b.CreateSub(b.CreateSub(count, b.getInt64(1)), step);
                  return scanVector(at.with(steps, step), before, isInside);
                });
      });
  for (auto [result, buffer] : zip_equal(op.getResults(), results))
    e.buffers[result] = buffer;
}

} // namespace tilec::tilecpu
