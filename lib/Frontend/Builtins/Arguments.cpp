#include "Builtins/Arguments.h"

#include "Builtins/Rules.h"
#include "Values/Fold.h"

#include "llvm/ADT/StringSet.h"

using llvm::ArrayRef;
using llvm::StringRef;

namespace tilec::frontend {

/// The parameter that takes `keyword`, which may be a `**` one.
static FailureOr<size_t> findKeyword(Builder &b, StringRef callee,
                                     ArrayRef<Parameter> parameters,
                                     StringRef keyword) {
  TRY(b.spend(parameters.size() / 16));
  const auto *found =
      llvm::find_if(parameters, [&](const Parameter &parameter) {
        return parameter.name == keyword &&
               parameter.kind < Parameter::Variadic;
      });
  if (found != parameters.end() && found->kind != Parameter::PositionalOnly)
    return found - parameters.begin();
  if (!parameters.empty() &&
      parameters.back().kind == Parameter::VariadicKeywords)
    return parameters.size() - 1;
  if (found == parameters.end())
    return b.fail(ErrorKind::Type, "{0}() has no parameter '{1}'", callee,
                  keyword);
  return b.fail(ErrorKind::Type, "{0}() takes '{1}' only by position", callee,
                keyword);
}

FailureOr<Arguments> bindArguments(Builder &b, StringRef callee,
                                   ArrayRef<Parameter> parameters,
                                   ArrayRef<Argument> arguments) {
  size_t positions = llvm::count_if(parameters, [](const Parameter &parameter) {
    return parameter.kind <= Parameter::Ordinary;
  });
  bool isVariadic = positions < parameters.size() &&
                    parameters[positions].kind == Parameter::Variadic;
  Arguments bound(parameters.size());
  Values excess, keywords;
  llvm::StringSet<> given;
  size_t next = 0;
  for (const Argument &argument : arguments) {
    auto place = b.at(argument.expr ? argument.expr->span : b.place.span);
    size_t index = 0;
    if (!argument.keyword.empty()) {
      index = TRY(findKeyword(b, callee, parameters, argument.keyword));
    } else if (next < positions) {
      index = next++;
    } else if (isVariadic) {
      excess.push_back(argument.value);
      continue;
    } else {
      return b.fail(ErrorKind::Type,
                    "too many arguments: {0}() takes {1} by position", callee,
                    positions);
    }
    bool isCollected = parameters[index].kind == Parameter::VariadicKeywords;
    if (isCollected ? !given.insert(argument.keyword).second
                    : !bound[index].value.is<Undefined>())
      return b.fail(ErrorKind::Type, "{0}() is given '{1}' twice", callee,
                    argument.keyword);
    if (isCollected)
      keywords.append({String{argument.keyword}, argument.value});
    else
      bound[index] = argument;
  }
  if (!bound.empty() && parameters.back().kind == Parameter::VariadicKeywords)
    bound.back().value = TRY(b.makeCompound(Compound::Dict, keywords));
  if (isVariadic)
    bound[positions].value = TRY(b.makeTuple(excess));
  return bound;
}

LogicalResult failMissing(Builder &b, StringRef callee,
                          const Parameter &parameter) {
  return b.fail(ErrorKind::Type, "{0}() needs the argument '{1}'", callee,
                parameter.name);
}

bool Call::has(StringRef name) const {
  return llvm::any_of(parameters, [&](const Parameter &parameter) {
    return parameter.name == name;
  });
}

const Argument &Call::find(StringRef name) const {
  for (auto [parameter, argument] : llvm::zip(parameters, arguments))
    if (parameter.name == name)
      return argument;
  llvm_unreachable("a handler asks for a parameter that its row lacks");
}

const Expr *Call::findExpr(StringRef name, std::optional<size_t> item) const {
  const Expr *expr = find(name).expr;
  if (expr && item && expr->kind == Expr::Tuple &&
      expr->operands.size() == getItems(name).size())
    return expr->operands[*item];
  return expr;
}

ArrayRef<Value> Call::getItems(StringRef name) const {
  const Value &value = get(name);
  const Compound *tuple = value.as(Compound::Tuple);
  return tuple ? tuple->items : ArrayRef(value);
}

llvm::SaveAndRestore<Span> Call::at(StringRef name,
                                    std::optional<size_t> item) {
  const Expr *expr = findExpr(name, item);
  return b.at(expr ? expr->span : b.place.span);
}

LogicalResult Call::reject(StringRef name, StringRef expected,
                           std::optional<size_t> item) {
  auto place = at(name, item);
  const Value &value = item ? getItems(name)[*item] : get(name);
  (void)b.fail(ErrorKind::Type, "{0}() needs {1} for '{2}', not {3}", callee,
               expected, name, value);
  const auto *tile = value.as<Tile>();
  if (expected.contains("constant") && tile && !tile->isConstant() &&
      tile->getRank() == 0)
    return b.note("this is known only at run time; annotate the parameters it "
                  "comes from with {0}, and assign it outside loops",
                  b.rules->traits.constant);
  return llvm::failure();
}

FailureOr<Array> Call::getArray(StringRef name) {
  if (const auto *array = get(name).as<Array>())
    return *array;
  return reject(name, "an array");
}

FailureOr<Tile> Call::getTile(StringRef name) {
  if (const auto *tile = get(name).as<Tile>())
    return *tile;
  return reject(name, "a tile or a scalar");
}

FailureOr<Tile> Call::getScalar(StringRef name) {
  const auto *tile = get(name).as<Tile>();
  if (tile && tile->getRank() == 0)
    return *tile;
  return reject(name, "a scalar");
}

FailureOr<DType> Call::getDType(StringRef name) {
  if (const auto *dtype = get(name).as<DType>())
    return *dtype;
  return reject(name, "a dtype");
}

FailureOr<bool> Call::getBool(StringRef name) {
  const auto *tile = get(name).as<Tile>();
  if (tile && tile->isConstant() && tile->dtype == DType::Bool)
    return isTrue(tile->number);
  return reject(name, "a constant bool");
}

FailureOr<int64_t> Call::getInteger(StringRef name) {
  if (!get(name).is<Tile>())
    return reject(name, "a constant integer");
  return TRY(getIntegers(name)).front();
}

FailureOr<Shape> Call::getIntegers(StringRef name) {
  Shape integers;
  for (auto [index, item] : llvm::enumerate(getItems(name))) {
    std::optional<Integer> integer = item.asInteger();
    if (!integer || !fits(*integer, DType::Int64))
      return reject(name, "a constant integer", index);
    integers.push_back(static_cast<int64_t>(*integer));
  }
  return integers;
}

FailureOr<Shape> Call::getShape(StringRef name) {
  Shape shape = TRY(getIntegers(name));
  for (auto [index, extent] : llvm::enumerate(shape)) {
    if (extent > 0 && llvm::isPowerOf2_64(extent))
      continue;
    auto place = at(name, index);
    (void)b.fail(ErrorKind::Type, "tile extent {0} is not a power of two",
                 extent);
    const Expr *expr = findExpr(name, index);
    std::string origin;
    if (expr && expr->kind == Expr::Name && expr != findExpr(name, {}))
      origin = llvm::formatv("{0} is {1} here; ", expr->text, extent);
    return b.note("{0}use {1}; {2}", origin,
                  llvm::PowerOf2Ceil(std::max<int64_t>(extent, 1)),
                  b.rules->traits.padding);
  }
  auto place = at(name);
  TRY(b.checkSize(shape));
  return shape;
}

FailureOr<int64_t> Call::getAxis(StringRef name, size_t rank) {
  TRY(getInteger(name));
  return TRY(getAxes(name, rank)).front();
}

FailureOr<Shape> Call::getAxes(StringRef name, size_t rank) {
  Shape written = TRY(getIntegers(name)), axes;
  auto count = static_cast<int64_t>(rank);
  for (auto [index, axis] : llvm::enumerate(written)) {
    auto place = at(name, index);
    if (axis < -count || axis >= count)
      return b.fail(ErrorKind::Type, "axis {0} is out of range for rank {1}",
                    axis, rank);
    int64_t normal = axis < 0 ? axis + count : axis;
    if (llvm::is_contained(axes, normal))
      return b.fail(ErrorKind::Type, "axis {0} is repeated", normal);
    axes.push_back(normal);
  }
  return axes;
}

FailureOr<StringRef> Call::getMember(StringRef name, StringRef enumeration) {
  const auto *named = get(name).as<Named>();
  StringRef member = named ? named->name : "";
  if (const Rules *owner = findOwner(member);
      owner && member.consume_front(
                   (owner->traits.package + "." + enumeration + ".").str()))
    return member;
  return reject(
      name, ("a member of " + b.rules->traits.alias + "." + enumeration).str());
}

} // namespace tilec::frontend
