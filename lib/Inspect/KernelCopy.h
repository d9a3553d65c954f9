#ifndef TILEC_LIB_INSPECT_KERNELCOPY_H
#define TILEC_LIB_INSPECT_KERNELCOPY_H

#include "tilec/Target/Codegen.h"

#include "mlir/IR/BuiltinOps.h"

namespace tilec::inspect {

/// A kernel to compile differently from the one that ships, past the cache.
class KernelCopy {
public:
  /// `tileIR` must be what the compiler itself has printed.
  explicit KernelCopy(std::string_view tileIR);

  tile::KernelOp get() {
    return mlir::cast<tile::KernelOp>(module->getBody()->front());
  }

private:
  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  mlir::OwningOpRef<mlir::ModuleOp> module;
};

/// Where `op` is written, if that is known.
std::optional<SourceLocation> getPlace(mlir::Operation *op);

/// The parameter that `array` is, or is a part of; null if that depends on the
/// run.
mlir::BlockArgument getParameter(mlir::Value array);

/// The source's name for that parameter, or "an array".
std::string getArrayName(mlir::Value array);

} // namespace tilec::inspect

#endif // TILEC_LIB_INSPECT_KERNELCOPY_H
