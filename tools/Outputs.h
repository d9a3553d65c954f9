#ifndef TILEC_TOOLS_OUTPUTS_H
#define TILEC_TOOLS_OUTPUTS_H

#include "tilec/Support/Error.h"

#include <span>
#include <vector>

/// What a command must know and say of the files that it writes.
namespace tilec::tools {

/// Whether writing to one path would change what is at the other. Neither need
/// exist.
bool isSameFile(const std::string &first, const std::string &second);

/// A rule by which `target` depends on `sources`, for Make and Ninja. Each
/// source but the first also gets an empty rule, so that Make goes on if it is
/// deleted. Fails for a path that the two would not read alike.
Result<std::string> writeDepfile(const std::string &target,
                                 std::span<const std::string> sources);

} // namespace tilec::tools

#endif // TILEC_TOOLS_OUTPUTS_H
