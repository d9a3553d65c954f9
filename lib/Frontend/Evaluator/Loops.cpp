// A `for` that always runs to its end is an scf.for. Any other loop is an
// scf.while, which carries flags that say whether an iteration left it.

#include "Evaluator/Evaluator.h"
#include "Evaluator/Range.h"

#include "Evaluator/Branch.h"
#include "Values/Arithmetic.h"
#include "Values/Arrays.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/SmallBitVector.h"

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
  /// For each slot and each of its leaves, whether it is taken to be the same
  /// in every iteration, and so does not go round.
  llvm::SmallVector<llvm::SmallBitVector> isFixed;
  /// The state after the last.
  Values final;
  /// Whether only a jump ends the loop, so that its variables outlive it.
  bool isEndless = false;
  bool hasBreak = false;
  /// For each of `assigned`, the constant that it is at every `break` so far,
  /// or else Undefined.
  Values atBreak;

  bool fixes(size_t slot, size_t leaf) const {
    return slot < isFixed.size() && leaf < isFixed[slot].size() &&
           isFixed[slot][leaf];
  }
};

/// `state` with each leaf that goes round the loop replaced.
static Values mapCarried(Builder &b, const Loop &loop, ArrayRef<Value> state,
                         llvm::function_ref<Value(const Value &)> replace) {
  Values mapped;
  for (auto [slot, value] : llvm::enumerate(state)) {
    size_t leaves = 0;
    mapped.push_back(b.mapLeaves(value, [&](const Value &leaf) {
      return loop.fixes(slot, leaves++) ? leaf : replace(leaf);
    }));
  }
  return mapped;
}

/// The IR that carries `state`.
static IRValues flatten(Builder &b, const Loop &loop, ArrayRef<Value> state) {
  IRValues flat;
  mapCarried(b, loop, state, [&](const Value &leaf) {
    flat.push_back(getIR(leaf) ? getIR(leaf) : b.materialize(*leaf.as<Tile>()));
    return leaf;
  });
  return flat;
}

/// The inverse, which reads from the front of `flat`.
static Values unflatten(Builder &b, const Loop &loop, mlir::ValueRange flat) {
  auto next = flat.begin();
  return mapCarried(b, loop, loop.initial,
                    [&](const Value &leaf) { return withIR(leaf, *next++); });
}

/// Names a leaf of a loop's state in every attempt at the kernel.
static std::string nameLeaf(Builder &b, const Loop &loop, size_t slot,
                            size_t leaf) {
  return llvm::formatv("{0}:{1}:{2}:{3}:{4}", b.place.source->file,
                       loop.stmt.span.line, loop.stmt.span.column, slot, leaf);
}

/// Appends whether each leaf of `value` is one that loops seldom change, and
/// that would lose by going round: a Python number, an array, or a view's part.
static void guessFixed(const Value &value, bool isInView,
                       llvm::SmallBitVector &isFixed) {
  if (const auto *tile = value.as<Tile>())
    isFixed.push_back(isInView || tile->isLoose);
  else if (value.is<Array>())
    isFixed.push_back(true);
  else if (const auto *compound = value.as<Compound>())
    for (const Value &item : compound->items)
      guessFixed(item, isInView || compound->kind == Compound::View, isFixed);
}

/// Adds a variable that the loop assigns to its initial state.
static void enterLoop(Builder &b, Loop &loop, const Value &value) {
  size_t slot = loop.initial.size(), leaves = 0;
  loop.isFixed.resize(slot + 1);
  llvm::SmallBitVector &isFixed = loop.isFixed.back();
  if (b.rules->traits.carriesOnlyChanges)
    guessFixed(value, false, isFixed);
  for (size_t leaf : llvm::seq(isFixed.size()))
    if (isFixed[leaf] &&
        b.learnt.changed.contains(nameLeaf(b, loop, slot, leaf)))
      isFixed.reset(leaf);
  auto weaken = [&](const Value &leaf) -> Value {
    const auto *array = leaf.as<Array>();
    if (loop.fixes(slot, leaves++) || !array)
      return leaf;
    return Array{array->dtype,
                 weakenArray(b, *array, getLoopArrayType(b, *array))};
  };
  loop.initial.push_back(value.is<Undefined>() ? Unreached()
                                               : b.mapLeaves(value, weaken));
}

