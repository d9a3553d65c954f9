#include "Evaluator/Evaluator.h"

#include "Builtins/Builtins.h"
#include "Evaluator/Branch.h"
#include "Values/Arithmetic.h"

using llvm::ArrayRef;
using llvm::StringRef;

namespace tilec::frontend {

FailureOr<Value> Evaluator::evaluate(const Expr &expr) {
  auto place = b.at(expr.span);
  TRY(b.spend());
  return dispatch(expr);
}

FailureOr<Value> Evaluator::dispatch(const Expr &expr) {
  switch (expr.kind) {
  case Expr::Name:
    return evaluateName(expr.text);
  case Expr::Literal:
    return b.makeLoose(expr.number);
  case Expr::String:
    return Value(String{expr.text});
  case Expr::None:
    return Value(None());
  case Expr::Ellipsis:
    return Value(Ellipsis());
  case Expr::Tuple:
    return evaluateCompound(Compound::Tuple, expr);
  case Expr::Slice:
    return evaluateCompound(Compound::Slice, expr);
  case Expr::Unary:
    return evaluateUnary(expr);
  case Expr::Binary:
  case Expr::Subscript:
    return evaluateBinary(expr);
  case Expr::Logical:
    return evaluateLogical(expr);
  case Expr::Compare:
    return evaluateLinks(TRY(evaluate(expr[0])), expr.operands.drop_front());
  case Expr::Conditional:
    return evaluateConditional(expr);
  case Expr::Attribute:
    return evaluateAttribute(expr);
  case Expr::Call:
    return evaluateCall(expr);
  case Expr::List:
    return b.fail(ErrorKind::Syntax,
                  "a list is not supported yet; use a tuple");
  case Expr::Starred:
  case Expr::Keyword:
    return b.fail(ErrorKind::Syntax, "'*' cannot be used here");
  case Expr::Unsupported:
    return b.fail(ErrorKind::Syntax, "{0} is not supported yet", expr.text);
  }
  llvm_unreachable("every kind of expression is handled");
}

FailureOr<Value> Evaluator::evaluateName(StringRef name) {
  Function &function = frame->function;
  if (function.tree) {
    auto local = function.tree->variables.find(name);
    if (local != function.tree->variables.end()) {
      const Value &value = frame->variables[local->second];
      if (const auto *undefined = value.as<Undefined>())
        return b.fail(undefined->kind, "'{0}' {1}", name, undefined->reason);
      // Whatever walks the value next does so at no further charge.
      if (const auto *compound = value.as<Compound>())
        TRY(b.spend(compound->weight));
      return value;
    }
  }

  Value &global = function.globals[name];
  if (global.is<Undefined>())
    global = TRY(import(function.lookup(name)));
  if (global.is<Undefined>())
    global = findPythonName(b, name).value_or(Undefined());
  if (global.is<Undefined>())
    return b.fail(ErrorKind::Syntax, "'{0}' is not defined", name);
  if (const auto *compound = global.as<Compound>())
    TRY(b.spend(compound->weight));
  return global;
}

FailureOr<Value> Evaluator::evaluateAttribute(const Expr &expr) {
  Value owner = TRY(evaluate(expr[0]));
  const auto *object = owner.as<Object>();
  if (!object)
    return getAttribute(b, owner, expr.text);
  Value attribute = TRY(import((*object)->getAttribute(expr.text)));
  if (attribute.is<Undefined>())
    return b.fail(ErrorKind::Type, "{0} has no attribute '{1}'", owner,
                  expr.text);
  return attribute;
}

FailureOr<ArrayRef<Value>> Evaluator::evaluateStarred(const Expr &expr) {
  Value value = TRY(evaluate(expr[0]));
  if (const Compound *tuple = value.as(Compound::Tuple))
    return tuple->items;
  auto place = b.at(expr.span);
  return b.fail(ErrorKind::Type, "'*' needs a tuple, not {0}", value);
}

FailureOr<Value> Evaluator::evaluateCompound(Compound::Kind kind,
                                             const Expr &expr) {
  Values items;
  for (const Expr *item : expr.operands) {
    if (item->kind == Expr::Starred && kind == Compound::Tuple)
      llvm::append_range(items, TRY(evaluateStarred(*item)));
    else
      items.push_back(TRY(evaluate(*item)));
  }
  return b.makeCompound(kind, items);
}

FailureOr<Value> Evaluator::evaluateUnary(const Expr &expr) {
  Value operand = TRY(evaluate(expr[0]));
  if (const auto *tile = operand.as<Tile>())
    return buildUnary(b, expr.op, *tile);
  if (expr.op == Operator::Not)
    return buildUnary(b, expr.op, TRY(getTruth(b, operand)));
  return b.fail(ErrorKind::Type, "'{0}' cannot take {1}", expr.op, operand);
}

FailureOr<Value> Evaluator::evaluateBinary(const Expr &expr) {
  Value left = TRY(evaluate(expr[0]));
  Value right = TRY(evaluate(expr[1]));
  if (expr.kind == Expr::Subscript)
    return applySubscript(b, left, right);
  return applyOperator(b, expr.op, left, right);
}

FailureOr<Tile> Evaluator::evaluateCondition(const Expr &expr) {
  auto place = b.at(expr.span);
  return getTruth(b, TRY(evaluate(expr)));
}

FailureOr<Value> Evaluator::evaluateLogical(const Expr &expr) {
  auto decided = [&] { return Value(Tile::getLoose(expr.op == Operator::Or)); };
  auto rest = [&] { return evaluateCondition(expr[1]); };
  Tile first = TRY(evaluateCondition(expr[0]));
  return expr.op == Operator::Or ? choose(first, decided, rest)
                                 : choose(first, rest, decided);
}

FailureOr<Value> Evaluator::evaluateConditional(const Expr &expr) {
  return choose(
      TRY(evaluateCondition(expr[0])), [&] { return evaluate(expr[1]); },
      [&] { return evaluate(expr[2]); });
}

/// `left < a < b` is `left < a and a < b`, with `a` evaluated once.
FailureOr<Value> Evaluator::evaluateLinks(const Value &left,
                                          ArrayRef<const Expr *> links) {
  const Expr &link = *links.front();
  Value right = TRY(evaluate(link[0]));
  Value holds = TRY(applyOperator(b, link.op, left, right));
  if (links.size() == 1)
    return holds;
  return choose(
      TRY(getTruth(b, holds)),
      [&] { return evaluateLinks(right, links.drop_front()); },
      [] { return Value(Tile::getLoose(false)); });
}

FailureOr<Value> Evaluator::choose(const Tile &condition, Producer ifTrue,
                                   Producer ifFalse) {
  if (condition.isConstant())
    return condition.is(0) ? ifFalse() : ifTrue();
  auto branch = std::make_unique<Branch>(b, condition);
  Value sides[2];
  for (Branch::Side side : {Branch::Then, Branch::Else})
    TRY(branch->build(side, [&]() -> LogicalResult {
      sides[side] = TRY(side == Branch::Then ? ifTrue() : ifFalse());
      return llvm::success();
    }));
  Value result = branch->join(sides[Branch::Then], sides[Branch::Else]);
  if (const auto *conflict = result.as<Undefined>())
    return b.fail(conflict->kind, "this expression {0}", conflict->reason);
  branch->finish(result);
  return result;
}

} // namespace tilec::frontend
