#ifndef TILEC_LIB_FRONTEND_BUILTINS_BUILTINS_H
#define TILEC_LIB_FRONTEND_BUILTINS_BUILTINS_H

// Everything that a kernel can name without defining it. To add a function,
// add a row to its family.

#include "Builtins/Arguments.h"

namespace tilec::frontend {

struct Builtin {
  /// As a Symbol: "tilec.load", "math.log2", or "tilec.Tile.item" for a method.
  llvm::StringLiteral name;
  /// As Python prints them. A default is None, a bool, an integer, a string or
  /// a member of one of tilec's enumerations.
  llvm::StringLiteral parameters;
  FailureOr<Value> (*handler)(Call &);
  /// Whether constants give a constant, so that it can be called outside a
  /// kernel.
  bool folds = false;
};

llvm::ArrayRef<Builtin> getMemoryBuiltins();
llvm::ArrayRef<Builtin> getAtomicBuiltins();
llvm::ArrayRef<Builtin> getViewBuiltins();
llvm::ArrayRef<Builtin> getPointerBuiltins();
llvm::ArrayRef<Builtin> getSubtileBuiltins();
llvm::ArrayRef<Builtin> getPrintingBuiltins();
llvm::ArrayRef<Builtin> getShapeBuiltins();
llvm::ArrayRef<Builtin> getElementwiseBuiltins();
llvm::ArrayRef<Builtin> getConversionBuiltins();
llvm::ArrayRef<Builtin> getProductBuiltins();
llvm::ArrayRef<Builtin> getReductionBuiltins();
llvm::ArrayRef<Builtin> getLibraryBuiltins();
llvm::ArrayRef<Builtin> getPythonBuiltins();
llvm::ArrayRef<Builtin> getSequenceBuiltins();
llvm::ArrayRef<Builtin> getObjectBuiltins();
llvm::ArrayRef<Builtin> getTextBuiltins();
llvm::ArrayRef<Builtin> getOperatorBuiltins();

/// Null if there is none of that name.
const Builtin *findBuiltin(llvm::StringRef name);

FailureOr<Value> callBuiltin(Builder &b, llvm::StringRef name,
                             llvm::ArrayRef<Argument> arguments);

/// The number, dtype or Named that a Symbol stands for.
Value resolveSymbol(Builder &b, llvm::StringRef name);

/// Whether the Symbol is one that the frontend gives a meaning.
bool isKnownSymbol(llvm::StringRef name);

/// One of Python's own names, if `name` is one.
std::optional<Value> findPythonName(Builder &b, llvm::StringRef name);

/// `object.name`.
FailureOr<Value> getAttribute(Builder &b, const Value &object,
                              llvm::StringRef name);

/// The array's `shape` or `strides`, as a tuple.
FailureOr<Value> getArrayAxes(Builder &b, const Array &array,
                              bool wantsStrides);

/// What a `Compound::View` of the class `className` holds; empty for any other
/// value.
llvm::ArrayRef<Value> getFields(const Value &value, llvm::StringRef className);

/// `view.name` if that is no method, or else Undefined.
FailureOr<Value> getViewProperty(Builder &b, const Value &view,
                                 llvm::StringRef name);

/// `left op right`, for any values and any operator that takes both.
FailureOr<Value> applyOperator(Builder &b, Operator op, const Value &left,
                               const Value &right);

/// `object[index]`.
FailureOr<Value> applySubscript(Builder &b, const Value &object,
                                const Value &index);

/// What iterating over a tuple, a list, a dict or a constant range gives.
FailureOr<llvm::ArrayRef<Value>> getIterated(Builder &b, const Value &iterable);

/// `value` as a condition: a bool scalar.
FailureOr<Tile> getTruth(Builder &b, const Value &value);

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_BUILTINS_BUILTINS_H
