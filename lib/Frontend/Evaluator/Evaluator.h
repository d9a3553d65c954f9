#ifndef TILEC_LIB_FRONTEND_EVALUATOR_EVALUATOR_H
#define TILEC_LIB_FRONTEND_EVALUATOR_EVALUATOR_H

#include "Builtins/Arguments.h"

namespace tilec::frontend {

using GlobalLookup = std::function<Lookup(std::string_view)>;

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
  /// A function that has been parsed.
  struct Function {
    HostFunction *host = nullptr;
    std::unique_ptr<SyntaxTree> tree;
    GlobalLookup lookup;
    /// What `lookup` has answered.
    llvm::StringMap<Value> globals;
  };

  explicit Evaluator(Builder &builder) : b(builder) {}

  /// Parses `host`, the first time that it is asked for.
  Result<Function *> load(HostFunction &host);

  /// Evaluates the body of `function`, given a value for each parameter.
  FailureOr<Value> run(Function &function, llvm::ArrayRef<Value> arguments);

  /// Evaluates `expr` outside any function, to a value that the host can hold.
  /// `steps` counts the work, as for a Builder.
  static Result<HostValue> evaluateConstant(const Source &source,
                                            const Expr &expr,
                                            GlobalLookup lookup, size_t &steps);

private:
  struct Loop;

  /// One call of a function.
  struct Frame {
    Function &function;
    /// Indexed as `SyntaxTree::variables`.
    Values variables;
    /// Whether control has come this far without a jump.
    Tile isLive = Tile::getLoose(true);
    /// What the paths that jumped carry with them; empty if none did. Inside a
    /// loop, `Loop` gives the layout. Elsewhere it is the function's result.
    Values exits;
    /// The innermost loop around the current statement.
    Loop *loop = nullptr;
  };

  using Action = llvm::function_ref<LogicalResult()>;
  using Producer = llvm::function_ref<FailureOr<Value>()>;
  using VariableList = llvm::SmallVector<unsigned>;

  // Expressions.cpp
  FailureOr<Value> evaluate(const Expr &expr);
  FailureOr<Value> dispatch(const Expr &expr);
  FailureOr<Value> evaluateName(llvm::StringRef name);
  FailureOr<Value> evaluateAttribute(const Expr &expr);
  FailureOr<Value> evaluateCompound(Compound::Kind kind, const Expr &expr);
  FailureOr<llvm::ArrayRef<Value>> evaluateStarred(const Expr &expr);
  FailureOr<Value> evaluateUnary(const Expr &expr);
  FailureOr<Value> evaluateBinary(const Expr &expr);
  FailureOr<Value> evaluateLogical(const Expr &expr);
  FailureOr<Value> evaluateConditional(const Expr &expr);
  FailureOr<Value> evaluateLinks(const Value &left,
                                 llvm::ArrayRef<const Expr *> links);
  FailureOr<Tile> evaluateCondition(const Expr &expr);
  /// `ifTrue() if condition else ifFalse()`.
  FailureOr<Value> choose(const Tile &condition, Producer ifTrue,
                          Producer ifFalse);

  // Calls.cpp
  FailureOr<Value> evaluateCall(const Expr &expr);
  FailureOr<Arguments> evaluateArguments(llvm::ArrayRef<const Expr *> exprs);
  FailureOr<Value> callHelper(HostFunction &host,
                              llvm::ArrayRef<Argument> arguments);
  FailureOr<Values> bindHelper(Function &function,
                               llvm::ArrayRef<Argument> arguments);
  /// The value that the host found, or else Undefined.
  FailureOr<Value> import(const Lookup &found);
  FailureOr<Value> import(const HostValue &value);

  // Statements.cpp
  /// Runs `block`, then `end` on the paths that get through it.
  LogicalResult execute(Block block, Action end = nullptr);
  LogicalResult execute(const Stmt &stmt);
  LogicalResult executeAssignment(const Stmt &stmt);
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
  LogicalResult buildFor(Loop &loop, llvm::ArrayRef<Value> range);
  LogicalResult buildWhile(Loop &loop, llvm::ArrayRef<Value> range);
  FailureOr<Tile> testLoop(Loop &loop, llvm::ArrayRef<Value> state,
                           llvm::ArrayRef<Value> range);
  /// Sets the variables that the loop assigns.
  void enterState(const Loop &loop, llvm::ArrayRef<Value> state);
  FailureOr<Values> executeIteration(Loop &loop, const Value &index);
  LogicalResult leaveIteration(Jump jump, const Value &result = Unreached());

  Builder &b;
  Frame *frame = nullptr;
  unsigned callDepth = 0;
  llvm::DenseMap<const void *, std::unique_ptr<Function>> functions;
};

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_EVALUATOR_EVALUATOR_H
