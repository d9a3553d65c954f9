#ifndef TILEC_SUPPORT_PROCESS_H
#define TILEC_SUPPORT_PROCESS_H

#include "tilec/Support/File.h"

#include <chrono>
#include <vector>

namespace tilec {

/// Runs the program at `arguments[0]`, with no shell and no input, and returns
/// its standard output and error together. `inherited` keep their numbers in
/// the child.
///
/// If the program cannot start or does not exit with 0, the error's kind is
/// Tool and its details are the output. At `timeout` the program is killed, and
/// the kind is Timeout.
Result<std::string> runProcess(const std::vector<std::string> &arguments,
                               std::chrono::milliseconds timeout,
                               const std::vector<int> &inherited = {});

} // namespace tilec

#endif // TILEC_SUPPORT_PROCESS_H
