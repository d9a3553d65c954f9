// Nested functions, lambdas and comprehensions.
//
// As in Python, a closure reads a variable when it is called. So it holds a
// Cell while the call that made it runs, and the last value from then on. It
// is a Compound like any other, whose tiles can pass through control flow.

#include "Evaluator/Evaluator.h"

#include "Builtins/Builtins.h"

using llvm::StringRef;

namespace tilec::frontend {

const Value *Evaluator::findCaptured(StringRef name) const {
  const Compound *closure = frame->closure.as(Compound::Closure);
  return closure ? findItem(*closure->items[2].as<Compound>(), String{name})
                 : nullptr;
}

FailureOr<Value> Evaluator::makeClosure(const Stmt &definition) {
  Values defaults, captured;
  for (const Parameter &parameter : definition.parameters)
    if (parameter.defaultValue)
      defaults.append(
          {String{parameter.name}, TRY(evaluate(*parameter.defaultValue))});

  const Scope &scope = *frame->definition.scope;
  TRY(b.spend(definition.scope->freeNames.size()));
  for (StringRef name : definition.scope->freeNames) {
    if (auto own = scope.variables.find(name); own != scope.variables.end())
      captured.append({String{name}, Cell{frame, own->second}});
    else if (const Value *outer = findCaptured(name))
      captured.append(
          {String{name}, isSame(*outer, Cell{}) ? frame->closure : *outer});
  }
  return b.makeCompound(Compound::Closure,
                        {Code{&frame->function, &definition},
                         TRY(b.makeCompound(Compound::Dict, defaults)),
                         TRY(b.makeCompound(Compound::Dict, captured))});
}

namespace {
/// Replaces each Cell of one frame by what it holds.
struct Detacher {
  FailureOr<Value> visit(const Value &value);

  Builder &b;
  Frame &ending;
  /// The closures that are being visited, outermost first.
  llvm::SmallVector<const Value *> open;
};
} // namespace

FailureOr<Value> Detacher::visit(const Value &value) {
  TRY(b.spend());
  if (const auto *cell = value.as<Cell>(); cell && cell->frame == &ending) {
    const Value &held = ending.variables[cell->variable];
    auto isHeld = [&](const Value *closure) { return isSame(*closure, held); };
    if (isHeld(open.back()))
      return Value(Cell{});
    if (llvm::any_of(open, isHeld))
      return Value(Undefined{"is one of two functions that call each other, "
                             "which cannot outlive the one that defines them",
                             ErrorKind::Unsupported});
    return visit(held);
  }
  const auto *compound = value.as<Compound>();
  if (!compound)
    return value;
  bool isClosure = compound->kind == Compound::Closure;
  if (isClosure)
    open.push_back(&value);
  Values items;
  for (const Value &item : compound->items)
    items.push_back(TRY(visit(item)));
  if (isClosure)
    open.pop_back();
  return b.makeCompound(compound->kind, items);
}

FailureOr<Value> Evaluator::detach(const Value &value, Frame &ending) {
  return value.is<Compound>() ? Detacher{b, ending}.visit(value) : value;
}

FailureOr<Value> Evaluator::evaluateComprehension(const Expr &expr) {
  bool isUnrolled = true;
  Value iterable = TRY(evaluateIterable(expr[0], isUnrolled));
  Value closure = TRY(makeClosure(*expr.definition));
  std::unique_ptr<Frame> inner = TRY(prepareCall(closure, Argument{iterable}));
  TRY(run(*inner));
  return detach(TRY(b.makeTuple(inner->collected)), *inner);
}

LogicalResult Evaluator::collect(const Stmt &stmt) {
  if (b.regionDepth != frame->regionDepth)
    return b.fail(ErrorKind::Type,
                  "the conditions of a comprehension must be constants");
  Value item = TRY(evaluate(*stmt.value));
  frame->collected.push_back(item);
  return llvm::success();
}

} // namespace tilec::frontend
