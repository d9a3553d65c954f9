#ifndef TILEC_LIB_FRONTEND_BUILTINS_ARGUMENTS_H
#define TILEC_LIB_FRONTEND_BUILTINS_ARGUMENTS_H

#include "Values/Builder.h"

namespace tilec::frontend {

struct Argument {
  Value value;
  /// Empty for a positional argument.
  llvm::StringRef keyword;
  /// Where it is written, if it is.
  const Expr *expr = nullptr;
};

using Arguments = llvm::SmallVector<Argument, 0>;

/// Matches a call's arguments to parameters by Python's rules, giving one for
/// each parameter. One that was left out is Undefined, for the caller to fill
/// in or to report with `failMissing`.
FailureOr<Arguments> bindArguments(Builder &b, llvm::StringRef callee,
                                   llvm::ArrayRef<Parameter> parameters,
                                   llvm::ArrayRef<Argument> arguments);

LogicalResult failMissing(Builder &b, llvm::StringRef callee,
                          const Parameter &parameter);

/// One call of a builtin. Each getter takes the name of a parameter, and
/// reports an argument of the wrong kind at the place where it is written.
class Call {
public:
  Call(Builder &b, llvm::StringRef callee, llvm::ArrayRef<Parameter> parameters,
       Arguments arguments)
      : b(b), callee(callee), parameters(parameters),
        arguments(std::move(arguments)) {}

  size_t size() const { return parameters.size(); }
  bool has(llvm::StringRef name) const;
  const Value &get(llvm::StringRef name) const { return find(name).value; }
  bool isNone(llvm::StringRef name) const { return get(name).is<None>(); }
  /// The name of a parameter, for a handler that several builtins share.
  llvm::StringRef nameOf(size_t index) const { return parameters[index].name; }
  /// The items of a tuple, or any other value alone.
  llvm::ArrayRef<Value> getItems(llvm::StringRef name) const;

  /// Moves to the argument, or to one item of it, until the result is
  /// destroyed.
  [[nodiscard]] llvm::SaveAndRestore<Span>
  at(llvm::StringRef name, std::optional<size_t> item = std::nullopt);
  /// Reports that the argument is not `expected`, a noun phrase.
  LogicalResult reject(llvm::StringRef name, llvm::StringRef expected,
                       std::optional<size_t> item = std::nullopt);

  FailureOr<Array> getArray(llvm::StringRef name);
  FailureOr<Tile> getTile(llvm::StringRef name);
  FailureOr<Tile> getScalar(llvm::StringRef name);
  FailureOr<DType> getDType(llvm::StringRef name);
  FailureOr<bool> getBool(llvm::StringRef name);
  FailureOr<int64_t> getInteger(llvm::StringRef name);
  /// A constant integer, or a tuple of them.
  FailureOr<Shape> getIntegers(llvm::StringRef name);
  /// The same, checked to be the shape of a tile.
  FailureOr<Shape> getShape(llvm::StringRef name);
  /// An axis below `rank`; a negative one counts from the end.
  FailureOr<int64_t> getAxis(llvm::StringRef name, size_t rank);
  /// Distinct axes, each as above.
  FailureOr<Shape> getAxes(llvm::StringRef name, size_t rank);
  /// The name of a member of a language's `enumeration`.
  FailureOr<llvm::StringRef> getMember(llvm::StringRef name,
                                       llvm::StringRef enumeration);

  Builder &b;
  const llvm::StringRef callee;

private:
  const Argument &find(llvm::StringRef name) const;
  const Expr *findExpr(llvm::StringRef name, std::optional<size_t> item) const;

  llvm::ArrayRef<Parameter> parameters;
  Arguments arguments;
};

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_BUILTINS_ARGUMENTS_H
