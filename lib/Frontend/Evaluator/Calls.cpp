#include "Evaluator/Evaluator.h"

#include "Builtins/Objects.h"
#include "Limits.h"

using llvm::ArrayRef;

namespace tilec::frontend {

Evaluator::Evaluator(Builder &builder) : b(builder) {
  b.rules = &getCuTileRules();
  b.invoke = [this](const Value &callee, ArrayRef<Value> values) {
    Arguments arguments;
    for (const Value &value : values)
      arguments.push_back({value});
    return call(callee, std::move(arguments));
  };
}

Result<Function *> Evaluator::load(HostFunction &host) {
  if (auto known = functions.find(host.getIdentity()); known != functions.end())
    return known->second.get();
  FunctionSource source = TRY(host.getSource());
  std::unique_ptr<SyntaxTree> tree = TRY(parseFunction(std::move(source)));
  auto lookup = [&host](std::string_view name) { return host.lookup(name); };
  return (functions[host.getIdentity()] = std::make_unique<Function>(
              Function{&tree->source, lookup, &host, std::move(tree),
                       &getRules(host.getLanguage())}))
      .get();
}

LogicalResult Evaluator::runKernel(Function &kernel,
                                   ArrayRef<Value> arguments) {
  Frame callee{kernel, *kernel.tree->definition};
  for (const Value &argument : arguments)
    callee.variables.push_back(TRY(kernel.rules->takeArgument(b, argument)));
  callee.isKernel = true;
  return run(callee);
}

FailureOr<Value> Evaluator::run(Frame &callee) {
  llvm::SaveAndRestore depth(callDepth, callDepth + !callee.isKernel);
  if (callDepth > maxCallDepth)
    return b.fail(ErrorKind::Recursion, "helpers are nested more than {0} deep",
                  maxCallDepth);
  const Stmt &definition = callee.definition;
  TRY(b.spend(definition.scope->names.size()));
  callee.variables.resize(definition.scope->names.size());
  callee.regionDepth = b.regionDepth;
  llvm::SaveAndRestore current(frame, &callee);
  llvm::SaveAndRestore rules(b.rules, callee.function.rules);
  llvm::SaveAndRestore place(b.place,
                             {callee.function.source, definition.nameSpan});
  TRY(execute(definition.body, [&] { return leaveFunction(None()); }));
  const Value &result = callee.exits.front();
  if (const auto *conflict = result.as<Undefined>())
    return b.fail(conflict->kind, "the result of {0}() {1}", definition.text,
                  conflict->reason);
  return result;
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
    const Expr &written = isKeyword ? (*expr)[0] : *expr;
    Value value = TRY(evaluate(written));
    if (!isKeyword || !expr->text.empty()) {
      arguments.push_back({value, isKeyword ? expr->text : "", &written});
      continue;
    }
    auto place = b.at(expr->span);
    value = TRY(openDict(b, value));
    const Compound *dict = value.as(Compound::Dict);
    if (!dict)
      return b.fail(ErrorKind::Type, "'**' needs a dict, not {0}", value);
    for (size_t index = 0; index < dict->items.size(); index += 2) {
      const auto *key = dict->items[index].as<String>();
      if (!key || key->text.empty())
        return b.fail(ErrorKind::Type, "{0} cannot be a keyword",
                      dict->items[index]);
      arguments.push_back({dict->items[index + 1], key->text, expr});
    }
  }
  return arguments;
}

