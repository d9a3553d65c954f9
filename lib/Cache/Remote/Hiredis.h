#ifndef TILEC_LIB_CACHE_REMOTE_HIREDIS_H
#define TILEC_LIB_CACHE_REMOTE_HIREDIS_H

#include "tilec/Network/Connection.h"

#include <vector>

namespace tilec::remote {

/// Redis's protocol, through hiredis 0.14 or 1.x.
///
/// hiredis's own sockets are not used. They have no limit on the time to look
/// up a name or to read a reply that trickles, none on a reply's size, and they
/// raise SIGPIPE.
class Hiredis {
public:
  /// Loads the library at the first call.
  static const Result<Hiredis> &load();

  /// Runs a command whose reply is a string, a status or nil, and gives nothing
  /// for nil. Any other reply, or one of over `maxBytes`, is an error, and the
  /// connection is then of no more use.
  Result<std::optional<std::string>>
  call(Connection &connection, const std::vector<std::string_view> &command,
       Deadline deadline) const;

private:
  static Result<Hiredis> open();
  Result<> send(Connection &connection,
                const std::vector<std::string_view> &command,
                Deadline deadline) const;

  /// Its result is an `int` in some versions, and wider in others.
  int (*formatCommand)(char **, int, const char **, const size_t *);
  void (*freeCommand)(char *);
  void *(*createReader)();
  void (*freeReader)(void *);
  int (*feedReader)(void *, const char *, size_t);
  int (*getReply)(void *, void **);
  void (*freeReply)(void *);
  bool isVersion1;
};

} // namespace tilec::remote

#endif // TILEC_LIB_CACHE_REMOTE_HIREDIS_H
