#ifndef TILEC_LIB_COMPILER_SOURCE_H
#define TILEC_LIB_COMPILER_SOURCE_H

#include "tilec/Compiler/Compiler.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace tilec {

/// A verified module whose only operation is a `tile.kernel`. For Python
/// source, `taken` is set as by `frontend::buildKernel`.
Result<mlir::OwningOpRef<mlir::ModuleOp>>
loadModule(mlir::MLIRContext &context, const KernelSource &source,
           std::string_view target, Signature *taken = nullptr);

/// Puts the line that `error` points at, and a caret, before its details.
Error quoteSource(Error error, const KernelSource &source);

} // namespace tilec

#endif // TILEC_LIB_COMPILER_SOURCE_H
