#include "Evaluator/Range.h"

#include "Builtins/Rules.h"
#include "Values/Arithmetic.h"
#include "Values/Fold.h"
#include "tilec/Dialect/Tile/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace tilec::frontend {

static bool isPositive(const Tile &step) {
  if (step.isConstant())
    return Value(step).asInteger() > 0;
  auto widened = step.ir.getDefiningOp<mlir::arith::ExtSIOp>();
  return isa_and_present<tile::NumBlocksOp>(
      (widened ? widened.getIn() : step.ir).getDefiningOp());
}

/// `ifTrue if condition else ifFalse`, which for a constant needs no IR.
static FailureOr<Tile> select(Builder &b, const Tile &condition,
                              const Tile &ifTrue, const Tile &ifFalse) {
  if (condition.isConstant())
    return condition.is(0) ? ifFalse : ifTrue;
  return buildSelect(b, condition, ifTrue, ifFalse);
}

/// `len(range(start, stop, step))`, as an int64.
static FailureOr<Tile> countItems(Builder &b, const Tile &start,
                                  const Tile &stop, const Tile &step) {
  using enum Operator;
  Tile zero = Tile::getLoose(Integer(0));
  Tile falls = TRY(buildBinary(b, Lt, step, zero));
  Tile low = TRY(select(b, falls, stop, start));
  Tile high = TRY(buildBinary(b, Max, TRY(select(b, falls, start, stop)), low));
  Tile stride = TRY(select(b, falls, TRY(buildUnary(b, Neg, step)), step));

  // These two may have wrapped, but are right without a sign.
  bool isWide = step.dtype == DType::Int64;
  DType magnitude = isWide ? DType::UInt64 : DType::UInt32;
  Tile distance = TRY(buildBinary(b, Sub, high, low));
  Tile count = TRY(b.convert(distance, magnitude));
  if (!stride.is(1))
    count =
        TRY(buildBinary(b, CeilDiv, count, TRY(b.convert(stride, magnitude))));
  if (isWide)
    count = TRY(buildBinary(b, Min, count, Tile::getLoose(Integer(INT64_MAX))));
  return b.convert(count, DType::Int64);
}

FailureOr<Range> Range::get(Builder &b, const Value &iterable, bool isStepped) {
  const Compound *bounds = iterable.as(Compound::Range);
  if (!bounds) {
    (void)b.fail(ErrorKind::Type, "'for' needs a range, not {0}", iterable);
    return b.note("{0} unrolls a loop over anything else",
                  b.rules->traits.unroller);
  }
  Range range;
  range.lower = *bounds->items[0].as<Tile>();
  range.upper = *bounds->items[1].as<Tile>();
  range.step = *bounds->items[2].as<Tile>();
  range.dtype = bounds->items.size() > 3 ? *bounds->items[3].as<DType>()
                                         : range.step.dtype;
  bool mayWrap =
      isStepped && range.step.dtype == DType::Int64 && !range.step.is(1);
  // MLIR takes a loop for empty if the distance between its bounds wraps.
  if (range.lower.isConstant() && range.upper.isConstant())
    mayWrap |=
        !fits(toInteger(range.upper.number) - toInteger(range.lower.number),
              range.step.dtype);
  if (isPositive(range.step) && !mayWrap)
    return range;

  if (!range.step.isConstant() && !isPositive(range.step))
    b.failLaunchIf(TRY(buildBinary(b, Operator::Eq, range.step,
                                   Tile::getLoose(Integer(0)))),
                   "the step of a range is zero");
  range.progression = {range.lower, range.step};
  range.upper = TRY(countItems(b, range.lower, range.upper, range.step));
  range.lower = Tile::getConstant(Integer(0), DType::Int64);
  range.step = Tile::getConstant(Integer(1), DType::Int64);
  return range;
}

FailureOr<Tile> Range::getVariable(Builder &b, const Tile &counter) const {
  if (!progression)
    return b.convert(counter, dtype);
  const auto &[start, stride] = *progression;
  Tile distance = TRY(buildBinary(
      b, Operator::Mul, TRY(b.convert(counter, stride.dtype)), stride));
  return b.convert(TRY(buildBinary(b, Operator::Add, start, distance)), dtype);
}

} // namespace tilec::frontend
