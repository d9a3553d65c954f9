#include "Position.h"

#include "mlir/IR/BuiltinTypes.h"

using namespace llvm;

namespace tilec::cpu {

BitRanges getAxisBits(mlir::Value tile) {
  BitRanges axes;
  unsigned end = getAllBits(tile).count;
  for (int64_t extent : cast<mlir::ShapedType>(tile.getType()).getShape()) {
    end -= Log2_64(extent);
    axes.push_back({end, Log2_64(extent)});
  }
  return axes;
}

BitRange getAllBits(mlir::Value tile) {
  return {0, Log2_64(cast<mlir::ShapedType>(tile.getType()).getNumElements())};
}

BitRange getInnermostBits(mlir::Value tile) {
  for (BitRange axis : getAxisBits(tile))
    if (axis.contains(0))
      return axis;
  return {};
}

BitRanges subtract(ArrayRef<BitRange> ranges, BitRange removed) {
  BitRanges rest;
  for (BitRange range : ranges) {
    unsigned high = std::clamp(removed.end(), range.first, range.end());
    unsigned low = std::clamp(removed.first, range.first, range.end());
    if (high < range.end())
      rest.push_back({high, range.end() - high});
    if (low > range.first)
      rest.push_back({range.first, low - range.first});
  }
  return rest;
}

Position Position::withLanes(BitRange range) const {
  Position result = *this;
  for (unsigned i = 0; i < range.count; ++i)
    result.bits[range.first + i] = {Bit::Lane, uint8_t(i)};
  return result;
}

Position Position::with(BitRange range, Value *counter) const {
  Position result = *this;
  for (unsigned i = 0; i < range.count; ++i)
    result.bits[range.first + i] = {Bit::Counter, uint8_t(i),
                                    i + 1 == range.count, counter};
  return result;
}

Position Position::inserting(BitRange range, Value *counter) const {
  Position result = *this;
  result.bits.insert(result.bits.begin() + range.first, range.count, Bit());
  return result.with(range, counter);
}

Position Position::withoutLanes() const {
  Position result = *this;
  for (Bit &bit : result.bits)
    if (bit.kind == Bit::Lane)
      bit = {};
  return result;
}

Position Position::select(ArrayRef<BitRange> ranges) const {
  Position result;
  for (BitRange range : reverse(ranges))
    append_range(result.bits, ArrayRef(bits).slice(range.first, range.count));
  return result;
}

SmallVector<int> Position::compactLanes(unsigned oldLanes) {
  SmallVector<int> newLanes(oldLanes);
  uint8_t next = 0;
  for (Bit &bit : bits) {
    if (bit.kind != Bit::Lane)
      continue;
    for (unsigned lane = 0; lane < oldLanes; ++lane)
      newLanes[lane] |= int((lane >> bit.index) & 1) << next;
    bit.index = next++;
  }
  return newLanes;
}

unsigned Position::getLanes() const {
  return 1U << count_if(bits, [](Bit bit) { return bit.kind == Bit::Lane; });
}

bool Position::hasLanesIn(BitRange range) const {
  return select(range).getLanes() > 1;
}

bool Position::runsAlong(BitRange range) const {
  unsigned laneBits = Log2_32(getLanes());
  return laneBits <= range.count && *this == withLanes(range.low(laneBits));
}

Value *Position::getStart(IRBuilderBase &b, BitRange range) const {
  ArrayRef<Bit> field = ArrayRef(bits).slice(range.first, range.count);
  Value *sum = nullptr;
  for (unsigned first = 0, end = 1; first < field.size(); first = end++) {
    Bit lowest = field[first];
    if (lowest.kind != Bit::Counter)
      continue;
    // Bits that stayed together are moved together, which in the usual case
    // leaves an affine function of the counter for LLVM to strength-reduce.
    while (end < field.size() && field[end].counter == lowest.counter &&
           field[end].index == lowest.index + end - first)
      ++end;
    Value *term = lowest.counter;
    if (lowest.index != 0)
      term = b.CreateLShr(term, lowest.index);
    if (!field[end - 1].isHighest)
      term = b.CreateAnd(term, maskTrailingOnes<uint64_t>(end - first));
    if (first != 0)
      term = b.CreateShl(term, first, "", true, true);
    sum = sum ? b.CreateAdd(sum, term, "", true, true) : term;
  }
  return sum ? sum : b.getInt64(0);
}

Constant *Position::getLaneOffsets(Type *type, BitRange range) const {
  SmallVector<Constant *, 16> offsets;
  for (unsigned lane : seq(getLanes())) {
    uint64_t offset = 0;
    for (unsigned i = 0; i < range.count; ++i)
      if (Bit bit = bits[range.first + i]; bit.kind == Bit::Lane)
        offset |= uint64_t((lane >> bit.index) & 1) << i;
    offsets.push_back(ConstantInt::get(type, offset));
  }
  return ConstantVector::get(offsets);
}

Values emitLoopNest(IRBuilderBase &b, const Position &start,
                    ArrayRef<BitRange> ranges, ValuesRef initial,
                    function_ref<Values(const Position &, ValuesRef)> body) {
  ranges = ranges.drop_while([](BitRange range) { return range.count == 0; });
  if (ranges.empty())
    return body(start, initial);
  BitRange outer = ranges.front();
  return emitFor(b, b.getInt64(0), b.getInt64(uint64_t(1) << outer.count),
                 b.getInt64(1), initial, [&](Value *i, ValuesRef carried) {
                   return emitLoopNest(b, start.with(outer, i),
                                       ranges.drop_front(), carried, body);
                 });
}

void emitLoopNest(IRBuilderBase &b, const Position &start,
                  ArrayRef<BitRange> ranges,
                  function_ref<void(const Position &)> body) {
  emitLoopNest(b, start, ranges, {}, [&](const Position &at, ValuesRef) {
    body(at);
    return Values();
  });
}

} // namespace tilec::cpu
