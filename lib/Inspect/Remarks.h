#ifndef TILEC_LIB_INSPECT_REMARKS_H
#define TILEC_LIB_INSPECT_REMARKS_H

#include "Stages.h"

namespace tilec::inspect {

/// Those of the passes and of the assembler, in the order of their lines and
/// each of them once. `kernel` is as `stages` left it on the way to `artifact`.
std::vector<Stages::Remark> collectRemarks(tile::KernelOp kernel,
                                           const Stages &stages,
                                           const Artifact &artifact);

} // namespace tilec::inspect

#endif // TILEC_LIB_INSPECT_REMARKS_H
