#ifndef TILEC_LIB_CACHE_REMOTE_TRANSPORT_H
#define TILEC_LIB_CACHE_REMOTE_TRANSPORT_H

#include "tilec/Network/Connection.h"

#include <chrono>
#include <memory>

namespace tilec::remote {

/// The longest encoded entry that is sent to a remote or taken from one.
inline constexpr size_t maxBytes = 64 << 20;

/// Bytes on a server, under names of hex digits. Safe to share between threads,
/// and to use in a child after `fork`.
///
/// Errors are printed, so they quote no credential, and nothing that the server
/// wrote: it may repeat what it was sent.
class Transport {
public:
  virtual ~Transport() = default;

  /// Nothing if the server says that it has none. The bytes are not checked.
  virtual Result<std::optional<std::string>>
  get(const std::string &name) const = 0;
  /// Replaces what the server has.
  virtual Result<> put(const std::string &name,
                       std::string_view bytes) const = 0;
  /// Keeps what the server has, if the server can do that in one step.
  virtual Result<> putIfAbsent(const std::string &name,
                               std::string_view bytes) const {
    return put(name, bytes);
  }
};

struct TransportOptions {
  URL url;
  /// Stands in for a login that the URL lacks. May be empty.
  std::string token;
  /// For the whole of one `get` or `put`.
  std::chrono::milliseconds timeout;
  TLSFiles tls;
};

// These read the environment, and touch no network.
Result<std::unique_ptr<Transport>> openHTTP(const TransportOptions &options);
Result<std::unique_ptr<Transport>> openS3(const TransportOptions &options);
Result<std::unique_ptr<Transport>> openRedis(const TransportOptions &options);

} // namespace tilec::remote

#endif // TILEC_LIB_CACHE_REMOTE_TRANSPORT_H
