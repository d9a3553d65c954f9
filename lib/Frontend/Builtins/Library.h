#ifndef TILEC_LIB_FRONTEND_BUILTINS_LIBRARY_H
#define TILEC_LIB_FRONTEND_BUILTINS_LIBRARY_H

#include "Values/Builder.h"

namespace tilec::frontend {

/// Inlines `function` of a file of lib/Frontend/Library, whose text CMake
/// embeds as `source`. Its operations and its errors get the current place,
/// since the user has no file to look them up in.
FailureOr<Value> inlineFrom(Builder &b, const char *source,
                            llvm::StringRef function,
                            llvm::ArrayRef<Value> arguments);

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_BUILTINS_LIBRARY_H
