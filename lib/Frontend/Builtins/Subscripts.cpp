#include "Builtins/Objects.h"
#include "Builtins/Rules.h"

using llvm::ArrayRef;

namespace tilec::frontend {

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

FailureOr<Tile> indexTile(Builder &b, const Tile &tile, ArrayRef<Value> items) {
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
  if (Value opened = openTuple(object); opened.asSequence())
    return indexTuple(b, opened.asSequence()->items, index);
  if (isDict(object)) {
    if (Value found = TRY(lookUp(b, object, index)); !found.is<Undefined>())
      return found;
    return b.fail(ErrorKind::Type, "{0} is not a key of this dict", index);
  }
  if (Value item = TRY(callSpecialMethod(b, object, "__getitem__", index));
      !item.is<Undefined>())
    return item;
  if (Value item = TRY(b.rules->applySubscript(b, object, index));
      !item.is<Undefined>())
    return item;
  (void)b.fail(ErrorKind::Type, "{0} cannot be indexed", object);
  return object.is<Array>() ? b.note("read from it with ct.load or ct.gather")
                            : llvm::failure();
}

} // namespace tilec::frontend
