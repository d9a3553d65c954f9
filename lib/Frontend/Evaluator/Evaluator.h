#ifndef TILEC_LIB_FRONTEND_EVALUATOR_EVALUATOR_H
#define TILEC_LIB_FRONTEND_EVALUATOR_EVALUATOR_H

#include "Builtins/Rules.h"

namespace tilec::frontend {

using GlobalLookup = std::function<Lookup(std::string_view)>;

/// A function of the host that has been parsed, or an expression of a module.
struct Function {
  const Source *source = nullptr;
  GlobalLookup lookup;
  /// Null for an expression.
  HostFunction *host = nullptr;
  std::unique_ptr<SyntaxTree> tree;
  const Rules *rules = &getCuTileRules();
  /// What `lookup` has answered.
  llvm::StringMap<Value> globals;
};

class Range;
struct Loop;
struct Suspension;

/// One call of a function, or of a closure in it.
struct Frame {
  Function &function;
  const Stmt &definition;
  /// Indexed as `Scope::variables`.
  Values variables;
  /// The closure that was called, if one was.
  Value closure;
  /// The builder's, at the call.
  unsigned regionDepth = 0;
  bool isKernel = false;

  /// Whether control has come this far without a jump.
  Tile isLive = Tile::getLoose(true);
  /// What the paths that jumped carry with them; empty if none did. Inside a
  /// loop, `Loop` gives the layout. Elsewhere it is the function's result.
  Values exits;
  /// The innermost run-time loop around the current statement.
  Loop *loop = nullptr;
  /// Whether a loop inside that one is being unrolled.
  bool isUnrolling = false;
  /// The branches and loops around it, constant ones included.
  unsigned nesting = 0;
  /// The `break` or `continue` that is leaving an iteration of a static loop.
  std::optional<Stmt::Kind> staticJump;

  /// For a context manager, the `with` that entered it.
  Suspension *suspension = nullptr;
  /// For a comprehension, its items so far.
  Values collected;
};

/// Interprets Python over Values, in one pass. What is known is folded, calls
/// are inlined, and the rest is left behind as IR.
///
/// `scf` has no jumps. So `return`, `break` and `continue` only record what
/// they carry, in `Frame::exits`, and clear `Frame::isLive`. Where that flag is
/// not a constant, the rest of the block becomes a branch on it:
///
///     if done: return        scf.if %notDone {
///     work()                   work
///                            }
class Evaluator {
public:
  explicit Evaluator(Builder &builder);

  /// Parses `host`, the first time that it is asked for.
  Result<Function *> load(HostFunction &host);

  /// Evaluates the body of a kernel, given a value for each parameter.
  LogicalResult runKernel(Function &kernel, llvm::ArrayRef<Value> arguments);

  /// Evaluates `expr` outside any function, to a value that the host can hold.
  /// `steps` counts the work, as for a Builder.
  static Result<HostValue> evaluateConstant(const Source &source,
                                            const Expr &expr,
                                            GlobalLookup lookup, size_t &steps);

private:
  class PythonScope;

  using Action = llvm::function_ref<LogicalResult()>;
  using Producer = llvm::function_ref<FailureOr<Value>()>;
  using VariableList = llvm::SmallVector<unsigned>;

  // Expressions.cpp
  FailureOr<Value> evaluate(const Expr &expr);
  FailureOr<Value> dispatch(const Expr &expr);
  FailureOr<Value> evaluateName(llvm::StringRef name);
  /// A variable of this call or one that it has captured; Unreached if `name`
  /// is neither.
  FailureOr<Value> readVariable(llvm::StringRef name);
  FailureOr<Value> evaluateCompound(Compound::Kind kind, const Expr &expr);
  FailureOr<Value> evaluateText(const Expr &expr);
  FailureOr<llvm::ArrayRef<Value>> evaluateStarred(const Expr &expr);
  FailureOr<Value> evaluateUnary(const Expr &expr);
  FailureOr<Value> evaluateBinary(const Expr &expr);
  FailureOr<Value> evaluateLogical(const Expr &expr);
  FailureOr<Value> evaluateElementwiseLogical(const Expr &expr);
  FailureOr<Value> evaluateConditional(const Expr &expr);
  FailureOr<Value> evaluateLinks(const Value &left,
                                 llvm::ArrayRef<const Expr *> links);
  FailureOr<Tile> evaluateCondition(const Expr &expr);
  FailureOr<Tile> decide(const Value &condition);
  /// `ifTrue() if condition else ifFalse()`.
  FailureOr<Value> choose(const Tile &condition, Producer ifTrue,
                          Producer ifFalse);

