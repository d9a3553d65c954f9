#ifndef TILEC_SUPPORT_PIPES_H
#define TILEC_SUPPORT_PIPES_H

#include "tilec/Support/File.h"

namespace tilec {

/// Reads `from` and writes `to`, itself or through a child process.
using PipeFilter = std::function<Result<>(const FileDescriptor &from,
                                          const FileDescriptor &to)>;

/// Feeds `input` to `filter`, and returns what that has written by the time it
/// returns. Unlike files, even those in memory, pipes have no size limit.
/// `fork` in another thread waits meanwhile.
Result<std::string> runThroughPipes(std::string_view input,
                                    const PipeFilter &filter);

} // namespace tilec

#endif // TILEC_SUPPORT_PIPES_H
