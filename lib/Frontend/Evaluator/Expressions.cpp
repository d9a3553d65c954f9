#include "Evaluator/Evaluator.h"

#include "Builtins/Objects.h"
#include "Builtins/Text.h"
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
    return b.rules->traits.hasElementwiseLogic
               ? evaluateElementwiseLogical(expr)
               : evaluateLogical(expr);
  case Expr::Compare:
    return evaluateLinks(TRY(evaluate(expr[0])), expr.operands.drop_front());
  case Expr::Conditional:
    return evaluateConditional(expr);
  case Expr::Attribute:
    return getAttribute(b, TRY(evaluate(expr[0])), expr.text);
  case Expr::Call:
    return evaluateCall(expr);
  case Expr::List:
    return evaluateCompound(b.rules->traits.hasStaticLists ? Compound::Tuple
                                                           : Compound::List,
                            expr);
  case Expr::Dict:
    return evaluateCompound(Compound::Dict, expr);
  case Expr::FString:
  case Expr::Field:
    return evaluateText(expr);
  case Expr::Lambda:
    return makeClosure(*expr.definition);
  case Expr::Comprehension:
    return evaluateComprehension(expr);
  case Expr::Yield:
    return evaluateYield(expr);
  case Expr::Starred:
  case Expr::Keyword:
    return b.fail(ErrorKind::Syntax, "'*' cannot be used here");
  case Expr::Unsupported:
    return b.fail(ErrorKind::Syntax, "a kernel cannot have {0}", expr.text);
  }
  llvm_unreachable("every kind of expression is handled");
}

FailureOr<Value> Evaluator::readVariable(StringRef name) {
  const Scope &scope = *frame->definition.scope;
  auto own = scope.variables.find(name);
  const Value *value = own != scope.variables.end()
                           ? &frame->variables[own->second]
                           : findCaptured(name);
  if (!value)
    return Value(Unreached());
  if (const auto *cell = value->as<Cell>()) {
    // Only the end of a context manager runs where its caller may have jumped.
    if (cell->frame && !cell->frame->isLive.isConstant())
      return b.fail(ErrorKind::Unsupported,
                    "'{0}' cannot be read after a jump out of its 'with'",
                    name);
    value =
        cell->frame ? &cell->frame->variables[cell->variable] : &frame->closure;
  }
  if (const auto *undefined = value->as<Undefined>())
    return b.fail(undefined->kind, "'{0}' {1}", name, undefined->reason);
  // Whatever walks the value next does so at no further charge.
  if (const auto *compound = value->as<Compound>())
    TRY(b.spend(compound->weight));
  return *value;
}

FailureOr<Value> Evaluator::evaluateName(StringRef name) {
  if (Value variable = TRY(readVariable(name)); !variable.is<Unreached>()) {
    if (!isStatic || !b.canEmit())
      return variable;
    // Python sees a constant of any dtype as a plain number.
    return b.mapLeaves(variable, [](const Value &leaf) {
      return isConstant(leaf) ? Tile::getLoose(leaf.as<Tile>()->number) : leaf;
    });
  }

  Function &function = frame->function;
  Value &global = function.globals[name];
  if (global.is<Undefined>())
    global = TRY(importValue(b, function.lookup(name)));
  if (global.is<Undefined>())
    global = findPythonName(b, name).value_or(Undefined());
  if (global.is<Undefined>())
    return b.fail(ErrorKind::Syntax, "'{0}' is not defined", name);
  if (const auto *compound = global.as<Compound>())
    TRY(b.spend(compound->weight));
  return global;
}

FailureOr<ArrayRef<Value>> Evaluator::evaluateStarred(const Expr &expr) {
  Value value = TRY(evaluate(expr[0]));
  auto place = b.at(expr.span);
  return getIterated(b, value);
}

static FailureOr<Value> makeDict(Builder &b, ArrayRef<Value> items) {
  for (size_t key = 0; key < items.size(); key += 2) {
    TRY(b.spend(key / 16));
    if (!isConstant(items[key]) ||
        findItem({.items = items.take_front(key)}, items[key]))
      return b.fail(ErrorKind::Type,
                    "the keys of a dict must be distinct constants");
  }
  return b.makeCompound(Compound::Dict, items);
}

FailureOr<Value> Evaluator::evaluateCompound(Compound::Kind kind,
                                             const Expr &expr) {
  if (kind == Compound::List && !isStatic)
    return b.fail(ErrorKind::Syntax,
                  "a kernel cannot have a list; use a tuple");
  Values items;
  for (const Expr *item : expr.operands) {
    if (item->kind == Expr::Starred &&
        (kind == Compound::Tuple || kind == Compound::List))
      llvm::append_range(items, TRY(evaluateStarred(*item)));
    else
      items.push_back(TRY(evaluate(*item)));
  }
  if (kind == Compound::Dict)
    return makeDict(b, items);
  return b.makeCompound(kind, items);
}