/// `now`, in the types that the variable `name` had before the loop. A fixed
/// leaf that has changed makes this attempt at the kernel void.
static FailureOr<Value> carry(Builder &b, const Loop &loop, size_t slot,
                              llvm::StringRef name, const Value &now) {
  if (const auto *undefined = now.as<Undefined>())
    return b.fail(undefined->kind, "'{0}' {1}", name, undefined->reason);
  const Value &before = loop.initial[slot];
  if (bool fits = haveSameType(before, now)) {
    size_t leaves = 0;
    Value carried =
        zipLeaves(b, now, before, [&](const Value &leaf, const Value &first) {
          if (size_t index = leaves++; loop.fixes(slot, index)) {
            if (!isSame(leaf, first))
              b.learnt.changed.insert(nameLeaf(b, loop, slot, index));
            return first;
          }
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
                "with {0}.full, or use another name",
                b.rules->traits.alias);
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
    size_t slot = frame->exits.size();
    const Value &now = frame->variables[variable];
    bool isCarried = !loop.initial[slot].is<Unreached>();
    bool isNeeded = isCarried ? jump != Jump::Return
                              : jump == Jump::Break && loop.isEndless;
    llvm::StringRef name = frame->definition.scope->names[variable];
    frame->exits.push_back(!isNeeded   ? Unreached()
                           : isCarried ? TRY(carry(b, loop, slot, name, now))
                                       : now);
  }
  frame->isLive = Tile::getLoose(false);
  return llvm::success();
}

/// Runs the body on the variables as they are, and returns its exits.
FailureOr<Values> Evaluator::executeIteration(Loop &loop, const Value &index) {
  llvm::SaveAndRestore innermost(frame->loop, &loop);
  llvm::SaveAndRestore unrolling(frame->isUnrolling, false);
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
  IRValues bounds = {b.materialize(range.lower), b.materialize(range.upper),
                     b.materialize(range.step)};
  auto op = b.create<scf::ForOp>(
      bounds[0], bounds[1], bounds[2], flatten(b, loop, loop.initial),
      [](mlir::OpBuilder &, mlir::Location, mlir::Value, mlir::ValueRange) {});
  TRY(buildInside(b, *op.getBody(), [&]() -> LogicalResult {
    Values state = unflatten(b, loop, op.getRegionIterArgs());
    enterState(loop, state);
    Tile index = TRY(range.getVariable(
        b, Tile::get(op.getInductionVar(), range.step.dtype)));
    Values exits = TRY(executeIteration(loop, index));
    b.create<scf::YieldOp>(flatten(b, loop, takeNextState(state, exits)));
    return llvm::success();
  }));
  loop.final = unflatten(b, loop, op.getResults());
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
  IRValues inits = flatten(b, loop, loop.initial), yielded;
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
    Values state = unflatten(b, loop, before.getArguments());
    enterState(loop, state);
    runs = TRY(testLoop(loop, state, range));
    return llvm::success();
  }));

  Values exits;
  TRY(buildInside(b, after, [&]() -> LogicalResult {
    Values state = unflatten(b, loop, after.getArguments());
    enterState(loop, state);
    Value index;
    if (range) {
      Tile counter = *state.back().as<Tile>();
      index = TRY(range->getVariable(b, counter));
      state.back() = TRY(buildBinary(b, Operator::Add, counter, range->step));
    }
    if (!runs.is(0))
      exits = TRY(executeIteration(loop, index));
    yielded = flatten(b, loop, takeNextState(state, exits));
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

  loop.final = unflatten(b, loop, op.getResults());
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
  isUnrolled |= b.rules->traits.hasStaticLists && iterable.asSequence();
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
  if (range && b.rules->traits.carriesOnlyChanges)
    TRY(assign(*stmt.targets.front(), Undefined()));
  for (unsigned variable : loop.assigned) {
    const Value &value = frame->variables[variable];
    TRY(b.spend(value.is<Compound>() ? value.as<Compound>()->weight : 1));
    enterLoop(b, loop, value);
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
