#include "Prefetch.h"

#include "Addressing.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace llvm;

namespace tilec::cpu {

constexpr unsigned lineBytes = 64;

/// Whether `index` is the counter of `loop`, plus something that is fixed.
static bool followsCounter(mlir::Value index, mlir::scf::ForOp loop) {
  if (auto sum = index.getDefiningOp<mlir::arith::AddIOp>()) {
    if (loop.isDefinedOutsideOfLoop(sum.getLhs()))
      index = sum.getRhs();
    else if (loop.isDefinedOutsideOfLoop(sum.getRhs()))
      index = sum.getLhs();
  }
  return index == loop.getInductionVar();
}

Prefetcher::Prefetcher(Emission &e, mlir::ValueRange tiles) : e(e) {
  IRBuilderBase &b = e.b;
  for (FusionPlan::Input input : e.plan.getInputs(tiles)) {
    auto load = input.tile.getDefiningOp<tile::LoadOp>();
    auto loop = load ? load->getParentOfType<mlir::scf::ForOp>() : nullptr;
    if (!loop)
      continue;
    BitRange row = getUnitStrideBits(load, load.getArray());
    Window window = e.windows.at(load);
    Type *element = getMemoryType(window.element);
    Value *current = window.pointer;
    for (auto [index, bits, stride] :
         zip_equal(load.getIndices(), window.axes, window.strides)) {
      if (!followsCounter(index, loop))
        continue;
      Value *tiles = b.CreateSExt(e.scalars.at(loop.getStep()), b.getInt64Ty());
      window.pointer =
          b.CreateGEP(element, window.pointer,
                      b.CreateMul(b.CreateShl(tiles, bits.count), stride));
      // Where rows straddle lines, the first of each has just been read.
      if (bits.first == row.first && bits.count == row.count)
        window.pointer =
            b.CreateConstGEP1_64(b.getInt8Ty(), window.pointer, lineBytes - 1);
    }
    if (row.count == 0 || window.pointer == current)
      continue;

    BitRanges lines = subtract(window.axes, row);
    unsigned lineBits = Log2_32(lineBytes * 8 / element->getScalarSizeInBits());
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
      // A prefetch cannot fault, so the array's bounds do not matter. The
      // constants ask to read data into every level of the cache.
      Value *address = locate(e, next.window, at, /*isWhole=*/true).pointer;
      b.CreateIntrinsic(Intrinsic::prefetch, address->getType(),
                        {address, b.getInt32(0), b.getInt32(3), b.getInt32(1)});
      return Values();
    });
  }
}

} // namespace tilec::cpu
