// `ct.static_eval` and its kin, whose arguments are Python's to evaluate, and
// the loops that run while a kernel compiles.

#include "Evaluator/Evaluator.h"

#include "Builtins/Objects.h"
#include "Builtins/Text.h"

#include "llvm/ADT/StringExtras.h"

using llvm::ArrayRef;
using llvm::StringRef;

namespace tilec::frontend {

/// Answers Python for the length of one expression.
class Evaluator::PythonScope final : public StaticScope {
public:
  explicit PythonScope(Evaluator &evaluator)
      : evaluator(evaluator), b(evaluator.b) {}

  Lookup getVariable(std::string_view name) override {
    return answer(evaluator.readVariable(name));
  }

  Lookup getAttribute(const HostValue &owner, std::string_view name) override {
    return answer([&]() -> FailureOr<Value> {
      return frontend::getAttribute(b, TRY(import(owner)), b.save(name));
    }());
  }

  Lookup call(const Symbol &builtin, const HostValue::Tuple &positional,
              const HostValue &keywords) override {
    return answer([&]() -> FailureOr<Value> {
      TRY(evaluator.checkStaticCall(builtin.name));
      Arguments arguments;
      for (const HostValue &value : positional)
        arguments.push_back({TRY(import(value))});
      ArrayRef<Value> rest = TRY(import(keywords)).as<Compound>()->items;
      for (; !rest.empty(); rest = rest.drop_front(2))
        arguments.push_back({rest[1], rest[0].as<String>()->text});
      return callBuiltin(b, builtin.name, arguments);
    }());
  }

  FailureOr<Value> import(const Lookup &found) {
    return importValue(b, found, proxies);
  }

private:
  Lookup answer(const FailureOr<Value> &found) {
    const std::optional<Value> &value = found;
    if (value && value->is<Unreached>())
      return std::nullopt;
    if (value)
      if (FailureOr<HostValue> exported = exportValue(b, *value, &proxies);
          llvm::succeeded(exported))
        return std::move(*exported);
    return b.getError();
  }

