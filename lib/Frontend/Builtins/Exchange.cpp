// Values that cross to and from the host.

#include "Builtins/Builtins.h"
#include "Builtins/Objects.h"

using llvm::ArrayRef;

namespace tilec::frontend {

constexpr std::pair<Composite::Kind, Compound::Kind> sharedKinds[] = {
    {Composite::Dict, Compound::Dict},
    {Composite::Instance, Compound::Instance},
    {Composite::Method, Compound::Method},
    {Composite::Slice, Compound::Slice}};

static FailureOr<Value> import(Builder &b, const HostValue &value,
                               ArrayRef<Value> proxies) {
  TRY(b.spend());
  if (const auto *flag = std::get_if<bool>(&value))
    return b.makeLoose(*flag);
  if (const auto *integer = std::get_if<Integer>(&value))
    return b.makeLoose(*integer);
  if (const auto *real = std::get_if<double>(&value))
    return b.makeLoose(*real);
  if (const auto *symbol = std::get_if<Symbol>(&value))
    return resolveSymbol(b, symbol->name);
  if (const auto *object = std::get_if<std::shared_ptr<HostObject>>(&value))
    return Value(b.save(*object));
  if (const auto *proxy = std::get_if<Proxy>(&value))
    return proxies[proxy->index];
  if (const auto *text = std::get_if<std::string>(&value)) {
    TRY(b.spend(text->size() / sizeof(Value)));
    return Value(String{b.save(*text)});
  }
  const auto *composite = std::get_if<Composite>(&value);
  const HostValue::Tuple *parts =
      composite ? &composite->items : std::get_if<HostValue::Tuple>(&value);
  if (!parts)
    return Value(None());

  Values items;
  for (const HostValue &part : *parts)
    items.push_back(TRY(import(b, part, proxies)));
  if (!composite)
    return b.makeTuple(items);
  for (auto [theirs, ours] : sharedKinds)
    if (theirs == composite->kind)
      return b.makeCompound(ours, items);
  // NumPy has scalars, such as strings, whose type is no dtype.
  return items[0].is<DType>() ? b.invoke(items[0], items[1]) : items[1];
}

FailureOr<Value> importValue(Builder &b, const Lookup &found,
                             ArrayRef<Value> proxies) {
  if (!found)
    return b.fail(found.error());
  return *found ? import(b, **found, proxies) : Value(Undefined());
}

static HostValue exportDType(DType dtype) {
  return Symbol{"tilec." + std::string(getName(dtype))};
}

FailureOr<HostValue> exportValue(Builder &b, const Value &value,
                                 Values *proxies) {
  if (const auto *tile = value.as<Tile>(); tile && tile->isConstant()) {
    auto number = std::visit([](auto n) { return HostValue(n); }, tile->number);
    if (tile->isLoose || proxies)
      return number;
    return HostValue(
        Composite{Composite::Scalar, {exportDType(tile->dtype), number}});
  }
  if (const auto *dtype = value.as<DType>())
    return exportDType(*dtype);
  if (const auto *named = value.as<Named>())
    return HostValue(Symbol{named->name.str()});
  if (const auto *object = value.as<Object>())
    return HostValue(*object->handle);
  if (const auto *string = value.as<String>()) {
    TRY(b.spend(string->text.size() / sizeof(Value)));
    return HostValue(string->text.str());
  }
  if (value.is<Ellipsis>())
    return HostValue(Symbol{"builtins.Ellipsis"});
  if (value.is<None>())
    return HostValue();

  if (const auto *compound = value.as<Compound>()) {
    const auto *shared = llvm::find_if(sharedKinds, [&](auto kinds) {
      return kinds.second == compound->kind;
    });
    bool isShared = shared != std::end(sharedKinds);
    // A builtin's method runs only in the kernel, and a dict that was a global
    // could be changed by code that is never seen.
    if (compound->kind == Compound::Method)
      isShared = compound->items[0].is<Object>();
    if (compound->kind == Compound::Dict)
      isShared = proxies != nullptr;
    if (isShared || compound->kind == Compound::Tuple) {
      HostValue::Tuple items;
      for (const Value &item : compound->items)
        items.push_back(TRY(exportValue(b, item, proxies)));
      return isShared ? HostValue(Composite{shared->first, std::move(items)})
                      : HostValue(std::move(items));
    }
  }
  if (!proxies)
    return b.fail(ErrorKind::Unsupported,
                  "{0} cannot be a global without running the file; use "
                  "ct.compile from Python",
                  value);
  proxies->push_back(value);
  return HostValue(Proxy{value.is<Tile>()    ? Proxy::Tile
                         : value.is<Array>() ? Proxy::Array
                                             : Proxy::Other,
                         static_cast<uint32_t>(proxies->size() - 1)});
}

static FailureOr<HostValue> exportConstant(Builder &b, const Value &receiver,
                                           const Value &value) {
  Values proxies;
  HostValue exported = TRY(exportValue(b, value, &proxies));
  if (!proxies.empty())
    return b.fail(ErrorKind::Type, "{0} takes only constants, not {1}",
                  receiver, proxies.front());
  return exported;
}

FailureOr<Value> applyOnHost(Builder &b, const Value &object,
                             llvm::StringRef operation,
                             ArrayRef<Value> operands) {
  if (!object.is<Object>())
    return Value(Undefined());
  HostValue::Tuple exported;
  for (const Value &operand : operands)
    exported.push_back(TRY(exportConstant(b, object, operand)));
  return importValue(b, (*object.as<Object>())->apply(operation, exported));
}

FailureOr<Value> callOnHost(Builder &b, const Object &object,
                            ArrayRef<Argument> arguments) {
  Values proxies;
  HostValue::Tuple positional, keywords;
  for (const Argument &argument : arguments) {
    if (!argument.keyword.empty())
      keywords.emplace_back(argument.keyword.str());
    (argument.keyword.empty() ? positional : keywords)
        .push_back(TRY(exportValue(b, argument.value, &proxies)));
  }
  return importValue(
      b, object->call(positional, Composite{Composite::Dict, keywords}),
      proxies);
}

static HostDict *asHostDict(const Value &value) {
  return value.is<Object>() ? (*value.as<Object>())->asDict() : nullptr;
}

bool isDict(const Value &value) {
  return value.as(Compound::Dict) || asHostDict(value);
}

FailureOr<Value> openDict(Builder &b, const Value &value) {
  HostDict *dict = asHostDict(value);
  return dict ? importValue(b, dict->getItems()) : value;
}

FailureOr<Value> lookUp(Builder &b, const Value &dict, const Value &key) {
  if (!isConstant(key))
    return b.fail(ErrorKind::Type,
                  "the key of a dict must be a constant, not {0}", key);
  if (HostDict *host = asHostDict(dict))
    return importValue(b, host->findItem(TRY(exportConstant(b, dict, key))));
  const Value *found = findItem(*dict.as<Compound>(), key);
  return found ? *found : Undefined();
}

} // namespace tilec::frontend
