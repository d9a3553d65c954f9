#ifndef TILEC_LIB_FRONTEND_EVALUATOR_PARAMETERS_H
#define TILEC_LIB_FRONTEND_EVALUATOR_PARAMETERS_H

#include "Evaluator/Evaluator.h"
#include "tilec/Artifact/Signature.h"

namespace tilec::frontend {

/// A value for each parameter of `kernel`, as `signature` describes it. Adds an
/// argument to `entry` for each scalar and each array, and two for each list.
FailureOr<Values> bindSignature(Builder &b, mlir::Block &entry,
                                Function &kernel, const Signature &signature);

/// Once the body is built: drops the float64 arithmetic that it did not need,
/// narrows the arguments of `entry` to match, and returns what they now are.
Signature settleSignature(Builder &b, mlir::Block &entry, Signature signature);

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_EVALUATOR_PARAMETERS_H