FailureOr<Value> Evaluator::evaluateText(const Expr &expr) {
  if (expr.kind == Expr::Field) {
    Value value = TRY(evaluate(expr[0]));
    if (value.as(Compound::Instance) &&
        !TRY(findAttribute(b, value, "__format__")).is<Undefined>())
      return b.fail(ErrorKind::Type,
                    "an f-string cannot show {0}, which has a __format__",
                    value);
    return formatValue(b, value, expr.text);
  }
  Values pieces;
  for (const Expr *piece : expr.operands)
    pieces.push_back(TRY(evaluate(*piece)));
  return joinTexts(b, pieces);
}

FailureOr<Value> Evaluator::evaluateUnary(const Expr &expr) {
  Value operand = expr.op == Operator::Not && expr[0].kind == Expr::Logical &&
                          !b.rules->traits.hasElementwiseLogic
                      ? TRY(evaluateCondition(expr[0]))
                      : TRY(evaluate(expr[0]));
  if (const auto *tile = operand.as<Tile>())
    return b.rules->applyUnary(b, expr.op, *tile);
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
  if (expr.kind != Expr::Logical || b.rules->traits.hasElementwiseLogic)
    return decide(TRY(evaluate(expr)));
  // Only the truth of each operand counts, so their types need not agree.
  TRY(b.spend());
  auto decided = [&] { return Value(Tile::getLoose(expr.op == Operator::Or)); };
  auto rest = [&] { return evaluateCondition(expr[1]); };
  Tile first = TRY(evaluateCondition(expr[0]));
  return *TRY(expr.op == Operator::Or ? choose(first, decided, rest)
                                      : choose(first, rest, decided))
              .as<Tile>();
}

FailureOr<Tile> Evaluator::decide(const Value &condition) {
  Tile truth = TRY(getTruth(b, condition));
  if (isStatic && !truth.isConstant())
    return b.fail(ErrorKind::StaticEval,
                  "this condition is known only at run time");
  return truth;
}

/// Gives one of the operands, as in Python. If which one is known only at run
/// time, they are scalars, and are promoted to one dtype.
FailureOr<Value> Evaluator::evaluateLogical(const Expr &expr) {
  Value first = TRY(evaluate(expr[0]));
  Tile truth;
  {
    auto place = b.at(expr[0].span);
    truth = TRY(decide(first));
  }
  bool isOr = expr.op == Operator::Or;
  if (truth.isConstant())
    return truth.is(isOr) ? first : evaluate(expr[1]);

  Tile scalar = *first.as<Tile>();
  DType dtype = scalar.dtype;
  // A Python float would lose its 64 bits to a needless conversion.
  auto convert = [&](const Tile &operand) -> FailureOr<Value> {
    return operand.dtype == dtype ? operand : b.convert(operand, dtype);
  };
  auto rest = [&]() -> FailureOr<Value> {
    Value second = TRY(evaluate(expr[1]));
    const auto *other = second.as<Tile>();
    if (!other || other->getRank() != 0)
      return b.fail(ErrorKind::Type,
                    "after a scalar that is known only at run time, '{0}' "
                    "needs another, not {1}",
                    expr.op, second);
    dtype = TRY(b.promote(scalar, *other));
    return convert(*other);
  };
  auto decided = [&] {
    return convert(scalar.dtype == DType::Bool ? Tile::getLoose(isOr) : scalar);
  };
  return choose(isOr ? TRY(buildUnary(b, Operator::Not, truth)) : truth, rest,
                decided);
}

FailureOr<Value> Evaluator::evaluateElementwiseLogical(const Expr &expr) {
  auto isStaticValue = [](const Value &value) {
    return isConstant(value) &&
           (!value.is<Tile>() || value.as<Tile>()->isLoose);
  };
  bool isOr = expr.op == Operator::Or;
  Value first = TRY(evaluate(expr[0]));
  if (isStaticValue(first))
    return TRY(getTruth(b, first)).is(isOr) ? first : evaluate(expr[1]);
  Value second = TRY(evaluate(expr[1]));
  if (isStaticValue(second))
    return TRY(getTruth(b, second)).is(isOr) ? second : first;
  return applyOperator(b, expr.op, first, second);
}

FailureOr<Value> Evaluator::evaluateConditional(const Expr &expr) {
  Tile condition = TRY(evaluateCondition(expr[0]));
  auto evaluateSide = [&](const Expr &side) -> FailureOr<Value> {
    Value value = TRY(evaluate(side));
    return condition.isLoose ? value : b.rules->settle(b, value);
  };
  return choose(
      condition, [&] { return evaluateSide(expr[1]); },
      [&] { return evaluateSide(expr[2]); });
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
      TRY(decide(holds)),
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
