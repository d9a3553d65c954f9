#include "Builtins/Builtins.h"

#include "Limits.h"
#include "Values/Arithmetic.h"
#include "Values/Fold.h"
#include "Values/Products.h"

using llvm::ArrayRef;

namespace tilec::frontend {

FailureOr<Tile> getTruth(Builder &b, const Value &value) {
  if (const auto *tile = value.as<Tile>(); tile && tile->getRank() == 0)
    return tile->isLoose ? Tile::getLoose(isTrue(tile->number))
                         : b.convert(*tile, DType::Bool);
  if (value.is<None>())
    return Tile::getLoose(false);
  if (const auto *string = value.as<String>())
    return Tile::getLoose(!string->text.empty());
  if (const Compound *tuple = value.as(Compound::Tuple))
    return Tile::getLoose(!tuple->items.empty());
  (void)b.fail(ErrorKind::Type, "a condition must be a scalar, not {0}", value);
  if (value.is<Tile>())
    return b.note("choose elementwise with ct.where, or get a scalar from a "
                  "reduction or from item()");
  return llvm::failure();
}

/// `left == right`, as one bool.
static FailureOr<Tile> testEqual(Builder &b, const Value &left,
                                 const Value &right) {
  TRY(b.spend());
  if (left.is<Tile>() && right.is<Tile>())
    return getTruth(b, TRY(buildBinary(b, Operator::Eq, *left.as<Tile>(),
                                       *right.as<Tile>())));
  // An object may equal a number or a string, as a member of an IntEnum does,
  // and only Python could say.
  if (left.is<Object>() != right.is<Object>() && !left.is<None>() &&
      !right.is<None>())
    return b.fail(ErrorKind::Unsupported,
                  "comparing {0} with {1} is not supported yet", left, right);
  const Compound *first = left.as(Compound::Tuple);
  const Compound *second = right.as(Compound::Tuple);
  if (!first || !second || first->items.size() != second->items.size())
    return Tile::getLoose(isSame(left, right));
  Tile all = Tile::getLoose(true);
  for (auto [x, y] : llvm::zip(first->items, second->items))
    all = TRY(buildBinary(b, Operator::BitAnd, all, TRY(testEqual(b, x, y))));
  return all;
}

static FailureOr<Tile> testContains(Builder &b, const Value &item,
                                    const Value &container) {
  const Compound *tuple = container.as(Compound::Tuple);
  if (!tuple)
    return b.fail(ErrorKind::Type, "'in' needs a tuple on its right, not {0}",
                  container);
  Tile any = Tile::getLoose(false);
  for (const Value &candidate : tuple->items)
    any = TRY(buildBinary(b, Operator::BitOr, any,
                          TRY(testEqual(b, item, candidate))));
  return any;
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
  if (op == Operator::Is || op == Operator::IsNot)
    return Value(Tile::getLoose(isSame(left, right) == (op == Operator::Is)));
  if (op == Operator::In || op == Operator::NotIn) {
    Tile found = TRY(testContains(b, left, right));
    return op == Operator::In ? found : buildUnary(b, Operator::Not, found);
  }
  if (const auto *x = left.as<Tile>(), *y = right.as<Tile>(); x && y)
    return op == Operator::MatMul ? buildMatMul(b, *x, *y)
                                  : buildBinary(b, op, *x, *y);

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
  if (op == Operator::Add && left.is<String>() && right.is<String>())
    return b.fail(ErrorKind::Unsupported,
                  "joining strings is not supported yet");

  (void)b.fail(ErrorKind::Type, "'{0}' cannot take {1} and {2}", op, left,
               right);
  return hasArray ? b.note("read a tile of the array with ct.load or ct.gather")
                  : llvm::failure();
}

static FailureOr<Value> sliceTuple(Builder &b, ArrayRef<Value> items,
                                   ArrayRef<Value> bounds) {
  for (const Value &bound : bounds)
    if (!bound.is<None>() && !bound.asInteger())
      return b.fail(ErrorKind::Type,
                    "a slice of a tuple needs constant integers, not {0}",
                    bound);
  Integer size = items.size(), step = bounds[2].asInteger().value_or(1);
  if (step == 0)
    return b.fail(ErrorKind::Value, "the step of a slice cannot be zero");
  Integer lowest = step > 0 ? 0 : -1, highest = lowest + size;
  auto resolve = [&](const Value &bound, Integer otherwise) {
    std::optional<Integer> index = bound.asInteger();
    if (!index)
      return otherwise;
    return std::clamp(*index < 0 ? *index + size : *index, lowest, highest);
  };
  Integer index = resolve(bounds[0], step > 0 ? lowest : highest);
  Integer stop = resolve(bounds[1], step > 0 ? highest : lowest);
  Values result;
  for (; step > 0 ? index < stop : index > stop; index += step)
    result.push_back(items[index]);
  return b.makeTuple(result);
}

static FailureOr<Value> indexTuple(Builder &b, ArrayRef<Value> items,
                                   const Value &index) {
  if (const Compound *slice = index.as(Compound::Slice))
    return sliceTuple(b, items, slice->items);
  std::optional<Integer> position = index.asInteger();
  if (!position)
    return b.fail(ErrorKind::Type,
                  "the index of a tuple must be a constant integer, not {0}",
                  index);
  Integer size = items.size();
  if (*position < -size || *position >= size)
    return b.fail(ErrorKind::Type,
                  "index {0} is out of range for a tuple of {1}", *position,
                  size);
  return items[*position < 0 ? *position + size : *position];
}

/// `tile[:, None]` and the like, which only add axes.
static FailureOr<Tile> indexTile(Builder &b, const Tile &tile,
                                 ArrayRef<Value> items) {
  auto isNone = [](const Value &item) { return item.is<None>(); };
  size_t colons = 0, ellipses = 0;
  for (const Value &item : items) {
    const Compound *slice = item.as(Compound::Slice);
    if (slice && llvm::all_of(slice->items, isNone))
      ++colons;
    else if (item.is<Ellipsis>())
      ++ellipses;
    else if (!isNone(item))
      return b.fail(ErrorKind::Type,
                    "a tile can be indexed only with None, ':' and '...', not "
                    "with {0}",
                    item);
  }
  if (colons > tile.getRank() || ellipses > 1)
    return b.fail(ErrorKind::Type, "too many indices for {0}", tile);

  Shape shape;
  ShapeRef rest = tile.getShape();
  for (const Value &item : items) {
    if (isNone(item)) {
      shape.push_back(1);
      continue;
    }
    size_t count = item.is<Ellipsis>() ? tile.getRank() - colons : 1;
    llvm::append_range(shape, rest.take_front(count));
    rest = rest.drop_front(count);
  }
  llvm::append_range(shape, rest);
  TRY(b.checkSize(shape));
  return b.reshape(tile, shape);
}

FailureOr<Value> applySubscript(Builder &b, const Value &object,
                                const Value &index) {
  if (const Compound *tuple = object.as(Compound::Tuple))
    return indexTuple(b, tuple->items, index);
  if (const auto *tile = object.as<Tile>(); tile && b.canEmit()) {
    const Compound *tuple = index.as(Compound::Tuple);
    return indexTile(b, *tile, tuple ? tuple->items : ArrayRef(index));
  }
  // An alias of an annotation, such as `Int = ct.Constant[int]`.
  if (isSame(object, Named{"tilec.Constant"}))
    return object;
  (void)b.fail(ErrorKind::Type, "{0} cannot be indexed", object);
  return object.is<Array>() ? b.note("read from it with ct.load or ct.gather")
                            : llvm::failure();
}

} // namespace tilec::frontend
