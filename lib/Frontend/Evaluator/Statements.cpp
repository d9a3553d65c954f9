#include "Evaluator/Evaluator.h"

#include "Builtins/Objects.h"
#include "Evaluator/Branch.h"

using llvm::ArrayRef;

namespace tilec::frontend {

LogicalResult Evaluator::execute(Block block, Action end) {
  for (; !block.empty() && frame->isLive.is(1); block = block.drop_front())
    TRY(execute(*block.front()));
  if (frame->isLive.is(0) || (block.empty() && !end))
    return llvm::success();
  if (frame->isLive.is(1))
    return end();

  StoreRange stores;
  if (!block.empty())
    stores = {block.front()->stores.begin, block.back()->stores.end};
  return proceed(stores, [&] { return execute(block, end); });
}

LogicalResult Evaluator::proceed(StoreRange stores, Action rest) {
  auto resume = [&] {
    frame->isLive = Tile::getLoose(true);
    frame->exits.clear();
    return rest();
  };
  auto skip = [&] {
    frame->isLive = Tile::getLoose(false);
    return llvm::success();
  };
  return branch(Tile(frame->isLive), stores, resume, skip);
}

LogicalResult Evaluator::execute(const Stmt &stmt) {
  auto place = b.at(stmt.span);
  TRY(b.spend());
  switch (stmt.kind) {
  case Stmt::Pass:
    return llvm::success();
  case Stmt::Expression:
  case Stmt::Assign:
  case Stmt::Update:
    return executeAssignment(stmt);
  case Stmt::If:
    return executeIf(stmt);
  case Stmt::For:
  case Stmt::While:
  case Stmt::Clause:
    return executeLoop(stmt);
  case Stmt::Break:
  case Stmt::Continue:
  case Stmt::Return:
    return executeJump(stmt);
  case Stmt::Assert:
    return executeAssertion(stmt);
  case Stmt::Def:
    return executeDefinition(stmt);
  case Stmt::With:
    return executeWith(stmt);
  case Stmt::Collect:
    return collect(stmt);
  case Stmt::Raise:
    return executeRaise(stmt);
  case Stmt::Import:
  case Stmt::Class:
    return b.fail(ErrorKind::Syntax, "a kernel cannot have an import or a "
                                     "class; move it to the top of the file");
  case Stmt::Try:
  case Stmt::Unsupported:
    return b.fail(ErrorKind::Syntax, "a kernel cannot have {0}", stmt.text);
  }
  llvm_unreachable("every kind of statement is handled");
}

LogicalResult Evaluator::executeJump(const Stmt &stmt) {
  if (stmt.kind == Stmt::Return && frame->suspension)
    return b.fail(ErrorKind::Syntax, "a context manager cannot have 'return'");
  if (stmt.kind == Stmt::Return)
    return leaveFunction(TRY(settle(TRY(evaluate(*stmt.value)))));
  if (!isStatic && frame->isUnrolling)
    return b.fail(ErrorKind::Syntax,
                  "a loop over {0} cannot have 'break' or 'continue'",
                  b.rules->traits.unroller);
  if (!isStatic)
    return leaveIteration(stmt.kind == Stmt::Break ? Jump::Break
                                                   : Jump::Continue);
  frame->staticJump = stmt.kind;
  frame->isLive = Tile::getLoose(false);
  return llvm::success();
}

LogicalResult Evaluator::executeDefinition(const Stmt &stmt) {
  Value function = TRY(makeClosure(stmt));
  for (const Expr *decorator : llvm::reverse(stmt.decorators)) {
    auto place = b.at(decorator->span);
    function = TRY(b.invoke(TRY(evaluate(*decorator)), function));
  }
  frame->variables[frame->definition.scope->variables.at(stmt.text)] = function;
  return llvm::success();
}

LogicalResult Evaluator::executeAssertion(const Stmt &stmt) {
  llvm::StringRef builtin = b.rules->traits.assertion;
  if (builtin.empty())
    return b.fail(ErrorKind::Syntax, "a kernel cannot have 'assert'");
  Values arguments = {TRY(evaluate(*stmt.value))};
  if (!stmt.targets.empty() && b.hints.isDebug)
    arguments.push_back(TRY(evaluate(*stmt.targets.front())));
  return b.invoke(Named{builtin}, arguments);
}

LogicalResult Evaluator::executeAssignment(const Stmt &stmt) {
  Value value = TRY(evaluate(*stmt.value));
  llvm::StringRef constant = b.rules->traits.constantVariable;
  if (!stmt.annotation || constant.empty() ||
      !isSame(TRY(evaluate(*stmt.annotation)), Named{constant}))
    value = TRY(settle(value));
  for (const Expr *target : stmt.targets)
    TRY(assign(*target, value));
  return llvm::success();
}

LogicalResult Evaluator::assign(const Expr &target, const Value &value) {
  auto place = b.at(target.span);
  TRY(b.spend());
  if (target.kind == Expr::Name) {
    frame->variables[frame->definition.scope->variables.at(target.text)] =
        value;
    return llvm::success();
  }
  if (target.kind == Expr::Tuple || target.kind == Expr::List)
    return unpack(target, openTuple(value));
  if (target.kind != Expr::Subscript)
    return b.fail(ErrorKind::Syntax, "a kernel cannot assign to this");
  Value owner = TRY(evaluate(target[0]));
  if (TRY(callSpecialMethod(b, owner, "__setitem__",
                            {TRY(evaluate(target[1])), value}))
          .is<Undefined>())
    return b.fail(ErrorKind::Type,
                  "tiles and tuples cannot be changed; write to an array with "
                  "{0}.store",
                  b.rules->traits.alias);
  return llvm::success();
}

LogicalResult Evaluator::unpack(const Expr &target, const Value &value) {
  const Compound *tuple = value.asSequence();
  if (!tuple)
    return b.fail(ErrorKind::Type, "only a tuple can be unpacked, not {0}",
                  value);
  size_t stars = llvm::count_if(target.operands, [](const Expr *item) {
    return item->kind == Expr::Starred;
  });
  if (stars > 1)
    return b.fail(ErrorKind::Syntax, "only one target may have a '*'");
  ArrayRef<Value> rest = tuple->items;
  size_t needed = target.operands.size() - stars;
  if (stars ? rest.size() < needed : rest.size() != needed)
    return b.fail(ErrorKind::Value,
                  "a tuple of {0} cannot be unpacked into {1} variables",
                  rest.size(), needed);

  size_t spare = rest.size() - needed;
  for (const Expr *item : target.operands) {
    bool isStarred = item->kind == Expr::Starred;
    if (isStarred)
      TRY(assign((*item)[0], TRY(b.makeTuple(rest.take_front(spare)))));
    else
      TRY(assign(*item, rest.front()));
    rest = rest.drop_front(isStarred ? spare : 1);
  }
  return llvm::success();
}

LogicalResult Evaluator::executeIf(const Stmt &stmt) {
  llvm::SaveAndRestore nesting(frame->nesting, frame->nesting + 1);
  Tile condition = TRY(evaluateCondition(*stmt.value));
  if (condition.isConstant())
    return execute(condition.is(0) ? stmt.orElse : stmt.body);
  return branch(
      condition, stmt.stores, [&] { return execute(stmt.body); },
      [&] { return execute(stmt.orElse); });
}

/// In the order of their first assignments, which renaming does not change.
FailureOr<Evaluator::VariableList> Evaluator::getAssigned(StoreRange stores) {
  TRY(b.spend(stores.end - stores.begin));
  VariableList assigned(ArrayRef(frame->definition.scope->stores)
                            .slice(stores.begin, stores.end - stores.begin));
  llvm::sort(assigned);
  assigned.erase(llvm::unique(assigned), assigned.end());
  return assigned;
}

LogicalResult Evaluator::branch(const Tile &condition, StoreRange stores,
                                Action ifTrue, Action ifFalse) {
  if (condition.isConstant())
    return condition.is(0) ? ifFalse() : ifTrue();

  // All that a side can change: these variables, the flag, then the exits.
  VariableList assigned = TRY(getAssigned(stores));
  auto capture = [&] {
    Values state;
    for (unsigned variable : assigned)
      state.push_back(frame->isLive.is(0) ? Unreached()
                                          : frame->variables[variable]);
    state.push_back(frame->isLive);
    llvm::append_range(state, frame->exits);
    return state;
  };
  auto restore = [&](ArrayRef<Value> state) {
    for (auto [variable, value] : llvm::zip(assigned, state))
      frame->variables[variable] = value;
    frame->isLive = *state[assigned.size()].as<Tile>();
    frame->exits = Values(state.drop_front(assigned.size() + 1));
  };

  auto op = std::make_unique<Branch>(b, condition);
  Values before = capture();
  TRY(op->build(Branch::Then, ifTrue));
  Values first = capture();
  restore(before);
  TRY(op->build(Branch::Else, ifFalse));
  Values second = capture();

  size_t size = std::max(first.size(), second.size());
  first.resize(size, Unreached());
  second.resize(size, Unreached());
  for (auto [value, other] : llvm::zip(first, second)) {
    value = op->join(value, other);
    TRY(b.spend());
  }
  op->finish(first);
  restore(first);
  return llvm::success();
}

LogicalResult Evaluator::leaveFunction(const Value &result) {
  if (frame->isKernel && !result.is<None>())
    return b.fail(ErrorKind::Type,
                  "a kernel cannot return {0}; store it to an array", result);
  Value detached = TRY(detach(result, *frame));
  if (frame->loop)
    return leaveIteration(Jump::Return, detached);
  frame->exits = {detached};
  frame->isLive = Tile::getLoose(false);
  return llvm::success();
}

} // namespace tilec::frontend
