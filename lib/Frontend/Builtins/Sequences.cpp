// Python's functions on tuples, lists, dicts and ranges. Each iterator is
// evaluated at once, to a tuple.

#include "Builtins/Builtins.h"

#include "Builtins/Objects.h"
#include "Limits.h"
#include "Values/Arithmetic.h"
#include "Values/Arrays.h"

using llvm::ArrayRef;

namespace tilec::frontend {

/// Every other one of the keys and values of a dict, from `first` on.
static FailureOr<Value> getAlternate(Builder &b, const Value &given,
                                     size_t first) {
  Compound dict = *TRY(openDict(b, given)).as<Compound>();
  Values items;
  for (size_t index = first; index < dict.items.size(); index += 2)
    items.push_back(dict.items[index]);
  return b.makeTuple(items);
}

FailureOr<ArrayRef<Value>> getIterated(Builder &b, const Value &iterable) {
  if (Value opened = openTuple(iterable); opened.asSequence())
    return opened.asSequence()->items;
  if (isDict(iterable))
    return TRY(getAlternate(b, iterable, 0)).as<Compound>()->items;
  const Compound *range = iterable.as(Compound::Range);
  if (!range || !isConstant(iterable))
    return b.fail(ErrorKind::Type,
                  "this needs a tuple or a range of constants, not {0}",
                  iterable);
  Integer stop = *range->items[1].asInteger();
  Integer step = *range->items[2].asInteger();
  Values items;
  // One item too many is enough for makeTuple to refuse.
  for (Integer index = *range->items[0].asInteger();
       (step > 0 ? index < stop : index > stop) &&
       items.size() <= maxTupleItems;
       index += step)
    items.push_back(makeInteger(index));
  return TRY(b.makeTuple(items)).as<Compound>()->items;
}

static FailureOr<ArrayRef<Value>> iterate(Call &call, llvm::StringRef name) {
  auto place = call.at(name);
  return getIterated(call.b, call.get(name));
}

static FailureOr<Value> callRange(Call &call) {
  Builder &b = call.b;
  ArrayRef<Value> given = call.getItems("bounds");
  if (given.empty() || given.size() > 3)
    return b.fail(ErrorKind::Type, "range() takes 1 to 3 arguments, not {0}",
                  given.size());
  Values bounds = {makeInteger(0), None(), makeInteger(1)};
  llvm::copy(given, bounds.begin() + (given.size() == 1));
  DType dtype = DType::Int32;
  for (const Value &bound : bounds) {
    const auto *tile = bound.as<Tile>();
    if (!tile || tile->getRank() != 0 || !isSignedInteger(tile->dtype))
      return b.fail(ErrorKind::Type,
                    "range() needs signed integer scalars, not {0}", bound);
    if (tile->dtype == DType::Int64)
      dtype = DType::Int64;
  }
  if (bounds[2].asInteger() == 0)
    return b.fail(ErrorKind::Type, "the step of a range cannot be zero");
  for (Value &bound : bounds)
    bound = TRY(b.convert(*bound.as<Tile>(), dtype));
  return b.makeCompound(Compound::Range, bounds);
}

static FailureOr<Value> callSlice(Call &call) {
  ArrayRef<Value> given = call.getItems("bounds");
  if (given.empty() || given.size() > 3)
    return call.reject("bounds", "1 to 3 values");
  Values bounds(3, None());
  llvm::copy(given, bounds.begin() + (given.size() == 1));
  return call.b.makeCompound(Compound::Slice, bounds);
}

static FailureOr<Value> combine(Builder &b, Operator op, Value result,
                                ArrayRef<Value> items) {
  for (const Value &item : items)
    result = TRY(applyOperator(b, op, result, item));
  return result;
}

template <Operator Op>
static FailureOr<Value> callExtreme(Call &call) {
  ArrayRef<Value> values = call.getItems("values");
  if (values.size() == 1)
    values = values[0].is<Tile>() ? ArrayRef<Value>()
                                  : TRY(getIterated(call.b, values[0]));
  if (values.empty())
    return call.b.fail(ErrorKind::Type,
                       "{0}() needs two or more values, or a tuple; ct.{0} "
                       "reduces a tile",
                       call.callee);
  return combine(call.b, Op, values.front(), values.drop_front());
}

template <Operator Op>
static FailureOr<Value> callAccumulate(Call &call) {
  return combine(call.b, Op, call.get("start"), TRY(iterate(call, "x")));
}

template <bool IsAll>
static FailureOr<Value> callQuantifier(Call &call) {
  Tile result = Tile::getLoose(IsAll);
  for (const Value &item : TRY(iterate(call, "x")))
    result = TRY(buildBinary(call.b, IsAll ? Operator::BitAnd : Operator::BitOr,
                             result, TRY(getTruth(call.b, item))));
  return Value(result);
}

static FailureOr<Value> callTuple(Call &call) {
  return call.b.makeTuple(TRY(iterate(call, "x")));
}

static FailureOr<Value> callLen(Call &call) {
  const Value &x = call.get("x");
  if (const Compound *list = x.as(Compound::Arrays))
    return Value(getListLength(call.b, *list));
  if (Value own = TRY(callSpecialMethod(call.b, x, "__len__"));
      !own.is<Undefined>())
    return own;
  return makeInteger(TRY(iterate(call, "x")).size());
}

static FailureOr<Value> callReversed(Call &call) {
  return call.b.makeTuple(
      llvm::to_vector<0>(llvm::reverse(TRY(iterate(call, "x")))));
}

static FailureOr<Value> callEnumerate(Call &call) {
  Integer index = TRY(call.getInteger("start"));
  Values pairs;
  for (const Value &item : TRY(iterate(call, "iterable")))
    pairs.push_back(TRY(call.b.makeTuple({makeInteger(index++), item})));
  return call.b.makeTuple(pairs);
}

static FailureOr<Value> zip(Builder &b, ArrayRef<Value> iterables,
                            bool isStrict) {
  llvm::SmallVector<ArrayRef<Value>> columns;
  for (const Value &iterable : iterables)
    columns.push_back(TRY(getIterated(b, iterable)));
  auto isEmpty = [](ArrayRef<Value> column) { return column.empty(); };
  Values rows;
  while (!columns.empty() && llvm::none_of(columns, isEmpty)) {
    Values row;
    for (ArrayRef<Value> &column : columns)
      row.push_back(column.consume_front());
    rows.push_back(TRY(b.makeTuple(row)));
  }
  if (isStrict && !llvm::all_of(columns, isEmpty))
    return b.fail(ErrorKind::Value, "the arguments of zip() differ in length");
  return b.makeTuple(rows);
}

static FailureOr<Value> callZip(Call &call) {
  return zip(call.b, call.getItems("iterables"), TRY(call.getBool("strict")));
}

static FailureOr<Value> getDict(Call &call) {
  if (isDict(call.get("self")))
    return call.get("self");
  return call.reject("self", "a dict");
}

static FailureOr<Value> callGet(Call &call) {
  Value found = TRY(lookUp(call.b, TRY(getDict(call)), call.get("key")));
  return found.is<Undefined>() ? call.get("default") : found;
}

template <size_t First>
static FailureOr<Value> callAlternate(Call &call) {
  return getAlternate(call.b, TRY(getDict(call)), First);
}

static FailureOr<Value> callItems(Call &call) {
  return zip(call.b, {TRY(callAlternate<0>(call)), TRY(callAlternate<1>(call))},
             /*isStrict=*/true);
}

ArrayRef<Builtin> getSequenceBuiltins() {
  static constexpr llvm::StringLiteral one = "x, /", self = "self, /";
  static constexpr Builtin rows[] = {
      {"builtins.range", "*bounds", callRange, true},
      {"builtins.slice", "*bounds", callSlice, true},
      {"builtins.min", "*values", callExtreme<Operator::Min>, true},
      {"builtins.max", "*values", callExtreme<Operator::Max>, true},
      {"builtins.sum", "x, /, start=0", callAccumulate<Operator::Add>, true},
      {"math.prod", "x, /, *, start=1", callAccumulate<Operator::Mul>, true},
      {"builtins.all", one, callQuantifier<true>, true},
      {"builtins.any", one, callQuantifier<false>, true},
      {"builtins.tuple", one, callTuple, true},
      {"builtins.len", one, callLen, true},
      {"builtins.reversed", one, callReversed, true},
      {"builtins.enumerate", "iterable, start=0", callEnumerate, true},
      {"builtins.zip", "*iterables, strict=False", callZip, true},
      {"builtins.dict.get", "self, key, default=None, /", callGet, true},
      {"builtins.dict.keys", self, callAlternate<0>, true},
      {"builtins.dict.values", self, callAlternate<1>, true},
      {"builtins.dict.items", self, callItems, true}};
  return rows;
}

} // namespace tilec::frontend
