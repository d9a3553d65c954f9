#ifndef TILEC_LIB_FRONTEND_CUTILE_CUTILE_H
#define TILEC_LIB_FRONTEND_CUTILE_CUTILE_H

// cuTile's builtins. To add one, add a row to its family.

#include "Builtins/Builtins.h"

namespace tilec::frontend {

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

/// `view.name` if that is no method, or else Undefined.
FailureOr<Value> getViewProperty(Builder &b, const Value &view,
                                 llvm::StringRef name);

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_CUTILE_CUTILE_H