/// `ct.float32(x)`.
static FailureOr<Value> construct(Builder &b, DType dtype,
                                  ArrayRef<Argument> arguments) {
  if (getBitWidth(dtype) < 8)
    return b.fail(ErrorKind::Type, "there is no scalar of {0}", dtype);
  if (arguments.empty())
    return b.convert(Tile::getLoose(false), dtype);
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

FailureOr<Value> Evaluator::evaluateCall(const Expr &expr, bool *isUnrolled) {
  Value callee = TRY(evaluate(expr[0]));
  const Compound *method = callee.as(Compound::Method);
  if (const auto *named = (method ? method->items[0] : callee).as<Named>()) {
    if (isKeyword(named->name))
      return evaluateKeyword(named->name, expr, isUnrolled);
    // The missing function is the cause, whatever is wrong in its arguments.
    if (!findBuiltin(named->name) && isStatic && b.canEmit())
      return b.fail(ErrorKind::Unsupported, "calling {0} needs Python",
                    Value(*named));
    if (!findBuiltin(named->name))
      return callBuiltin(b, named->name, {});
    if (named->name == b.rules->traits.staticAssertion &&
        expr.operands.size() == 3 && expr[1].kind != Expr::Keyword &&
        TRY(evaluateCondition(expr[1])).is(1))
      return Value(None());
  }
  return call(callee, TRY(evaluateArguments(expr.operands.drop_front())));
}

FailureOr<Value> Evaluator::call(const Value &callee, Arguments arguments) {
  TRY(b.spend());
  if (const Compound *method = callee.as(Compound::Method)) {
    arguments.insert(arguments.begin(), {method->items[1]});
    return call(method->items[0], std::move(arguments));
  }
  if (const auto *named = callee.as<Named>()) {
    if (isStatic && b.canEmit())
      TRY(checkStaticCall(named->name));
    return callBuiltin(b, named->name, arguments);
  }
  const auto *object = callee.as<Object>();
  HostFunction *helper = object ? (*object)->asFunction() : nullptr;
  if (!helper && !callee.as(Compound::Closure))
    return callObject(callee, arguments);

  std::unique_ptr<Frame> inner = TRY(prepareCall(callee, arguments));
  if (helper && helper->isContextManager()) {
    inner->variables.insert(inner->variables.begin(), callee);
    return b.makeCompound(Compound::Manager, inner->variables);
  }
  llvm::SaveAndRestore mode(isStatic,
                            isStatic || (helper && helper->isStatic()));
  FailureOr<Value> result = run(*inner);
  if (llvm::failed(result))
    return b.noteHere("called from here");
  // Each `return` has detached what it could see, but a context manager that
  // ended later may have brought in more.
  llvm::fill(inner->variables,
             Undefined{"belongs to a function that has returned"});
  return detach(*result, *inner);
}

/// Calls what is neither a builtin nor written with `def`.
FailureOr<Value> Evaluator::callObject(const Value &callee,
                                       ArrayRef<Argument> arguments) {
  if (const auto *dtype = callee.as<DType>())
    return construct(b, *dtype, arguments);
  const auto *object = callee.as<Object>();
  if (!object) {
    Value method = TRY(findAttribute(b, callee, "__call__"));
    if (method.is<Undefined>())
      return b.fail(ErrorKind::Type, "{0} cannot be called", callee);
    return call(method, Arguments(arguments));
  }
  if ((*object)->asClass())
    return constructInstance(b, *object, arguments);
  if (Value result = TRY(callOnHost(b, *object, arguments));
      !result.is<Undefined>())
    return result;
  // An enumeration finds its member.
  if (arguments.size() == 1 && arguments[0].keyword.empty() &&
      isConstant(arguments[0].value))
    if (Value member = TRY(applyOnHost(b, callee, "()", arguments[0].value));
        !member.is<Undefined>())
      return member;
  (void)b.fail(ErrorKind::Type, "a kernel cannot call {0}", callee);
  return b.note("{0} runs any Python on constants", b.rules->traits.python);
}

FailureOr<std::unique_ptr<Frame>>
Evaluator::prepareCall(const Value &callee, ArrayRef<Argument> arguments) {
  const Compound *closure = callee.as(Compound::Closure);
  Code code{};
  if (closure) {
    code = *closure->items[0].as<Code>();
  } else {
    Result<Function *> function = load(*(*callee.as<Object>())->asFunction());
    if (!function)
      return b.fail(function.error());
    code = {*function, (*function)->tree->definition};
  }

  const Stmt &definition = *code.definition;
  Arguments bound =
      TRY(bindArguments(b, definition.text, definition.parameters, arguments));
  Values values;
  for (auto [parameter, argument] : llvm::zip(definition.parameters, bound)) {
    Value &value = values.emplace_back(argument.value);
    if (value.is<Undefined>() && parameter.defaultValue)
      value = closure ? *findItem(*closure->items[1].as<Compound>(),
                                  String{parameter.name})
                      : TRY(importValue(b, code.function->host->getDefault(
                                               parameter.name)));
    if (value.is<Undefined>())
      return failMissing(b, definition.text, parameter);
  }
  return std::make_unique<Frame>(
      Frame{*code.function, definition, std::move(values), callee});
}

Result<HostValue> Evaluator::evaluateConstant(const Source &source,
                                              const Expr &expr,
                                              GlobalLookup lookup,
                                              size_t &steps) {
  Builder builder(nullptr, steps);
  builder.place = {&source, expr.span};
  Function module{&source, std::move(lookup)};
  Scope noVariables;
  Stmt definition{.kind = Stmt::Def, .scope = &noVariables};
  Frame frame{module, definition};
  Evaluator evaluator(builder);
  evaluator.frame = &frame;
  evaluator.isStatic = true;
  FailureOr<Value> value = evaluator.evaluate(expr);
  if (llvm::succeeded(value))
    if (FailureOr<HostValue> result = exportValue(builder, *value);
        llvm::succeeded(result))
      return std::move(*result);
  return builder.getError();
}

} // namespace tilec::frontend
