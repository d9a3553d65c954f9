// Calls, and the values that cross to and from the host.

#include "Evaluator/Evaluator.h"

#include "Builtins/Builtins.h"
#include "Limits.h"

using llvm::ArrayRef;

namespace tilec::frontend {

Result<Evaluator::Function *> Evaluator::load(HostFunction &host) {
  if (auto known = functions.find(host.getIdentity()); known != functions.end())
    return known->second.get();
  Result<FunctionSource> source = host.getSource();
  if (!source)
    return source.error();
  Result<std::unique_ptr<SyntaxTree>> tree = parseFunction(std::move(*source));
  if (!tree)
    return tree.error();
  for (const Parameter &parameter : (*tree)->definition->parameters)
    if (parameter.kind == Parameter::VariadicKeywords)
      return makeError((*tree)->source, parameter.span, ErrorKind::Syntax,
                       "a '**' parameter is not supported yet");

  auto function = std::make_unique<Function>();
  function->host = &host;
  function->tree = std::move(*tree);
  function->lookup = [&host](std::string_view name) {
    return host.lookup(name);
  };
  return (functions[host.getIdentity()] = std::move(function)).get();
}

FailureOr<Value> Evaluator::run(Function &function, ArrayRef<Value> arguments) {
  const SyntaxTree &tree = *function.tree;
  TRY(b.spend(tree.names.size()));
  Frame callee{function, Values(arguments)};
  callee.variables.resize(tree.names.size());
  llvm::SaveAndRestore current(frame, &callee);
  llvm::SaveAndRestore place(b.place,
                             {&tree.source, tree.definition->nameSpan});
  TRY(execute(tree.body, [&] { return leaveFunction(None()); }));
  if (const auto *conflict = callee.exits.front().as<Undefined>())
    return b.fail(conflict->kind, "the result of {0}() {1}",
                  tree.definition->text, conflict->reason);
  return callee.exits.front();
}

FailureOr<Arguments>
Evaluator::evaluateArguments(ArrayRef<const Expr *> exprs) {
  Arguments arguments;
  for (const Expr *expr : exprs) {
    if (expr->kind == Expr::Starred) {
      for (const Value &item : TRY(evaluateStarred(*expr)))
        arguments.push_back({item, {}, expr});
      continue;
    }
    bool isKeyword = expr->kind == Expr::Keyword;
    const Expr &value = isKeyword ? (*expr)[0] : *expr;
    arguments.push_back(
        {TRY(evaluate(value)), isKeyword ? expr->text : "", &value});
  }
  return arguments;
}

/// `ct.float32(x)`.
static FailureOr<Value> construct(Builder &b, DType dtype,
                                  ArrayRef<Argument> arguments) {
  if (arguments.size() == 1 && arguments[0].keyword.empty()) {
    Value value = arguments[0].value;
    if (value.is<String>())
      value = TRY(callBuiltin(b, "builtins.float", arguments));
    if (const auto *tile = value.as<Tile>(); tile && tile->getRank() == 0)
      return b.convert(*tile, dtype);
  }
  return b.fail(ErrorKind::Type,
                "{0}() takes one scalar; convert a tile with astype", dtype);
}

FailureOr<Value> Evaluator::evaluateCall(const Expr &expr) {
  Value callee = TRY(evaluate(expr[0]));
  const Compound *method = callee.as(Compound::Method);
  const auto *named = (method ? method->items[0] : callee).as<Named>();
  // The missing function is the cause, whatever may be wrong in its arguments.
  if (named && !findBuiltin(named->name))
    return callBuiltin(b, named->name, {});

  Arguments arguments = TRY(evaluateArguments(expr.operands.drop_front()));
  if (method)
    arguments.insert(arguments.begin(), {method->items[1]});
  if (named)
    return callBuiltin(b, named->name, arguments);
  if (const auto *dtype = callee.as<DType>())
    return construct(b, *dtype, arguments);
  const auto *object = callee.as<Object>();
  if (!object)
    return b.fail(ErrorKind::Type, "{0} cannot be called", callee);
  if (HostFunction *helper = (*object)->asFunction())
    return callHelper(*helper, arguments);
  return b.fail(ErrorKind::Unsupported,
                "calling {0} in a kernel is not supported yet", callee);
}

FailureOr<Values> Evaluator::bindHelper(Function &function,
                                        ArrayRef<Argument> arguments) {
  const Stmt &definition = *function.tree->definition;
  Arguments bound =
      TRY(bindArguments(b, definition.text, definition.parameters, arguments));
  Values values;
  for (auto [parameter, argument] : llvm::zip(definition.parameters, bound)) {
    Value &value = values.emplace_back(argument.value);
    if (value.is<Undefined>() && parameter.defaultValue)
      value = TRY(import(function.host->getDefault(parameter.name)));
    if (value.is<Undefined>())
      return failMissing(b, definition.text, parameter);
  }
  return values;
}

FailureOr<Value> Evaluator::callHelper(HostFunction &host,
                                       ArrayRef<Argument> arguments) {
  llvm::SaveAndRestore depth(callDepth, callDepth + 1);
  if (callDepth > maxCallDepth)
    return b.fail(ErrorKind::Recursion, "helpers are nested more than {0} deep",
                  maxCallDepth);
  Result<Function *> function = load(host);
  if (!function)
    return b.fail(function.error());
  FailureOr<Value> result =
      run(**function, TRY(bindHelper(**function, arguments)));
  if (llvm::failed(result))
    return b.noteHere("called from here");
  return result;
}

FailureOr<Value> Evaluator::import(const Lookup &found) {
  if (!found)
    return b.fail(found.error());
  return *found ? import(**found) : Value(Undefined());
}

FailureOr<Value> Evaluator::import(const HostValue &value) {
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
  if (const auto *text = std::get_if<std::string>(&value)) {
    TRY(b.spend(text->size() / sizeof(Value)));
    return Value(String{b.save(*text)});
  }
  if (const auto *tuple = std::get_if<HostValue::Tuple>(&value)) {
    Values items;
    for (const HostValue &item : *tuple)
      items.push_back(TRY(import(item)));
    return b.makeTuple(items);
  }
  return Value(None());
}

static FailureOr<HostValue> toHost(Builder &b, const Value &value) {
  if (const auto *tile = value.as<Tile>())
    return std::visit([](auto number) { return HostValue(number); },
                      tile->number);
  if (const auto *dtype = value.as<DType>())
    return HostValue(Symbol{"tilec." + std::string(getName(*dtype))});
  if (const auto *named = value.as<Named>())
    return HostValue(Symbol{named->name.str()});
  if (const auto *object = value.as<Object>())
    return HostValue(*object->handle);
  if (const auto *string = value.as<String>()) {
    TRY(b.spend(string->text.size() / sizeof(Value)));
    return HostValue(string->text.str());
  }
  if (const Compound *tuple = value.as(Compound::Tuple)) {
    HostValue::Tuple items;
    for (const Value &item : tuple->items)
      items.push_back(TRY(toHost(b, item)));
    return HostValue(std::move(items));
  }
  if (value.is<None>())
    return HostValue();
  return b.fail(ErrorKind::Unsupported, "{0} is not supported yet as a global",
                value);
}

Result<HostValue> Evaluator::evaluateConstant(const Source &source,
                                              const Expr &expr,
                                              GlobalLookup lookup,
                                              size_t &steps) {
  Builder builder(nullptr, steps);
  builder.place = {&source, expr.span};
  Function scope{.lookup = std::move(lookup)};
  Frame frame{scope};
  Evaluator evaluator(builder);
  evaluator.frame = &frame;
  FailureOr<Value> value = evaluator.evaluate(expr);
  if (llvm::succeeded(value))
    if (FailureOr<HostValue> result = toHost(builder, *value);
        llvm::succeeded(result))
      return std::move(*result);
  return builder.getError();
}

} // namespace tilec::frontend
