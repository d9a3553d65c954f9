#ifndef TILEC_SUPPORT_TARGETNAMES_H
#define TILEC_SUPPORT_TARGETNAMES_H

#include <string>
#include <string_view>

namespace tilec {

/// tilec's name for the target that other tools call `name`:
///
///     sm_90a, sm90, compute_90, 9.0   ->  sm_90
///     sm_101                          ->  sm_110
///     gfx942:sramecc+:xnack-          ->  gfx942
///     x86_64_v3, arm64                ->  x86-64-v3, aarch64
///
/// The result need not be a target. Its own result is itself.
std::string getCanonicalTarget(std::string_view name);

} // namespace tilec

#endif // TILEC_SUPPORT_TARGETNAMES_H
