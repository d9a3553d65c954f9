#include "Prefetch.h"

#include "Addressing.h"

using namespace llvm;

namespace tilec::tilecpu {

void emitPrefetch(IRBuilderBase &b, Value *address, CacheLevel level) {
  // The other constants ask to read, and for data.
  Value *locality = b.getInt32(level == CacheLevel::First ? 3 : 2);
  b.CreateIntrinsic(Intrinsic::prefetch, address->getType(),
                    {address, b.getInt32(0), locality, b.getInt32(1)});
}

void prefetchAlongside(Emission &e, mlir::Value tile, const Access &access) {
  Value *distance = e.prefetches.lookup(tile);
  if (!distance || access.lanes == 1 || access.offsets)
    return;
  Value *first = e.b.CreatePtrAdd(access.pointer, distance);
  uint64_t bytes = access.lanes * getByteSize(access.element);
  for (uint64_t line = 0; line < bytes; line += lineBytes)
    emitPrefetch(e.b, e.b.CreateConstGEP1_64(e.b.getInt8Ty(), first, line));
}

Prefetcher::Prefetcher(Emission &e) : e(e) {
  for (auto [tile, distance] : e.prefetches) {
    auto load = tile.getDefiningOp<tile::LoadOp>();
    BitRange row = load ? getUnitStrideBits(load, load.getArray()) : BitRange();
    if (row.count == 0)
      continue;
    // Rows may straddle lines. If the tile moves along its rows, then the first
    // line of each has just been read, and the last is the one to fetch.
    Window window = e.windows.at(load);
    window.pointer = e.b.CreatePtrAdd(
        window.pointer, e.b.CreateAdd(distance, e.b.getInt64(lineBytes - 1)));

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
      emitPrefetch(b, locate(e, next.window, at, /*isInside=*/true).pointer);
      return Values();
    });
  }
}

} // namespace tilec::tilecpu
