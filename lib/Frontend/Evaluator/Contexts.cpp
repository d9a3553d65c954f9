// `with` on a function that is decorated with `contextlib.contextmanager`.
//
// The function is inlined, and the statement's body takes the place of its
// `yield`. A jump out of the body only marks the frame that holds the `with`,
// so what follows the `yield` is built once and runs on every path.

#include "Evaluator/Evaluator.h"

namespace tilec::frontend {

struct Suspension {
  const Stmt &with;
  Frame &caller;
  bool hasYielded = false;
};

LogicalResult Evaluator::executeWith(const Stmt &stmt) {
  Value value = TRY(evaluate(*stmt.value));
  auto place = b.at(stmt.value->span);
  const Compound *manager = value.as(Compound::Manager);
  if (!manager)
    return b.fail(ErrorKind::Type,
                  "'with' needs a call of a function that is decorated with "
                  "contextlib.contextmanager, not {0}",
                  value);
  // The call that made the manager has loaded its function.
  Function &function = **load(*(*manager->items[0].as<Object>())->asFunction());
  Suspension suspension{stmt, *frame};
  auto generator =
      std::make_unique<Frame>(Frame{function, *function.tree->definition,
                                    Values(manager->items.drop_front())});
  generator->suspension = &suspension;
  TRY(run(*generator));
  if (!suspension.hasYielded)
    return b.fail(ErrorKind::Type, "{0}() never reaches a 'yield'",
                  generator->definition.text);

  for (unsigned variable : TRY(getAssigned(stmt.stores)))
    frame->variables[variable] =
        TRY(detach(frame->variables[variable], *generator));
  for (Value &exit : frame->exits)
    exit = TRY(detach(exit, *generator));
  return llvm::success();
}

FailureOr<Value> Evaluator::evaluateYield(const Expr &expr) {
  Suspension *suspension = frame->suspension;
  if (!suspension)
    return b.fail(ErrorKind::Syntax,
                  "'yield' is only for a function that is decorated with "
                  "contextlib.contextmanager");
  if (frame->nesting > 0 || b.regionDepth != frame->regionDepth ||
      std::exchange(suspension->hasYielded, true))
    return b.fail(ErrorKind::Type, "a context manager must have one 'yield', "
                                   "outside any loop or branch");
  Value yielded = TRY(evaluate(expr[0]));

  const Stmt &with = suspension->with;
  llvm::SaveAndRestore current(frame, &suspension->caller);
  llvm::SaveAndRestore place(b.place, {frame->function.source, with.span});
  for (const Expr *target : with.targets)
    TRY(assign(*target, yielded));
  TRY(execute(with.body));
  return Value(None());
}

} // namespace tilec::frontend
