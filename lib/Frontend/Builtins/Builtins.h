#ifndef TILEC_LIB_FRONTEND_BUILTINS_BUILTINS_H
#define TILEC_LIB_FRONTEND_BUILTINS_BUILTINS_H

// What a kernel can name without defining it, and Python's own part of that.

#include "Builtins/Arguments.h"

namespace tilec::frontend {

struct Builtin {
  /// As a Symbol: "tilec.load", "math.log2", or "tilec.Tile.item" for a method.
  llvm::StringRef name;
  /// As Python prints them. A default is None, a bool, an integer, a string,
  /// `()` or a name in the builtin's package.
  llvm::StringRef parameters;
  FailureOr<Value> (*handler)(Call &);
  /// Whether constants give a constant, so that it can be called outside a
  /// kernel.
  bool folds = false;
};

llvm::ArrayRef<Builtin> getPythonBuiltins();
llvm::ArrayRef<Builtin> getSequenceBuiltins();
llvm::ArrayRef<Builtin> getObjectBuiltins();
llvm::ArrayRef<Builtin> getTextBuiltins();
llvm::ArrayRef<Builtin> getOperatorBuiltins();

/// Null if there is none of that name.
const Builtin *findBuiltin(llvm::StringRef name);

FailureOr<Value> callBuiltin(Builder &b, llvm::StringRef name,
                             llvm::ArrayRef<Argument> arguments);

/// For a builtin that is an operation with no operand and no result.
template <typename Op>
FailureOr<Value> callPlain(Call &call) {
  call.b.create<Op>();
  return Value(None());
}

/// The number, dtype or Named that a Symbol stands for.
Value resolveSymbol(Builder &b, llvm::StringRef name);

/// Whether the Symbol is one that the frontend gives a meaning.
bool isKnownSymbol(llvm::StringRef name);

/// One of Python's own names, if `name` is one.
std::optional<Value> findPythonName(Builder &b, llvm::StringRef name);

/// `object.name`.
FailureOr<Value> getAttribute(Builder &b, const Value &object,
                              llvm::StringRef name);

/// The same, but Undefined if there is no such attribute.
FailureOr<Value> findAnyAttribute(Builder &b, const Value &object,
                                  llvm::StringRef name);

/// Whether `word` is one of `words`, which spaces separate.
bool hasWord(llvm::StringRef words, llvm::StringRef word);

/// `left op right`, for any values and any operator that takes both.
FailureOr<Value> applyOperator(Builder &b, Operator op, const Value &left,
                               const Value &right);

/// `object[index]`.
FailureOr<Value> applySubscript(Builder &b, const Value &object,
                                const Value &index);

/// `tile[:, None]` and the like, which only add axes.
FailureOr<Tile> indexTile(Builder &b, const Tile &tile,
                          llvm::ArrayRef<Value> items);

/// What iterating over a tuple, a list, a dict or a constant range gives.
FailureOr<llvm::ArrayRef<Value>> getIterated(Builder &b, const Value &iterable);

/// `value` as a condition: a bool scalar.
FailureOr<Tile> getTruth(Builder &b, const Value &value);

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_BUILTINS_BUILTINS_H
