#ifndef TILEC_LIB_CACHE_REMOTE_HIREDIS_H
#define TILEC_LIB_CACHE_REMOTE_HIREDIS_H

#include "tilec/Network/Connection.h"

#include <vector>

namespace tilec::remote {

/// Runs a command whose reply is a string, a status or nil, and gives nothing
/// for nil. Any other reply, or one of over `maxBytes`, is an error, and the
/// connection is then of no more use.
///
/// hiredis writes the command and parses the reply, but its own sockets are not
/// used. They have no limit on the time to look up a name or to read a reply
/// that trickles, none on a reply's size, and they raise SIGPIPE.
Result<std::optional<std::string>>
callRedis(Connection &connection, const std::vector<std::string_view> &command,
          Deadline deadline);

} // namespace tilec::remote

#endif // TILEC_LIB_CACHE_REMOTE_HIREDIS_H
