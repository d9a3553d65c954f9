#ifndef TILEC_FRONTEND_FRONTEND_H
#define TILEC_FRONTEND_FRONTEND_H

#include "tilec/Artifact/Signature.h"
#include "tilec/Frontend/Host.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace tilec::frontend {

/// Evaluates `kernel` on the arguments that `signature` describes, into a
/// module that holds one `tile.kernel`, and loads the dialects that it needs.
///
/// Apart from its locations, the module depends only on what the kernel
/// computes: not on paths, comments or the names of variables. Any source
/// gives a valid module or an error.
///
/// `taken` is set to what the module takes. That is `signature`, but that a
/// `float` whose 64 bits are not needed is a `float32`, and that 32-bit strides
/// which the kernel reads make their array `small`.
///
/// Only Triton's language heeds `target`, whose defaults of precision follow
/// it.
Result<mlir::OwningOpRef<mlir::ModuleOp>>
buildKernel(mlir::MLIRContext &context, HostFunction &kernel,
            const Signature &signature, const KernelHints &hints = {},
            Signature *taken = nullptr, std::string_view target = "cpu");

/// As the kernel's source has them.
Result<std::vector<std::string>> getParameterNames(HostFunction &kernel);

} // namespace tilec::frontend

#endif // TILEC_FRONTEND_FRONTEND_H
