#ifndef TILEC_LIB_INSPECT_REMARKS_H
#define TILEC_LIB_INSPECT_REMARKS_H

#include "tilec/Artifact/Artifact.h"
#include "tilec/Dialect/Tile/Ops.h"

namespace tilec::inspect {

/// Something that costs time, and what the kernel's author can do about it.
struct Remark {
  mlir::Operation *op;
  std::string text;
};

/// `kernel` is as the last pass left it on the way to `artifact`.
std::vector<Remark> findRemarks(tile::KernelOp kernel,
                                const Artifact &artifact);

} // namespace tilec::inspect

#endif // TILEC_LIB_INSPECT_REMARKS_H
