#ifndef TILEC_LIB_FRONTEND_CUTILE_ROUNDING_H
#define TILEC_LIB_FRONTEND_CUTILE_ROUNDING_H

#include "Builtins/Arguments.h"
#include "Values/FloatMode.h"

namespace tilec::frontend {

/// Reads whichever of `rounding_mode`, `flush_to_zero` and `propagate_nan` the
/// builtin has.
FailureOr<FloatMode> getFloatMode(Call &call);

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_CUTILE_ROUNDING_H
