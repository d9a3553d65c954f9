#ifndef TILEC_CONVERSION_COMMON_LINETABLE_H
#define TILEC_CONVERSION_COMMON_LINETABLE_H

#include "tilec/Dialect/Tile/Ops.h"

#include "llvm/IR/IRBuilder.h"

namespace tilec {

/// Ties the instructions of a function to the lines of the source, if the
/// kernel asks for that with `line_info`.
class LineTable {
public:
  void begin(tile::KernelOp kernel, llvm::Function &function);

  /// What `b` makes from now on belongs to `op`.
  void enter(llvm::IRBuilderBase &b, mlir::Operation *op) const;

private:
  llvm::DISubprogram *scope = nullptr;
};

} // namespace tilec

#endif // TILEC_CONVERSION_COMMON_LINETABLE_H
