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

void prefetchForStore(IRBuilderBase &b, const Access &access) {
  constexpr int64_t leadBytes = 2048;
  // Narrower vectors fill lines too slowly to wait for them.
  if (access.streams && !access.offsets &&
      access.lanes * getByteSize(access.element) >= lineBytes / 2)
    emitPrefetch(b, b.CreatePtrAdd(access.pointer, b.getInt64(leadBytes)));
}

Prefetcher::Prefetcher(Emission &e) : e(e) {
  for (auto [tile, distance] : e.prefetches) {
    auto load = tile.getDefiningOp<tile::LoadOp>();
    BitRange row = load ? getUnitStrideBits(load, load.getArray()) : BitRange();
    if (row.count == 0)
      continue;
    const Window &window = e.windows.at(load);
    BitRanges lines = subtract(window.axes, row);
    unsigned lineBits = Log2_32(lineBytes / getByteSize(window.element));
    lines.push_back(row.above(row.low(lineBits).count));
    uint64_t count = getAllBits(load).getLength() >> row.low(lineBits).count;
    upcoming.push_back(
        {load, window, distance, std::move(lines), count, count});
  }
}

static bool reads(mlir::Value tile, mlir::Value load) {
  return any_of(getInputs(tile),
                [&](Input input) { return input.tile == load; });
}

void Prefetcher::followClosely(mlir::Value tile, uint64_t parts) {
  for (Upcoming &next : upcoming)
    if (reads(tile, next.tile))
      next.lead = divideCeil(next.count, parts);
}

void Prefetcher::redirect(mlir::Value tile, Value *isKept, Value *copy,
                          uint64_t bytes) {
  IRBuilderBase &b = e.b;
  for (Upcoming &next : upcoming) {
    if (!reads(tile, next.tile))
      continue;
    Window &window = next.window;
    window.pointer = b.CreateSelect(isKept, copy, window.pointer);
    next.distance = b.CreateSelect(isKept, b.getInt64(0), next.distance);
    // The rows are spread evenly over the copy.
    uint64_t step = bytes / getByteSize(window.element);
    for (auto [bits, stride] : zip_equal(window.axes, window.strides))
      if (bits.count != 0 && stride != b.getInt64(1))
        stride =
            b.CreateSelect(isKept, b.getInt64(step >>= bits.count), stride);
  }
}

void Prefetcher::emitLine(const Upcoming &next, Value *line) const {
  IRBuilderBase &b = e.b;
  Value *distance = next.distance;
  if (next.lead != next.count) {
    line = b.CreateAdd(line, b.getInt64(next.lead));
    distance = b.CreateSelect(b.CreateICmpULT(line, b.getInt64(next.count)),
                              b.getInt64(0), distance);
  }
  Position at(next.tile);
  for (BitRange bits : reverse(next.lines)) {
    at = at.with(bits,
                 b.CreateAnd(line, maskTrailingOnes<uint64_t>(bits.count)));
    line = b.CreateLShr(line, bits.count);
  }
  Value *first = b.CreatePtrAdd(
      locate(e, next.window, at, /*isInside=*/true).pointer, distance);
  // Rows need not start where lines do.
  for (uint64_t byte : {uint64_t(0), uint64_t(lineBytes - 1)})
    emitPrefetch(b, b.CreatePtrAdd(first, b.getInt64(byte)));
}

void Prefetcher::emitShare(Value *step, uint64_t steps) const {
  IRBuilderBase &b = e.b;
  for (const Upcoming &next : upcoming) {
    // Shares overlap, since those of one length take no mispredicted branch.
    constexpr unsigned fraction = 20;
    Value *first = b.CreateLShr(
        b.CreateMul(step,
                    b.getInt64(divideCeil(next.count << fraction, steps))),
        fraction);
    emitRepeat(b, b.getInt64(divideCeil(next.count, steps)),
               [&](Value *i) { emitLine(next, b.CreateAdd(first, i)); });
  }
}

} // namespace tilec::tilecpu
