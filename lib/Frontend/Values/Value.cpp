#include "Values/Value.h"

#include "Values/Fold.h"
#include "tilec/Dialect/Tile/Types.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <charconv>

using llvm::formatv;

namespace tilec::frontend {

Tile Tile::getLoose(Number number) {
  DType dtype =
      std::holds_alternative<bool>(number) ? DType::Bool : DType::Float32;
  if (const Integer *value = std::get_if<Integer>(&number))
    dtype = fits(*value, DType::Int32)   ? DType::Int32
            : fits(*value, DType::Int64) ? DType::Int64
                                         : DType::UInt64;
  return {dtype, true, nullptr, number};
}

Tile Tile::getConstant(Number number, DType dtype) {
  return {dtype, false, nullptr, castNumber(number, dtype)};
}

bool Tile::is(int expected) const {
  return isConstant() && toDouble(number) == expected;
}

ShapeRef Tile::getShape() const {
  if (ir)
    if (auto type = dyn_cast<mlir::RankedTensorType>(ir.getType()))
      return type.getShape();
  return {};
}

const Compound *Value::as(Compound::Kind kind) const {
  const auto *compound = as<Compound>();
  return compound && compound->kind == kind ? compound : nullptr;
}

std::optional<Integer> Value::asInteger() const {
  const auto *tile = as<Tile>();
  if (!tile || !tile->isConstant() || !isInteger(tile->dtype))
    return std::nullopt;
  return toInteger(tile->number);
}

const Compound *Value::asSequence() const {
  return as(Compound::List) ? as(Compound::List) : as(Compound::Tuple);
}

llvm::ArrayRef<Value> getFields(const Value &value, llvm::StringRef className) {
  const Compound *view = value.as(Compound::View);
  if (!view || view->items.front().as<Named>()->name != className)
    return {};
  return view->items.drop_front();
}

static bool areEqualKeys(const Value &first, const Value &second) {
  if (const auto *x = first.as<Tile>(), *y = second.as<Tile>();
      x && y && x->isConstant() && y->isConstant())
    return isTrue(
        *foldBinary(Operator::Eq, x->number, y->number, Overflow::Wrap));
  if (const auto *x = first.as(Compound::Tuple),
      *y = second.as(Compound::Tuple);
      x && y)
    return std::ranges::equal(x->items, y->items, areEqualKeys);
  return isSame(first, second);
}

const Value *findItem(const Compound &dict, const Value &key) {
  for (size_t index = 0; index < dict.items.size(); index += 2)
    if (areEqualKeys(dict.items[index], key))
      return &dict.items[index + 1];
  return nullptr;
}

bool isConstant(const Value &value) {
  if (const auto *tile = value.as<Tile>())
    return tile->isConstant();
  if (const auto *compound = value.as<Compound>())
    return llvm::all_of(compound->items, isConstant);
  return !value.is<Array>() && !value.is<Cell>();
}

static bool matchTiles(const Tile &a, const Tile &b, bool isExact) {
  if (a.dtype != b.dtype || a.getShape() != b.getShape())
    return false;
  if (!isExact)
    return true;
  if (a.ir != b.ir || a.wide != b.wide || a.isLoose != b.isLoose)
    return false;
  // By their bits, so that 0.0 is not -0.0.
  if (a.isConstant() && isFloat(a.dtype))
    return llvm::bit_cast<uint64_t>(toDouble(a.number)) ==
           llvm::bit_cast<uint64_t>(toDouble(b.number));
  return !a.isConstant() || a.number == b.number;
}

static bool matchArrays(const Array &a, const Array &b, bool isExact) {
  auto x = cast<tile::ArrayType>(a.ir.getType());
  auto y = cast<tile::ArrayType>(b.ir.getType());
  return isExact ? a.ir == b.ir
                 : a.dtype == b.dtype && x.getRank() == y.getRank() &&
                       (x.getRank() == 0 || x.getIndex() == y.getIndex());
}

static bool match(const Value &first, const Value &second, bool isExact) {
  if (first.index() != second.index())
    return false;
  if (const auto *tile = first.as<Tile>())
    return matchTiles(*tile, *second.as<Tile>(), isExact);
  if (const auto *array = first.as<Array>())
    return matchArrays(*array, *second.as<Array>(), isExact);
  if (const auto *dtype = first.as<DType>())
    return *dtype == *second.as<DType>();
  if (const auto *string = first.as<String>())
    return string->text == second.as<String>()->text;
  if (const auto *extents = first.as<Extents>())
    return extents->shape == second.as<Extents>()->shape;
  if (const auto *named = first.as<Named>())
    return named->name == second.as<Named>()->name;
  if (const auto *object = first.as<Object>())
    return (*object)->getIdentity() == (*second.as<Object>())->getIdentity();
  if (const auto *code = first.as<Code>())
    return *code == *second.as<Code>();
  if (const auto *cell = first.as<Cell>())
    return *cell == *second.as<Cell>();
  if (const auto *compound = first.as<Compound>())
    return second.as(compound->kind) &&
           std::ranges::equal(compound->items, second.as<Compound>()->items,
                              [&](const Value &a, const Value &b) {
                                return match(a, b, isExact);
                              });
  return true;
}

bool haveSameType(const Value &first, const Value &second) {
  return match(first, second, /*isExact=*/false);
}

bool isSame(const Value &first, const Value &second) {
  return match(first, second, /*isExact=*/true);
}

std::string describe(const Number &number) {
  if (const bool *flag = std::get_if<bool>(&number))
    return *flag ? "True" : "False";
  if (const Integer *value = std::get_if<Integer>(&number)) {
    std::array<uint64_t, 2> words = {uint64_t(*value), uint64_t(*value >> 64)};
    return llvm::toString(llvm::APInt(128, words), 10, /*Signed=*/true);
  }
  char buffer[32];
  std::string text(
      buffer, std::to_chars(buffer, std::end(buffer), toDouble(number)).ptr);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

std::string describe(ShapeRef shape) {
  return formatv("({0}{1})", llvm::make_range(shape.begin(), shape.end()),
                 shape.size() == 1 ? "," : "");
}

static std::string withArticle(DType dtype) {
  return (isSignedInteger(dtype) ? "an " : "a ") + std::string(getName(dtype));
}

std::string describe(const Tile &tile) {
  if (tile.isLoose)
    return "the constant " + describe(tile.number);
  if (tile.getRank() == 0)
    return withArticle(tile.dtype) + " scalar";
  return withArticle(tile.dtype) + " tile of shape " +
         describe(tile.getShape());
}

static std::string describeCompound(const Compound &compound) {
  constexpr size_t maxListed = 4;
  switch (compound.kind) {
  case Compound::Range:
    return "a range";
  case Compound::Slice:
    return "a slice";
  case Compound::Method:
    return "a method";
  case Compound::View:
    return "a " + compound.items.front().as<Named>()->name.str();
  case Compound::List:
    return "a list";
  case Compound::Dict:
    return "a dict";
  case Compound::Instance:
    return "an instance of " + describe(compound.items[0]);
  case Compound::Closure:
    return formatv("the function '{0}'",
                   compound.items[0].as<Code>()->definition->text);
  case Compound::Manager:
    return "a context manager";
  case Compound::Text:
  case Compound::Field:
    return "a string that is known only at run time";
  case Compound::Arrays:
    return "a list of arrays";
  case Compound::Pointer: {
    llvm::StringRef pointee = getName(*compound.items[0].as<DType>());
    ShapeRef shape = compound.items.back().as<Tile>()->getShape();
    return shape.empty() ? formatv("a pointer to {0}", pointee).str()
                         : formatv("a tile of pointers to {0} of shape {1}",
                                   pointee, describe(shape));
  }
  case Compound::Window:
    return "a block pointer";
  case Compound::Tuple:
    break;
  }
  if (compound.items.empty() || compound.weight > maxListed)
    return formatv("a tuple of {0} items", compound.items.size());
  std::vector<std::string> items;
  for (const Value &item : compound.items)
    items.push_back(describe(item));
  return "a tuple (" + llvm::join(items, ", ") + ")";
}

std::string describe(const Value &value) {
  if (const auto *tile = value.as<Tile>())
    return describe(*tile);
  if (const auto *array = value.as<Array>())
    return withArticle(array->dtype) + " array";
  if (const auto *dtype = value.as<DType>())
    return "the dtype " + std::string(getName(*dtype));
  if (const auto *string = value.as<String>())
    return formatv("the string '{0}'", string->text);
  if (const auto *named = value.as<Named>()) {
    llvm::StringRef name = named->name;
    name.consume_front("builtins.");
    return formatv("'{0}'", name);
  }
  if (const auto *object = value.as<Object>())
    return (*object)->describe();
  if (const auto *compound = value.as<Compound>())
    return describeCompound(*compound);
  return value.is<None>()       ? "None"
         : value.is<Ellipsis>() ? "'...'"
                                : "undefined";
}

} // namespace tilec::frontend
