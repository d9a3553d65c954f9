#include "Spans.h"

#include "Product.h"

using namespace llvm;

namespace tilec::tilecpu {

static Value *isBlank(IRBuilderBase &b, Value *elements) {
  Value *zero = Constant::getNullValue(elements->getType());
  return elements->getType()->isFPOrFPVectorTy()
             ? b.CreateFCmpOEQ(elements, zero)
             : b.CreateNot(b.CreateFreeze(elements));
}

static BitRange getLanes(Emission &e, mlir::Value tile) {
  return getAxisBits(tile)[1].low(e.getLaneBits());
}

/// Whether `test` holds in every lane of one column of vectors, within `rows`
/// and the first `columns`.
static Value *holdsInAll(Emission &e, mlir::Value tile, Span rows,
                         Value *vector, Value *columns,
                         function_ref<Value *(Value *)> test) {
  IRBuilderBase &b = e.b;
  BitRanges axes = getAxisBits(tile);
  BitRange lanes = getLanes(e, tile);
  Position top =
      Position(tile).withLanes(lanes).with(axes[1].above(lanes.count), vector);
  auto inEachLane = [&](Value *x) { return spread(b, x, lanes.getLength()); };
  auto testRow = [&](Value *row, ValuesRef before) {
    Reader reader(e, /*isInside=*/false);
    return Values{b.CreateAnd(
        before[0], test(reader.readVector(tile, top.with(axes[0], row))))};
  };
  Value *all = emitFor(b, rows.first, rows.end, b.getInt64(1),
                       inEachLane(b.getTrue()), testRow)
                   .front();
  all = b.CreateOr(all, inEachLane(comparePosition(b, CmpInst::ICMP_SGE, top,
                                                   axes[1], columns)));
  return all->getType()->isVectorTy() ? b.CreateAndReduce(all) : all;
}

Value *hasBlankCorner(Emission &e, mlir::Value tile, Value *rows,
                      Value *columns) {
  IRBuilderBase &b = e.b;
  auto last = [&](Value *count) {
    return emitMax(b, b.CreateSub(count, b.getInt64(1)), b.getInt64(0));
  };
  auto isBlankAt = [&](Value *row, Value *column) {
    Reader reader(e, /*isInside=*/false);
    return isBlank(b,
                   reader.read(tile, Product::getPosition(tile, row, column)));
  };
  Value *topRight = isBlankAt(b.getInt64(0), last(columns));
  return b.CreateOr(topRight, isBlankAt(last(rows), b.getInt64(0)));
}

Span findSpan(Emission &e, mlir::Value tile, Span rows, Value *columns,
              Value *isSearched) {
  IRBuilderBase &b = e.b;
  unsigned lanes = getLanes(e, tile).getLength();
  // Carries the span in vectors, and how many of its two ends may still move.
  auto goesOn = [&](ValuesRef state) {
    Value *isLeft = b.CreateICmpSLT(state[0], state[1]);
    Values results = {b.CreateAnd(isLeft, b.CreateIsNotNull(state[2]))};
    append_range(results, state);
    return results;
  };
  auto shorten = [&](ValuesRef state) {
    Value *first = state[0], *end = state[1], *one = b.getInt64(1);
    Value *atStart = b.CreateICmpEQ(state[2], one);
    Value *second = b.CreateAdd(first, one), *last = b.CreateSub(end, one);
    Value *isDropped =
        holdsInAll(e, tile, rows, b.CreateSelect(atStart, first, last), columns,
                   [&](Value *elements) { return isBlank(b, elements); });
    return emitIf(
        b, isDropped,
        [&] {
          return Values{b.CreateSelect(atStart, second, first),
                        b.CreateSelect(atStart, end, last), state[2]};
        },
        [&] { return Values{first, end, b.CreateSub(state[2], one)}; });
  };
  Value *zero = b.getInt64(0);
  auto search = [&] {
    Values span =
        emitWhile(b, {zero, emitDivideUp(b, columns, lanes), b.getInt64(2)},
                  goesOn, shorten);
    Value *first = b.CreateNSWMul(span[0], b.getInt64(lanes));
    return Values{
        first, emitMin(b, b.CreateNSWMul(span[1], b.getInt64(lanes)), columns)};
  };
  Values span =
      emitRareIf(b, isSearched, search, [&] { return Values{zero, columns}; });
  return {span[0], span[1]};
}

Value *isFinite(Emission &e, mlir::Value tile, Value *rows, Value *columns) {
  IRBuilderBase &b = e.b;
  auto isNumber = [&](Value *elements) {
    return b.CreateFCmpOLT(b.CreateUnaryIntrinsic(Intrinsic::fabs, elements),
                           ConstantFP::getInfinity(elements->getType()));
  };
  auto testColumn = [&](Value *vector, ValuesRef before) {
    return Values{
        b.CreateAnd(before[0], holdsInAll(e, tile, {b.getInt64(0), rows},
                                          vector, columns, isNumber))};
  };
  return emitFor(b, b.getInt64(0),
                 emitDivideUp(b, columns, getLanes(e, tile).getLength()),
                 b.getInt64(1), b.getTrue(), testColumn)
      .front();
}

} // namespace tilec::tilecpu
