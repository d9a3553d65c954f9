#include "Nest.h"

#include "llvm/Support/SaveAndRestore.h"

#include <set>

using namespace llvm;

namespace tilec::tilecpu {

Nest::Nest(Emission &e, mlir::ValueRange values)
    : e(e), b(e.b), tile(values.front()), axes(getAxisBits(tile)) {
  for (BitRange axis : axes)
    ends.push_back(b.getInt64(axis.getLength()));
  auto trim = tile.getDefiningOp<TrimOp>();
  limits = trim ? e.getLimits(trim.getLimits()) : ends;
  findInterior(values);
}

void Nest::shrinkInterior(unsigned axis, Value *end) {
  Value *length = b.getInt64(axes[axis].getLength());
  if (end == length)
    return;
  hasEdge = true;
  ends[axis] = ends[axis] == length ? end : emitMin(b, ends[axis], end);
}

/// Shrinks the interior to the part of `source` that is inside its array.
void Nest::fit(mlir::Value source, const BitMap &map, ValuesRef starts,
               ValuesRef sourceEnds) {
  Value *hasAny = b.getTrue();
  for (auto [bits, end] : zip_equal(getAxisBits(source), sourceEnds)) {
    if (std::optional<AxisMatch> match = matchAxis(bits, map, tile))
      shrinkInterior(match->axis,
                     emitShift(b, emitShift(b, end, -int(match->sourceLow)),
                               int(match->resultLow)));
    else
      hasAny =
          emitAnd(b, hasAny, b.CreateICmpEQ(end, b.getInt64(bits.getLength())));
  }
  for (Value *first : starts)
    if (first)
      hasAny = emitAnd(b, hasAny, b.CreateIsNull(first));
  if (hasAny != b.getTrue())
    shrinkInterior(0, b.CreateSelect(hasAny, b.getInt64(axes[0].getLength()),
                                     b.getInt64(0)));
}

void Nest::addRuns(const Coordinates &coordinates, const BitMap &map) {
  BitRange own = getInnermostBits(coordinates.tile),
           row = getInnermostBits(tile);
  std::optional<AxisMatch> match = matchAxis(own, map, tile);
  if (match && axes[match->axis].contains(0) &&
      all_of(drop_begin(map, own.count),
             [&](int8_t bit) { return bit >= int(row.end()); }) &&
      hasCheckedRuns(e, coordinates))
    runs.push_back({coordinates, map, *match});
}

void Nest::setTarget(tile::ScatterOp op) {
  addRuns(Coordinates(op, tile), getIdentityMap(tile));
}

void Nest::findInterior(mlir::ValueRange values) {
  SmallVector<std::pair<mlir::Value, BitMap>> pending;
  for (mlir::Value value : make_filter_range(values, isTile))
    pending.emplace_back(value, getIdentityMap(value));
  std::set<std::pair<mlir::Operation *, BitMap>> seen;
  while (!pending.empty()) {
    auto [value, map] = pending.pop_back_val();
    mlir::Operation *op = getFusedOp(value);
    if (!op || !seen.emplace(op, map).second)
      continue;
    if (isa<tile::LoadOp>(op)) {
      fit(value, map, e.windows.at(value).starts, e.windows.at(value).ends);
      loads.emplace_back(value, map);
    }
    if (auto gather = dyn_cast<tile::GatherOp>(op))
      addRuns(Coordinates(gather, gather), map);
    if (auto bounds = dyn_cast<BoundsOp>(op))
      fit(value, map, {}, e.getLimits(bounds.getLimits()));
    for (mlir::Value operand : make_filter_range(op->getOperands(), isTile)) {
      BitMap through = getResultBits(op, operand);
      for (int8_t &bit : through)
        bit = bit < 0 ? bit : map[bit];
      pending.emplace_back(operand, through);
    }
  }
  // A tile that is also read another way needs its checks there.
  erase_if(runs, [&](const Runs &each) {
    return count(make_first_range(seen), each.coordinates.op) > 1;
  });
}

void Nest::setTargets(ArrayRef<Window> windows) {
  limits = windows.front().ends;
  for (const Window &window : windows) {
    fit(tile, getIdentityMap(tile), window.starts, window.ends);
    for (auto [limit, end] : zip_equal(limits, window.ends))
      if (limit != end)
        limit = b.CreateBinaryIntrinsic(Intrinsic::smax, limit, end);
  }
}

void Nest::narrowRows(Value *first, Value *end) {
  firstRow = first;
  limits[0] = emitMin(b, limits[0], end);
}

Nest::Place Nest::start(const Position &at, ArrayRef<BitRange> loops) const {
  Value *isInside = b.getTrue();
  for (auto [axis, end] : zip_equal(axes, ends))
    if (axis.count == 0 || none_of(loops, [&](BitRange loop) {
          return loop.contains(axis.end() - 1);
        }))
      isInside = emitAnd(b, isInside,
                         b.CreateICmpEQ(end, b.getInt64(axis.getLength())));
  return {at, isInside};
}

std::pair<Value *, Value *> Nest::countTurns(BitRange loop) const {
  for (auto [axis, limit, end] : zip_equal(axes, limits, ends)) {
    if (axis.count == 0 || axis.end() != loop.end())
      continue;
    unsigned low = loop.first - axis.first;
    return {emitDivideUp(b, limit, 1 << low), emitShift(b, end, -int(low))};
  }
  return {b.getInt64(loop.getLength()), b.getInt64(loop.getLength())};
}

Values Nest::emitOuter(const Place &place, ArrayRef<BitRange> loops,
                       ValuesRef initial, OuterBody body) const {
  if (loops.empty())
    return body(place, initial);
  BitRange loop = loops.front();
  auto [turns, inside] = countTurns(loop);
  Value *first =
      firstRow && loop.first == axes[0].first ? firstRow : b.getInt64(0);
  return emitFor(b, first, turns, b.getInt64(1), initial,
                 [&](Value *i, ValuesRef carried) {
                   Place next{place.at.with(loop, i), place.isInside};
                   if (inside != b.getInt64(loop.getLength()))
                     next.isInside =
                         emitAnd(b, next.isInside, b.CreateICmpSLT(i, inside));
                   return emitOuter(next, loops.drop_front(), carried, body);
                 });
}

bool Nest::takesRows(const Position &at, ArrayRef<BitRange> loops) const {
  BitRange row = getInnermostBits(tile), inner = loops.back();
  unsigned lanes = Log2_32(at.getLanes()), bits = lanes;
  for (BitRange loop : loops)
    bits += loop.count;
  return at.runsAlong(row) && inner.first == lanes &&
         inner.end() == row.end() && bits == getAllBits(tile).count;
}

Value *Nest::countTurnsInside(const Position &start, BitRange loop,
                              Value *turns) const {
  auto test = [&] {
    Value *least = turns;
    for (const auto &[coordinates, map, match] : runs) {
      BitRange own = getInnermostBits(coordinates.tile);
      Value *count = countInside(
          e, coordinates,
          start.withoutLanes().follow(map).with(own, b.getInt64(0)));
      count = emitMin(b, count, b.getInt64(own.getLength()));
      count = emitShift(b, count, -int(match.sourceLow));
      least =
          emitMin(b, least,
                  emitShift(b, count, int(match.resultLow) - int(loop.first)));
    }
    return Values{least};
  };
  // The indices of an empty row may never have been computed.
  return emitIf(b, b.CreateIsNotNull(turns), test,
                [&] { return Values{turns}; })
      .front();
}

Values Nest::emitInner(const Place &place, ArrayRef<BitRange> loops,
                       ValuesRef initial, Body body) const {
  if (loops.empty())
    return emitIf(
        b, place.isInside, [&] { return body(place.at, true, initial); },
        [&] { return body(place.at, false, initial); });

  BitRange loop = loops.back();
  auto [turns, inside] = countTurns(loop);
  inside = hasEdge ? emitMin(b, inside, turns) : turns;
  bool testsRuns = !runs.empty() && takesRows(place.at, loops);
  return emitOuter(
      place, loops.drop_back(), initial,
      [&](const Place &row, ValuesRef before) {
        auto emitPart = [&](Value *from, Value *to, bool isInside,
                            ValuesRef first) {
          SaveAndRestore inRow(e.row,
                               decltype(e.row)({b.GetInsertBlock(), row.at}));
          SaveAndRestore inRuns(e.runsInside, {});
          if (isInside && testsRuns)
            for (const Runs &each : runs)
              e.runsInside.push_back(each.coordinates.op);
          return emitFor(b, from, to, b.getInt64(1), first,
                         [&](Value *i, ValuesRef carried) {
                           return body(row.at.with(loop, i), isInside, carried);
                         });
        };
        Value *split =
            row.isInside == b.getTrue()
                ? inside
                : b.CreateSelect(row.isInside, inside, b.getInt64(0));
        if (testsRuns)
          split = countTurnsInside(row.at, loop, split);
        Values after = emitPart(b.getInt64(0), split, true, before);
        return hasEdge || testsRuns ? emitPart(split, turns, false, after)
                                    : after;
      });
}

void Nest::emit(const Position &at, ArrayRef<BitRange> loops,
                function_ref<void(const Position &, bool)> body) const {
  emitInner(start(at, loops), loops, {},
            [&](const Position &inner, bool isInside, ValuesRef) {
              body(inner, isInside);
              return Values();
            });
}

} // namespace tilec::tilecpu
