#include "Builtins/Objects.h"
#include "Builtins/Rules.h"
#include "Builtins/Text.h"
#include "Limits.h"
#include "Values/Arithmetic.h"
#include "Values/Fold.h"

using llvm::ArrayRef;

namespace tilec::frontend {

FailureOr<Tile> getTruth(Builder &b, const Value &given) {
  Value own = TRY(b.rules->findTruth(b, given));
  const Value &value = own.is<Undefined>() ? given : own;
  if (const auto *tile = value.as<Tile>(); tile && tile->getRank() == 0)
    return tile->isLoose ? Tile::getLoose(isTrue(tile->number))
                         : b.convert(*tile, DType::Bool);
  if (value.is<None>())
    return Tile::getLoose(false);
  if (const auto *string = value.as<String>())
    return Tile::getLoose(!string->text.empty());
  if (value.asSequence() || isDict(value))
    return Tile::getLoose(
        !TRY(openDict(b, value)).as<Compound>()->items.empty());
  (void)b.fail(ErrorKind::Type, "a condition must be a scalar, not {0}", value);
  if (value.is<Tile>())
    return b.note("choose elementwise with {0}.where, or get a scalar from a "
                  "reduction or from item()",
                  b.rules->traits.alias);
  return llvm::failure();
}

static FailureOr<Tile> testEqual(Builder &b, const Value &left,
                                 const Value &right);

static FailureOr<Tile> testItemsEqual(Builder &b, const Compound &left,
                                      const Compound &right) {
  Tile all = Tile::getLoose(left.items.size() == right.items.size());
  bool isDict = left.kind == Compound::Dict;
  for (size_t index = isDict; index < left.items.size() && !all.is(0);
       index += 1 + isDict) {
    const Value *other =
        isDict ? findItem(right, left.items[index - 1]) : &right.items[index];
    if (!other)
      return Tile::getLoose(false);
    all = TRY(buildBinary(b, Operator::BitAnd, all,
                          TRY(testEqual(b, left.items[index], *other))));
  }
  return all;
}

/// `left == right`, as one bool.
static FailureOr<Tile> testEqual(Builder &b, const Value &left,
                                 const Value &right) {
  TRY(b.spend());
  if (left.is<Tile>() && right.is<Tile>())
    return getTruth(b, TRY(applyOperator(b, Operator::Eq, left, right)));
  if (left.is<None>() || right.is<None>())
    return Tile::getLoose(isSame(left, right));
  if (isDict(left) && isDict(right))
    return testItemsEqual(b, *TRY(openDict(b, left)).as<Compound>(),
                          *TRY(openDict(b, right)).as<Compound>());
  for (auto [one, other] : {std::pair(&left, &right), {&right, &left}}) {
    if (one->is<Array>() || one->as(Compound::Arrays) ||
        one->as(Compound::Instance) || one->as(Compound::Text))
      return b.fail(ErrorKind::Type, "{0} cannot be compared", *one);
    if (Value answer = TRY(applyOnHost(b, *one, "==", *other));
        !answer.is<Undefined>())
      return getTruth(b, answer);
  }
  // Any other object may equal a number or a string, and only Python could say.
  if (left.is<Object>() != right.is<Object>())
    return b.fail(ErrorKind::Unsupported,
                  "{0} can be compared with {1} only in ct.static_eval", left,
                  right);
  if (const auto *first = left.as<Compound>(); first && right.as(first->kind))
    return testItemsEqual(b, *first, *right.as<Compound>());
  return Tile::getLoose(isSame(left, right));
}

static FailureOr<Tile> testContains(Builder &b, const Value &item,
                                    const Value &container) {
  if (item.is<String>() && container.is<String>())
    return Tile::getLoose(
        container.as<String>()->text.contains(item.as<String>()->text));
  if (isDict(container) && isConstant(item))
    return Tile::getLoose(!TRY(lookUp(b, container, item)).is<Undefined>());
  Tile any = Tile::getLoose(false);
  for (const Value &candidate : TRY(getIterated(b, container)))
    if (!any.is(1))
      any = TRY(buildBinary(b, Operator::BitOr, any,
                            TRY(testEqual(b, item, candidate))));
  return any;
}

/// Undefined unless the two are strings, or the host can order them.
static FailureOr<Value> order(Builder &b, Operator op, const Value &left,
                              const Value &right) {
  if (!left.is<String>() || !right.is<String>())
    return applyOnHost(b, left, getSpelling(op), right);
  // UTF-8 sorts as its code points do.
  Integer sign = left.as<String>()->text.compare(right.as<String>()->text);
  return buildBinary(b, op, Tile::getLoose(sign), Tile::getLoose(Integer(0)));
}

static FailureOr<Value> repeat(Builder &b, ArrayRef<Value> items,
                               Integer count) {
  Values result;
  // One item too many is enough for makeTuple to refuse.
  for (; count > 0 && !items.empty() && result.size() <= maxTupleItems; --count)
    llvm::append_range(result, items);
  return b.makeTuple(result);
}

FailureOr<Value> applyOperator(Builder &b, Operator op, const Value &left,
                               const Value &right) {
  if (op == Operator::Is || op == Operator::IsNot) {
    // Which values are one object at run time is the compiler's own business.
    if (!(isConstant(left) && isConstant(right)) && !left.is<None>() &&
        !right.is<None>())
      return b.fail(ErrorKind::Type,
                    "'{0}' needs constants, or None on one side", op);
    return Value(Tile::getLoose(isSame(left, right) == (op == Operator::Is)));
  }
  if (op == Operator::In || op == Operator::NotIn) {
    Tile found = TRY(testContains(b, left, right));
    return op == Operator::In ? found : buildUnary(b, Operator::Not, found);
  }
  if (Value result = TRY(b.rules->applyBinary(b, op, left, right));
      !result.is<Undefined>())
    return result;

  bool hasArray = left.is<Array>() || right.is<Array>();
  if (!hasArray && (op == Operator::Eq || op == Operator::Ne)) {
    Tile equal = TRY(testEqual(b, left, right));
    return op == Operator::Eq ? equal : buildUnary(b, Operator::Not, equal);
  }
  const Compound *first = left.as(Compound::Tuple);
  const Compound *second = right.as(Compound::Tuple);
  if (op == Operator::Add && first && second) {
    Values items(first->items);
    llvm::append_range(items, second->items);
    return b.makeTuple(items);
  }
  if (op == Operator::Mul && first && right.asInteger())
    return repeat(b, first->items, *right.asInteger());
  if (op == Operator::Mul && second && left.asInteger())
    return repeat(b, second->items, *left.asInteger());
  if (op == Operator::Add && isText(left) && isText(right))
    return joinTexts(b, {left, right});
  if (op >= Operator::Lt && op <= Operator::Ge)
    if (Value answer = TRY(order(b, op, left, right)); !answer.is<Undefined>())
      return answer;

  (void)b.fail(ErrorKind::Type, "'{0}' cannot take {1} and {2}", op, left,
               right);
  return hasArray ? b.note("read a tile of the array with ct.load or ct.gather")
                  : llvm::failure();
}

template <Operator Op>
static FailureOr<Value> callBinary(Call &call) {
  return applyOperator(call.b, Op, call.get("a"), call.get("b"));
}

template <Operator Op>
static FailureOr<Value> callUnary(Call &call) {
  return call.b.rules->applyUnary(call.b, Op, TRY(call.getTile("a")));
}

ArrayRef<Builtin> getOperatorBuiltins() {
  using enum Operator;
  static constexpr llvm::StringLiteral one = "a, /", two = "a, b, /";
  static constexpr Builtin rows[] = {
      {"operator.add", two, callBinary<Add>, true},
      {"operator.sub", two, callBinary<Sub>, true},
      {"operator.mul", two, callBinary<Mul>, true},
      {"operator.matmul", two, callBinary<MatMul>, true},
      {"operator.truediv", two, callBinary<TrueDiv>, true},
      {"operator.floordiv", two, callBinary<FloorDiv>, true},
      {"operator.mod", two, callBinary<Mod>, true},
      {"operator.pow", two, callBinary<Pow>, true},
      {"operator.lshift", two, callBinary<LShift>, true},
      {"operator.rshift", two, callBinary<RShift>, true},
      {"operator.and_", two, callBinary<BitAnd>, true},
      {"operator.or_", two, callBinary<BitOr>, true},
      {"operator.xor", two, callBinary<BitXor>, true},
      {"operator.eq", two, callBinary<Eq>, true},
      {"operator.ne", two, callBinary<Ne>, true},
      {"operator.lt", two, callBinary<Lt>, true},
      {"operator.le", two, callBinary<Le>, true},
      {"operator.gt", two, callBinary<Gt>, true},
      {"operator.ge", two, callBinary<Ge>, true},
      {"operator.neg", one, callUnary<Neg>, true},
      {"operator.pos", one, callUnary<Pos>, true},
      {"operator.invert", one, callUnary<Invert>, true},
      {"operator.not_", one, callUnary<Not>, true}};
  return rows;
}

} // namespace tilec::frontend
