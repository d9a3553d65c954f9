#ifndef TILEC_TARGET_TARGETS_H
#define TILEC_TARGET_TARGETS_H

#include "tilec/Support/Error.h"

#include <string_view>

namespace tilec {

class Backend;

/// The backend of a target such as `sm_80`, which lives as long as the process.
/// Other tools' spellings are taken too. The error for any other name lists the
/// targets.
Result<const Backend *> getBackend(std::string_view target);

} // namespace tilec

#endif // TILEC_TARGET_TARGETS_H
