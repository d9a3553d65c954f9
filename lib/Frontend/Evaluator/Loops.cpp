// A `for` that always runs to its end is an scf.for. Any other loop is an
// scf.while, which carries flags that say whether an iteration left it.

#include "Evaluator/Evaluator.h"
#include "Evaluator/Range.h"

#include "Builtins/Builtins.h"
#include "Evaluator/Branch.h"
#include "Values/Arithmetic.h"
#include "Values/Arrays.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using llvm::ArrayRef;
namespace scf = mlir::scf;

namespace tilec::frontend {

using IRValues = llvm::SmallVector<mlir::Value>;

struct Loop {
  /// The layout of a state, and of the exits of an iteration.
  enum Slot : uint8_t {
    Proceeds,      ///< A bool: neither `break` nor `return` has run.
    Returned,      ///< A bool: `return` has run.
    ReturnValue,   ///< What it returned.
    FirstVariable, ///< One for each of `assigned`.
  };

  const Stmt &stmt;
  llvm::SmallVector<unsigned> assigned;
  /// The state before the first iteration. Its values go round the loop, except
  /// those that are Unreached, which are known only once the loop has ended.
  Values initial;
  /// The state after the last.
  Values final;
  /// Whether only a jump ends the loop, so that its variables outlive it.
  bool isEndless = false;
  bool hasBreak = false;
  /// For each of `assigned`, the constant that it is at every `break` so far,
  /// or else Undefined.
  Values atBreak;
};

/// The IR of each leaf in `values`.
static IRValues flatten(Builder &b, ArrayRef<Value> values) {
  IRValues flat;
  for (const Value &value : values)
    b.mapLeaves(value, [&](const Value &leaf) {
      flat.push_back(getIR(leaf) ? getIR(leaf)
                                 : b.materialize(*leaf.as<Tile>()));
      return leaf;
    });
  return flat;
}

/// The inverse: `like`, with its leaves taken from the front of `flat`.
static Values unflatten(Builder &b, ArrayRef<Value> like,
                        mlir::ValueRange flat) {
  auto next = flat.begin();
  Values values;
  for (const Value &value : like)
    values.push_back(b.mapLeaves(
        value, [&](const Value &leaf) { return withIR(leaf, *next++); }));
  return values;
}

/// What a variable that a loop assigns is as the loop starts.
static Value enterLoop(Builder &b, const Value &value) {
  if (value.is<Undefined>())
    return Unreached();
  return b.mapLeaves(value, [&](const Value &leaf) -> Value {
    const auto *array = leaf.as<Array>();
    if (!array)
      return leaf;
    return Array{array->dtype,
                 weakenArray(b, *array, getLoopArrayType(b, *array))};
  });
}

/// `now`, in the types that the variable `name` had `before` the loop.
static FailureOr<Value> carry(Builder &b, llvm::StringRef name,
                              const Value &before, const Value &now) {
  if (const auto *undefined = now.as<Undefined>())
    return b.fail(undefined->kind, "'{0}' {1}", name, undefined->reason);
  if (bool fits = haveSameType(before, now)) {
    Value carried =
        zipLeaves(b, now, before, [&](const Value &leaf, const Value &first) {
          const auto *array = leaf.as<Array>();
          if (!array)
            return leaf;
          tile::ArrayType type = getArrayType(*first.as<Array>());
          fits &= joinArrayTypes(type, getArrayType(*array)) == type;
          return withIR(first, weakenArray(b, *array, type));
        });
    if (fits)
      return carried;
  }
  (void)b.fail(ErrorKind::Type,
               "'{0}' is {1} before the loop, but {2} after an iteration", name,
               before, now);
  return b.note("a variable keeps its dtype and shape round a loop; start it "
                "with ct.full, or use another name");
}

static void noteBreak(Loop &loop, ArrayRef<Value> variables) {
  loop.atBreak.resize(loop.assigned.size());
  for (auto [known, variable] : llvm::zip(loop.atBreak, loop.assigned)) {
    const Value &now = variables[variable];
    bool agrees = !loop.hasBreak || isSame(known, now);
    known = agrees && isConstant(now) ? now : Undefined();
  }
  loop.hasBreak = true;
}

LogicalResult Evaluator::leaveIteration(Jump jump, const Value &result) {
  Loop &loop = *frame->loop;
  TRY(b.spend(loop.assigned.size()));
  if (jump == Jump::Break)
    noteBreak(loop, frame->variables);
  frame->exits = {Tile::getLoose(jump == Jump::Continue),
                  Tile::getLoose(jump == Jump::Return), result};
  for (unsigned variable : loop.assigned) {
    const Value &before = loop.initial[frame->exits.size()];
    const Value &now = frame->variables[variable];
    bool isCarried = !before.is<Unreached>();
    bool isNeeded = isCarried ? jump != Jump::Return
                              : jump == Jump::Break && loop.isEndless;
    llvm::StringRef name = frame->definition.scope->names[variable];
    frame->exits.push_back(!isNeeded   ? Unreached()
                           : isCarried ? TRY(carry(b, name, before, now))
                                       : now);
  }
  frame->isLive = Tile::getLoose(false);
  return llvm::success();
}

/// Runs the body on the variables as they are, and returns its exits.
FailureOr<Values> Evaluator::executeIteration(Loop &loop, const Value &index) {
  llvm::SaveAndRestore innermost(frame->loop, &loop);
  if (loop.stmt.kind == Stmt::For)
    TRY(assign(*loop.stmt.targets.front(), index));
  TRY(execute(loop.stmt.body, [&] { return leaveIteration(Jump::Continue); }));
  frame->isLive = Tile::getLoose(true);
  return std::exchange(frame->exits, {});
}

void Evaluator::enterState(const Loop &loop, ArrayRef<Value> state) {
  for (auto [variable, value] :
       llvm::zip(loop.assigned, state.drop_front(Loop::FirstVariable)))
    frame->variables[variable] = value.is<Unreached>() ? Undefined() : value;
}

/// Splits the exits of an iteration that began with `state`. Returns the next
/// state, and leaves in `exits` only what does not go round the loop.
static Values takeNextState(ArrayRef<Value> state, Values &exits) {
  Values next(state);
  for (auto [value, exit] : llvm::zip(next, exits))
    if (!value.is<Unreached>() && !exit.is<Unreached>())
      value = std::exchange(exit, Unreached());
  return next;
}

LogicalResult Evaluator::buildFor(Loop &loop, const Range &range) {
  IRValues bounds = flatten(b, {range.lower, range.upper, range.step});
  auto op = b.create<scf::ForOp>(
      bounds[0], bounds[1], bounds[2], flatten(b, loop.initial),
      [](mlir::OpBuilder &, mlir::Location, mlir::Value, mlir::ValueRange) {});
  TRY(buildInside(b, *op.getBody(), [&]() -> LogicalResult {
    Values state = unflatten(b, loop.initial, op.getRegionIterArgs());
    enterState(loop, state);
    Tile index = TRY(range.getVariable(
        b, Tile::get(op.getInductionVar(), range.step.dtype)));
    Values exits = TRY(executeIteration(loop, index));
    b.create<scf::YieldOp>(flatten(b, takeNextState(state, exits)));
    return llvm::success();
  }));
  loop.final = unflatten(b, loop.initial, op.getResults());
  return llvm::success();
}

/// Whether to run an iteration that would begin with `state`.
FailureOr<Tile> Evaluator::testLoop(Loop &loop, ArrayRef<Value> state,
                                    const Range *range) {
  bool isNever = false;
  auto test = [&]() -> FailureOr<Value> {
    if (range)
      return buildBinary(b, Operator::Lt, *state.back().as<Tile>(),
                         range->upper);
    Tile holds = TRY(evaluateCondition(*loop.stmt.value));
    loop.isEndless = holds.is(1);
    isNever = holds.is(0);
    return Value(holds);
  };
  const auto *proceeds = state[Loop::Proceeds].as<Tile>();
  Value result = TRY(choose(proceeds ? *proceeds : Tile::getLoose(true), test,
                            [] { return Value(Tile::getLoose(false)); }));
  return isNever ? Tile::getLoose(false) : *result.as<Tile>();
}

LogicalResult Evaluator::buildWhile(Loop &loop, const Range *range) {
  // The counter of a `for` follows the variables. It has 64 bits, so that it
  // does not wrap round when it steps past a 32-bit bound.
  if (range)
    loop.initial.push_back(TRY(b.convert(range->lower, DType::Int64)));
  IRValues inits = flatten(b, loop.initial), yielded;
  mlir::Region regions[2];
  mlir::Block &before = regions[0].emplaceBlock();
  mlir::Block &after = regions[1].emplaceBlock();
  auto addArguments = [&](mlir::Type type) {
    before.addArgument(type, b.getLoc());
    after.addArgument(type, b.getLoc());
  };
  for (mlir::Value init : inits)
    addArguments(init.getType());

  Tile runs;
  TRY(buildInside(b, before, [&]() -> LogicalResult {
    Values state = unflatten(b, loop.initial, before.getArguments());
    enterState(loop, state);
    runs = TRY(testLoop(loop, state, range));
    return llvm::success();
  }));

  Values exits;
  TRY(buildInside(b, after, [&]() -> LogicalResult {
    Values state = unflatten(b, loop.initial, after.getArguments());
    enterState(loop, state);
    Value index;
    if (range) {
      Tile counter = *state.back().as<Tile>();
      index = TRY(range->getVariable(b, counter));
      state.back() = TRY(buildBinary(b, Operator::Add, counter, range->step));
    }
    if (!runs.is(0))
      exits = TRY(executeIteration(loop, index));
    yielded = flatten(b, takeNextState(state, exits));
    return llvm::success();
  }));

  // What only the last iteration defines goes round too, starting from a
  // filler.
  size_t firstLate = inits.size();
  for (const Value &exit : exits)
    b.mapLeaves(exit, [&](const Value &leaf) {
      if (mlir::Value ir = getIR(leaf)) {
        inits.push_back(makeFiller(b, leaf));
        yielded.push_back(ir);
        addArguments(ir.getType());
      }
      return leaf;
    });

  auto op = b.create<scf::WhileOp>(mlir::ValueRange(inits).getTypes(), inits);
  op.getBefore().takeBody(regions[0]);
  op.getAfter().takeBody(regions[1]);
  mlir::OpBuilder::InsertionGuard guard(b.ops);
  b.ops.setInsertionPointToEnd(&before);
  b.create<scf::ConditionOp>(b.materialize(runs), before.getArguments());
  b.ops.setInsertionPointToEnd(&after);
  b.create<scf::YieldOp>(yielded);

  loop.final = unflatten(b, loop.initial, op.getResults());
  for (auto [value, exit] : llvm::zip(loop.final, exits))
    if (value.is<Unreached>())
      value = b.mapLeaves(exit, [&](const Value &leaf) {
        return getIR(leaf) ? withIR(leaf, op.getResult(firstLate++)) : leaf;
      });
  return llvm::success();
}

LogicalResult Evaluator::executeLoop(const Stmt &stmt) {
  llvm::SaveAndRestore nesting(frame->nesting, frame->nesting + 1);
  bool isUnrolled = isStatic || stmt.kind == Stmt::Clause;
  if (stmt.kind == Stmt::While)
    return isUnrolled ? unroll(stmt, {}) : buildLoop(stmt, nullptr);

  Value iterable = TRY(evaluateIterable(*stmt.value, isUnrolled));
  ArrayRef<Value> items;
  Range range;
  {
    auto place = b.at(stmt.value->span);
    if (isUnrolled)
      items = TRY(getIterated(b, iterable));
    else
      range = TRY(Range::get(b, iterable, stmt.endsEarly));
  }
  return isUnrolled ? unroll(stmt, items) : buildLoop(stmt, &range);
}

LogicalResult Evaluator::buildLoop(const Stmt &stmt, const Range *range) {
  Loop loop{stmt, TRY(getAssigned(stmt.stores))};
  loop.initial.assign(Loop::FirstVariable, Unreached());
  if (stmt.endsEarly) {
    loop.initial[Loop::Proceeds] = Tile::getLoose(true);
    loop.initial[Loop::Returned] = Tile::getLoose(false);
  }
  for (unsigned variable : loop.assigned) {
    const Value &value = frame->variables[variable];
    TRY(b.spend(value.is<Compound>() ? value.as<Compound>()->weight : 1));
    loop.initial.push_back(enterLoop(b, value));
  }
  bool isCounted = stmt.kind == Stmt::For && !stmt.endsEarly;
  TRY(isCounted ? buildFor(loop, *range) : buildWhile(loop, range));

  for (Value &value : llvm::drop_begin(loop.final, Loop::FirstVariable))
    if (value.is<Unreached>())
      value = Undefined{"is first assigned in a loop, which may never run; "
                        "assign it before the loop too"};
  if (loop.isEndless)
    for (auto [value, known] : llvm::zip(
             llvm::drop_begin(loop.final, Loop::FirstVariable), loop.atBreak))
      if (!known.is<Undefined>())
        value = known;
  enterState(loop, loop.final);

  const Value &result = loop.final[Loop::ReturnValue];
  if (result.is<Unreached>())
    return llvm::success();
  if (loop.isEndless && !loop.hasBreak)
    return leaveFunction(result);
  return branch(
      *loop.final[Loop::Returned].as<Tile>(), {},
      [&] { return leaveFunction(result); }, [] { return llvm::success(); });
}

} // namespace tilec::frontend
