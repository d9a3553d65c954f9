#ifndef TILEC_TARGET_DIAGNOSTICS_H
#define TILEC_TARGET_DIAGNOSTICS_H

#include "tilec/Support/Error.h"

#include "mlir/IR/Diagnostics.h"

namespace tilec {

/// While it lives, takes a context's diagnostics and keeps the first error.
/// Remarks go on to any earlier handler.
///
/// By convention `emitError` tells a user what a target cannot do, and
/// `emitOpError`, which verifiers use, reports IR that should not exist.
class DiagnosticCollector {
public:
  explicit DiagnosticCollector(mlir::MLIRContext &context);

  /// To be called after a failure. The kind is Unsupported or Internal, and the
  /// details are the notes, with no source line.
  Error takeError();

private:
  void collect(mlir::Diagnostic &diagnostic);

  std::optional<Error> first;
  mlir::ScopedDiagnosticHandler handler;
};

} // namespace tilec

#endif // TILEC_TARGET_DIAGNOSTICS_H
