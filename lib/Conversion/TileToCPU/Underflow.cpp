#include "Underflow.h"

#include "Reader.h"

using namespace llvm;

namespace tilec::tilecpu {

/// A bfloat16 whose exponent field is `e` is a multiple of 2^(e - 134), and the
/// least normal float32 is 2^-126.
constexpr unsigned leastExponents = 2 * 134 - 126;

Value *startFloor(IRBuilderBase &b, unsigned lanes) {
  return Constant::getAllOnesValue(
      FixedVectorType::get(b.getInt16Ty(), 2 * lanes));
}

Value *lowerFloor(IRBuilderBase &b, Value *floor, Value *pairs) {
  // Doubling drops the sign, and then zero wraps to the top.
  Value *halves = b.CreateBitCast(pairs, floor->getType());
  halves = b.CreateSub(b.CreateShl(halves, 1),
                       ConstantInt::get(floor->getType(), 1));
  return b.CreateBinaryIntrinsic(Intrinsic::umin, floor, halves);
}

Value *findFloor(Emission &e, mlir::Value tile, Value *rows, Value *columns) {
  IRBuilderBase &b = e.b;
  BitRanges axes = getAxisBits(tile);
  BitRange lanes = axes[1].low(e.getLaneBits());
  Value *zero = b.getInt64(0), *one = b.getInt64(1);
  Value *vectors = emitDivideUp(b, columns, lanes.getLength());
  auto scanRow = [&](Value *row, ValuesRef before) {
    Position start = Position(tile).withLanes(lanes).with(axes[0], row);
    return emitFor(
        b, zero, vectors, one, before, [&](Value *i, ValuesRef floor) {
          Position at = start.with(axes[1].above(lanes.count), i);
          Value *pairs = e.memory.load(e.locate(*e.findBuffer(tile), at));
          pairs = b.CreateSelect(
              comparePosition(b, CmpInst::ICMP_SLT, at, axes[1], columns),
              pairs, Constant::getNullValue(pairs->getType()));
          return Values{lowerFloor(b, floor[0], pairs)};
        });
  };
  return emitFor(b, zero, rows, one, startFloor(b, lanes.getLength()), scanRow)
      .front();
}

Value *findFloor(Emission &e, mlir::Value table) {
  IRBuilderBase &b = e.b;
  BitRange lanes = getAllBits(table).low(e.getLaneBits() + 1);
  BitRange vectors = getAllBits(table).above(lanes.count);
  auto scan = [&](Value *i, ValuesRef floor) {
    Position at = Position(table).withLanes(lanes).with(vectors, i);
    return Values{lowerFloor(
        b, floor[0], e.memory.load(e.locate(*e.findBuffer(table), at)))};
  };
  return emitFor(b, b.getInt64(0), b.getInt64(vectors.getLength()),
                 b.getInt64(1), startFloor(b, lanes.getLength() / 2), scan)
      .front();
}

Value *staysNormal(IRBuilderBase &b, Value *left, Value *right) {
  Value *x = b.CreateLShr(b.CreateIntMinReduce(left), 8);
  Value *y = b.CreateLShr(b.CreateIntMinReduce(right), 8);
  Value *areNormal =
      b.CreateIsNotNull(b.CreateBinaryIntrinsic(Intrinsic::umin, x, y));
  return b.CreateAnd(areNormal, b.CreateICmpUGE(b.CreateAdd(x, y),
                                                b.getInt16(leastExponents)));
}

} // namespace tilec::tilecpu
