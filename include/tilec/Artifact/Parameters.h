#ifndef TILEC_ARTIFACT_PARAMETERS_H
#define TILEC_ARTIFACT_PARAMETERS_H

#include "tilec/Artifact/Signature.h"

/// Views of a signature's parameters.
namespace tilec {

/// Every parameter as it is written, with each tuple before its items.
std::vector<const Parameter *> flatten(const Signature &signature);

/// What a caller must know to pass arguments: `signature` with no promises
/// about arrays and integers, and with each constant but None replaced by the
/// zero of its type. Dtypes, objects and members of enumerations count as
/// strings.
///
///   k(float16[:,::1]@16, 128, 0.5) -> k(float16[:,:]{index=int64}, 0, 0.0)
Signature getCallingForm(Signature signature);

} // namespace tilec

#endif // TILEC_ARTIFACT_PARAMETERS_H
