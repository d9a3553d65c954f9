#include "Builtins/Objects.h"

#include "Builtins/Builtins.h"

using llvm::ArrayRef;
using llvm::StringRef;

namespace tilec::frontend {

static HostClass &getClass(const Compound &instance) {
  return *(*instance.items[0].as<Object>())->asClass();
}

const HostClass::Layout &getLayout(const Compound &instance) {
  return getClass(instance).getLayout();
}

Value openTuple(const Value &value) {
  const Compound *instance = value.as(Compound::Instance);
  if (!instance || !getLayout(*instance).isTuple)
    return value;
  return Compound{Compound::Tuple, instance->depth, instance->weight - 1,
                  instance->items.drop_front()};
}

/// The field's index among an instance's items.
static std::optional<size_t> findField(const Compound &instance,
                                       StringRef name) {
  for (auto [index, field] : llvm::enumerate(getLayout(instance).fields))
    if (field.name == name)
      return index + 1;
  return std::nullopt;
}

/// Makes an instance of a class and its fields, as `__init__` would.
static FailureOr<Value> initialize(Builder &b, ArrayRef<Value> items) {
  Value instance = TRY(b.makeCompound(Compound::Instance, items));
  TRY(callSpecialMethod(b, instance, "__post_init__"));
  return instance;
}

static LogicalResult checkConstructible(Builder &b,
                                        const HostClass::Layout &layout) {
  if (layout.objection.empty())
    return llvm::success();
  return b.fail(ErrorKind::Type, "a kernel cannot make a {0}, since {1}",
                layout.name, layout.objection);
}

FailureOr<Value> constructInstance(Builder &b, const Object &type,
                                   ArrayRef<Argument> arguments) {
  const HostClass::Layout &layout = type->asClass()->getLayout();
  TRY(checkConstructible(b, layout));
  llvm::SmallVector<Parameter> parameters;
  llvm::SmallVector<size_t> fields;
  for (Parameter::Kind kind : {Parameter::Ordinary, Parameter::KeywordOnly})
    for (auto [index, field] : llvm::enumerate(layout.fields))
      if (field.isKeywordOnly == (kind == Parameter::KeywordOnly)) {
        parameters.push_back({kind, {}, field.name});
        fields.push_back(index);
      }

  Arguments bound = TRY(bindArguments(b, layout.name, parameters, arguments));
  Values items(1 + fields.size(), type);
  for (auto [parameter, field, argument] :
       llvm::zip(parameters, fields, bound)) {
    Value &item = items[1 + field] = argument.value;
    if (item.is<Undefined>())
      item = TRY(importValue(b, layout.fields[field].defaultValue));
    if (item.is<Undefined>())
      return failMissing(b, layout.name, parameter);
  }
  return initialize(b, items);
}

FailureOr<Value> findAttribute(Builder &b, const Value &owner, StringRef name) {
  if (const auto *object = owner.as<Object>())
    return importValue(b, (*object)->getAttribute(name));
  const Compound *instance = owner.as(Compound::Instance);
  if (!instance)
    return Value(Undefined());
  if (std::optional<size_t> field = findField(*instance, name))
    return instance->items[*field];

  Result<std::optional<HostClass::Member>> member =
      getClass(*instance).findMember(name);
  if (!member)
    return b.fail(member.error());
  if (!*member)
    return Value(Undefined());
  Value value = TRY(importValue(b, (*member)->value));
  if ((*member)->kind == HostClass::Member::Method)
    return b.makeCompound(Compound::Method, {value, owner});
  return (*member)->kind == HostClass::Member::Property ? b.invoke(value, owner)
                                                        : value;
}

FailureOr<Value> callSpecialMethod(Builder &b, const Value &owner,
                                   StringRef name, ArrayRef<Value> arguments) {
  if (!owner.as(Compound::Instance))
    return Value(Undefined());
  Value method = TRY(findAttribute(b, owner, name));
  return method.is<Undefined>() ? method : b.invoke(method, arguments);
}

static FailureOr<Value> callReplace(Call &call) {
  const Compound *instance = call.get("obj").as(Compound::Instance);
  if (!instance)
    return call.reject("obj", "an instance of a dataclass");
  TRY(checkConstructible(call.b, getLayout(*instance)));
  Values items(instance->items);
  ArrayRef<Value> changes = call.get("changes").as<Compound>()->items;
  for (; !changes.empty(); changes = changes.drop_front(2)) {
    StringRef name = changes[0].as<String>()->text;
    std::optional<size_t> field = findField(*instance, name);
    if (!field)
      return call.b.fail(ErrorKind::Type, "{0} has no field '{1}'",
                         getLayout(*instance).name, name);
    items[*field] = changes[1];
  }
  return initialize(call.b, items);
}

static FailureOr<Value> callGetattr(Call &call) {
  const auto *name = call.get("name").as<String>();
  if (!name)
    return call.reject("name", "a constant string");
  return getAttribute(call.b, call.get("object"), name->text);
}

static FailureOr<Value> callEnsureConstant(Call &call) {
  if (isConstant(call.get("value")))
    return call.get("value");
  auto place = call.at("value");
  return call.b.fail(ErrorKind::StaticAssertion,
                     "ensure_constant() is given {0}, which is known only at "
                     "run time",
                     call.get("value"));
}

/// The evaluator takes over a direct call before its arguments are evaluated.
static FailureOr<Value> refuseIndirectCall(Call &call) {
  return call.b.fail(ErrorKind::Syntax,
                     "ct.{0} is a keyword, and must be called by its own name",
                     call.callee);
}

ArrayRef<Builtin> getObjectBuiltins() {
  static constexpr Builtin rows[] = {
      {"dataclasses.replace", "obj, /, **changes", callReplace, true},
      {"builtins.getattr", "object, name, /", callGetattr, true},
      {"tilec.ensure_constant", "value, /", callEnsureConstant},
      {"tilec.static_eval", "expr, /", refuseIndirectCall},
      {"tilec.static_assert", "condition, message=None, /", refuseIndirectCall},
      {"tilec.static_exception", "exc, /", refuseIndirectCall},
      {"tilec.static_iter", "iterable", refuseIndirectCall}};
  return rows;
}

} // namespace tilec::frontend
