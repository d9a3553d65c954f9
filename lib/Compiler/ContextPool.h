#ifndef TILEC_LIB_COMPILER_CONTEXTPOOL_H
#define TILEC_LIB_COMPILER_CONTEXTPOOL_H

#include "mlir/IR/MLIRContext.h"

namespace tilec {

/// The sole use of an MLIR context that has the dialects of tile IR loaded.
///
/// Making a context takes longer than the rest of a cache hit, so they are
/// reused. A context never frees an attribute, so each serves a limited time.
class PooledContext {
public:
  PooledContext();
  ~PooledContext();

  mlir::MLIRContext &operator*() { return *slot.context; }

  struct Slot {
    std::unique_ptr<mlir::MLIRContext> context;
    unsigned uses = 0;
  };

private:
  Slot slot;
};

} // namespace tilec

#endif // TILEC_LIB_COMPILER_CONTEXTPOOL_H