  // Calls.cpp
  /// With `isUnrolled`, the call may be of `ct.static_iter`, which sets it.
  FailureOr<Value> evaluateCall(const Expr &expr, bool *isUnrolled = nullptr);
  FailureOr<Arguments> evaluateArguments(llvm::ArrayRef<const Expr *> exprs);
  FailureOr<Value> call(const Value &callee, Arguments arguments);
  FailureOr<Value> callObject(const Value &callee,
                              llvm::ArrayRef<Argument> arguments);
  /// Binds `arguments` for a function of the host or a closure.
  FailureOr<std::unique_ptr<Frame>>
  prepareCall(const Value &callee, llvm::ArrayRef<Argument> arguments);
  /// Inlines `callee`, whose parameters are set.
  FailureOr<Value> run(Frame &callee);

  // Closures.cpp
  FailureOr<Value> makeClosure(const Stmt &definition);
  /// What the current call has captured as `name`, or null.
  const Value *findCaptured(llvm::StringRef name) const;
  /// Makes the closures in `value` hold the variables of `ending` themselves.
  FailureOr<Value> detach(const Value &value, Frame &ending);
  FailureOr<Value> evaluateComprehension(const Expr &expr);
  LogicalResult collect(const Stmt &stmt);

  // Contexts.cpp
  LogicalResult executeWith(const Stmt &stmt);
  FailureOr<Value> evaluateYield(const Expr &expr);

  // Static.cpp
  /// Whether `name` is `ct.static_eval` or one of its kin.
  static bool isKeyword(llvm::StringRef name);
  FailureOr<Value> evaluateKeyword(llvm::StringRef name, const Expr &expr,
                                   bool *isUnrolled);
  FailureOr<Value> evaluateStatically(const Expr &expr, StaticResult wanted);
  FailureOr<Value> evaluateWithoutPython(const Expr &expr, StaticResult wanted);
  LogicalResult executeRaise(const Stmt &stmt);
  LogicalResult checkStaticCall(llvm::StringRef builtin);
  FailureOr<Value> evaluateIterable(const Expr &expr, bool &isUnrolled);
  /// Runs a loop's body for each of `items`, or while its condition holds.
  LogicalResult unroll(const Stmt &stmt, llvm::ArrayRef<Value> items);

  // Statements.cpp
  /// Runs `block`, then `end` on the paths that get through it.
  LogicalResult execute(Block block, Action end = nullptr);
  LogicalResult execute(const Stmt &stmt);
  /// Runs `rest`, which may assign `stores`, on the paths that have not jumped.
  LogicalResult proceed(StoreRange stores, Action rest);
  FailureOr<Value> settle(const Value &value) {
    return isStatic ? value : b.rules->settle(b, value);
  }
  LogicalResult executeAssertion(const Stmt &stmt);
  LogicalResult executeAssignment(const Stmt &stmt);
  LogicalResult executeDefinition(const Stmt &stmt);
  LogicalResult executeJump(const Stmt &stmt);
  LogicalResult executeIf(const Stmt &stmt);
  LogicalResult assign(const Expr &target, const Value &value);
  LogicalResult unpack(const Expr &target, const Value &value);
  /// Runs one action or the other. They may assign only `stores`.
  LogicalResult branch(const Tile &condition, StoreRange stores, Action ifTrue,
                       Action ifFalse);
  FailureOr<VariableList> getAssigned(StoreRange stores);
  LogicalResult leaveFunction(const Value &result);

  // Loops.cpp
  enum class Jump : uint8_t { Continue, Break, Return };
  LogicalResult executeLoop(const Stmt &stmt);
  /// `range` is null for a `while`.
  LogicalResult buildLoop(const Stmt &stmt, const Range *range);
  LogicalResult buildFor(Loop &loop, const Range &range);
  LogicalResult buildWhile(Loop &loop, const Range *range);
  FailureOr<Tile> testLoop(Loop &loop, llvm::ArrayRef<Value> state,
                           const Range *range);
  /// Sets the variables that the loop assigns.
  void enterState(const Loop &loop, llvm::ArrayRef<Value> state);
  FailureOr<Values> executeIteration(Loop &loop, const Value &index);
  LogicalResult leaveIteration(Jump jump, const Value &result = Unreached());

  Builder &b;
  Frame *frame = nullptr;
  unsigned callDepth = 0;
  /// Whether this stands in for Python, where a host has none: in a module's
  /// statements, `ct.static_eval` and its kin. Then nothing is left to run time
  /// but arithmetic, and loops and lists are Python's own.
  bool isStatic = false;
  llvm::DenseMap<const void *, std::unique_ptr<Function>> functions;
};

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_EVALUATOR_EVALUATOR_H