  Evaluator &evaluator;
  Builder &b;
  Values proxies;
};

bool Evaluator::isKeyword(StringRef name) {
  return name == "tilec.static_eval" || name == "tilec.static_assert" ||
         name == "tilec.static_iter" || name == "tilec.static_exception";
}

LogicalResult Evaluator::checkStaticCall(StringRef builtin) {
  constexpr StringRef arithmetic =
      "add sub mul matmul truediv floordiv cdiv mod divmod pow negative "
      "minimum maximum bitwise_and bitwise_or bitwise_xor bitwise_not "
      "bitwise_lshift bitwise_rshift equal not_equal less less_equal greater "
      "greater_equal";
  if (!builtin.consume_front("tilec.") ||
      llvm::is_contained(llvm::split(arithmetic, ' '), builtin))
    return llvm::success();
  return b.fail(ErrorKind::StaticEval,
                "ct.{0} cannot be called in an expression that is evaluated "
                "while the kernel compiles",
                builtin);
}

FailureOr<Value> Evaluator::evaluateKeyword(StringRef name, const Expr &expr,
                                            bool *isUnrolled) {
  if (isStatic)
    TRY(checkStaticCall(name));
  StringRef keyword = name.split('.').second;
  const Expr &callee = expr[0];
  if (callee.kind != Expr::Attribute &&
      (callee.kind != Expr::Name ||
       !TRY(readVariable(callee.text)).is<Unreached>()))
    return b.invoke(Named{name}, Value(None()));
  ArrayRef<const Expr *> arguments = expr.operands.drop_front();
  bool isAssertion = keyword == "static_assert";
  if (arguments.empty() || arguments.size() > 1U + isAssertion ||
      llvm::any_of(arguments, [](const Expr *argument) {
        return argument->kind == Expr::Keyword ||
               argument->kind == Expr::Starred;
      }))
    return b.fail(ErrorKind::Syntax, "ct.{0} takes {1}, by position", keyword,
                  StringRef(isAssertion ? "a condition and perhaps a message"
                                        : "one expression"));

  if (keyword == "static_exception")
    return b.fail(ErrorKind::Syntax,
                  "ct.static_exception can only be what a 'raise' raises");
  if (keyword == "static_iter") {
    if (!isUnrolled)
      return b.fail(ErrorKind::Syntax,
                    "ct.static_iter can only be what a 'for' iterates over");
    *isUnrolled = true;
    return evaluateStatically(*arguments[0], StaticResult::Items);
  }
  Value value = TRY(evaluateStatically(*arguments[0], StaticResult::Value));
  if (!isAssertion)
    return value;

  auto place = b.at(arguments[0]->span);
  const auto *holds = value.as<Tile>();
  if (!holds || !holds->isConstant() || holds->dtype != DType::Bool)
    return b.fail(ErrorKind::Type,
                  "ct.static_assert needs a constant bool, not {0}", value);
  if (holds->is(1))
    return Value(None());
  std::string message;
  if (arguments.size() == 2)
    message =
        spellText(TRY(evaluateStatically(*arguments[1], StaticResult::Text)));
  return b.fail(ErrorKind::StaticAssertion, "Static assertion failed{0}",
                message.empty() ? message : ": " + message);
}

/// Whether `expr` calls one of Python's exceptions, which no host need know.
static bool namesException(const Expr &expr) {
  return expr.kind == Expr::Call && expr[0].kind == Expr::Name &&
         (expr[0].text.ends_with("Error") || expr[0].text == "Exception");
}

LogicalResult Evaluator::executeRaise(const Stmt &stmt) {
  const Expr *call = stmt.value;
  bool isWrapped =
      call && call->operands.size() == 2 && (*call)[1].kind != Expr::Keyword &&
      (*call)[1].kind != Expr::Starred && !namesException(*call) &&
      isSame(TRY(evaluate((*call)[0])), Named{"tilec.static_exception"});
  if (!isWrapped)
    return b.fail(ErrorKind::Syntax,
                  "a kernel cannot have 'raise', except of "
                  "ct.static_exception(...), which stops the compile");
  Value text = TRY(evaluateStatically((*call)[1], StaticResult::Text));
  return b.fail(ErrorKind::StaticEval,
                "Exception was raised at compile time ({0})", spellText(text));
}

FailureOr<Value> Evaluator::evaluateStatically(const Expr &expr,
                                               StaticResult wanted) {
  auto place = b.at(expr.span);
  StringRef text =
      StringRef(b.place.source->text).slice(expr.span.begin, expr.span.end);
  PythonScope scope(*this);
  Lookup found = frame->function.host->evaluate(text, wanted, scope);
  if (found && !*found)
    return evaluateWithoutPython(expr, wanted);
  // Python takes as long for any expression as the evaluator for this many.
  constexpr size_t stepsPerExpression = 20;
  TRY(b.spend(stepsPerExpression));
  return scope.import(found);
}

FailureOr<Value> Evaluator::evaluateWithoutPython(const Expr &expr,
                                                  StaticResult wanted) {
  llvm::SaveAndRestore mode(isStatic, true);
  if (wanted == StaticResult::Text && namesException(expr)) {
    Values texts = {String{expr[0].text}};
    for (const Expr *argument : expr.operands.drop_front())
      texts.append({String{texts.size() == 1 ? ": " : ", "},
                    TRY(evaluateWithoutPython(*argument, wanted))});
    return joinTexts(b, texts);
  }
  FailureOr<Value> found = evaluate(expr);
  if (llvm::failed(found))
    return b.note("tile-compile evaluates this without Python; ct.compile "
                  "takes any expression");
  if (wanted == StaticResult::Value && found->as(Compound::List))
    return b.fail(ErrorKind::Type, "a kernel cannot hold a list; use a tuple");
  if (wanted == StaticResult::Value)
    return found;
  if (wanted == StaticResult::Text)
    return found->is<None>() ? Value(String{}) : formatValue(b, *found);
  ArrayRef<Value> items = TRY(getIterated(b, *found));
  if (items.size() > maxStaticItems)
    return b.fail(ErrorKind::StaticEval,
                  "ct.static_iter takes at most {0} items", maxStaticItems);
  return b.makeTuple(items);
}

FailureOr<Value> Evaluator::evaluateIterable(const Expr &expr,
                                             bool &isUnrolled) {
  auto place = b.at(expr.span);
  return expr.kind == Expr::Call ? evaluateCall(expr, &isUnrolled)
                                 : evaluate(expr);
}

LogicalResult Evaluator::unroll(const Stmt &stmt, ArrayRef<Value> items) {
  llvm::SaveAndRestore unrolling(frame->isUnrolling, true);
  if (!isStatic && !b.rules->traits.hasStaticLists &&
      (stmt.endsEarly || stmt.hasContinue))
    return b.fail(ErrorKind::Syntax,
                  "a loop over ct.static_iter cannot have 'break', 'continue' "
                  "or 'return'");
  while (stmt.kind == Stmt::While ? TRY(evaluateCondition(*stmt.value)).is(1)
                                  : !items.empty()) {
    if (stmt.kind != Stmt::While)
      TRY(assign(*stmt.targets.front(), items.consume_front()));
    TRY(execute(stmt.body));
    std::optional<Stmt::Kind> jump = std::exchange(frame->staticJump, {});
    if (jump)
      frame->isLive = Tile::getLoose(true);
    if (!frame->isLive.isConstant() && !items.empty())
      return proceed(stmt.stores, [&] { return unroll(stmt, items); });
    if (jump == Stmt::Break || !frame->isLive.is(1))
      break;
  }
  return llvm::success();
}

} // namespace tilec::frontend
