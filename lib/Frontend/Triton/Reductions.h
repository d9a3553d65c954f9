#ifndef TILEC_LIB_FRONTEND_TRITON_REDUCTIONS_H
#define TILEC_LIB_FRONTEND_TRITON_REDUCTIONS_H

#include "Triton/Triton.h"

namespace tilec::frontend::triton {

/// The axis that the argument `name` gives, or all of them for None.
FailureOr<Shape> getReducedAxes(Call &call, llvm::StringRef name, size_t rank);

/// `reduced` without `axes`, unless the argument `keep_dims` is true.
FailureOr<Tile> dropAxes(Call &call, const Tile &reduced, ShapeRef axes);

} // namespace tilec::frontend::triton

#endif // TILEC_LIB_FRONTEND_TRITON_REDUCTIONS_H
