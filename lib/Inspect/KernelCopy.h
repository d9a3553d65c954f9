#ifndef TILEC_LIB_INSPECT_KERNELCOPY_H
#define TILEC_LIB_INSPECT_KERNELCOPY_H

#include "tilec/Dialect/Tile/Remarks.h"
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

using tile::getArrayName;
using tile::getParameter;

/// The innermost place in a file that `location` names, if any.
std::optional<SourceLocation> getPlace(mlir::Location location);
inline std::optional<SourceLocation> getPlace(mlir::Operation *op) {
  return getPlace(op->getLoc());
}

} // namespace tilec::inspect

#endif // TILEC_LIB_INSPECT_KERNELCOPY_H
