#ifndef TILEC_NETWORK_CONNECTION_H
#define TILEC_NETWORK_CONNECTION_H

#include "tilec/Network/URL.h"

#include <chrono>
#include <memory>

namespace tilec {

class CurlHandle;

using Deadline = std::chrono::steady_clock::time_point;

/// The paths of PEM files, which are read for each new connection.
struct TLSFiles {
  /// From the variables SSL_CERT_FILE, `<prefix>_CERT` and `<prefix>_KEY`.
  static Result<TLSFiles> read(const std::string &prefix);

  /// Empty stands for the system's.
  std::string authorities;
  /// The client's own. Empty if it has none.
  std::string certificate;
  /// Empty if `certificate` holds it too.
  std::string key;
};

/// A stream of bytes over TCP, for one thread at a time.
///
/// Every call ends by its deadline, though a libcurl before 7.87 finishes the
/// look-up of the host's name. None raises SIGPIPE, and no error quotes what
/// the server sent.
class Connection {
public:
  struct Address {
    std::string host;
    std::string port;
    /// The server's certificate must then be for `host`.
    bool usesTLS = false;
    TLSFiles tls;
  };

  /// Uses no proxy.
  static Result<std::unique_ptr<Connection>> open(const Address &address,
                                                  Deadline deadline);
  ~Connection();

  Result<> send(std::string_view bytes, Deadline deadline);
  /// At least one byte. The end of the stream is an error.
  Result<std::string> receive(Deadline deadline);

private:
  explicit Connection(std::unique_ptr<CurlHandle> handle);
  /// Returns when the socket may be ready for `events`.
  Result<> wait(short events, Deadline deadline);

  std::unique_ptr<CurlHandle> handle;
};

} // namespace tilec

#endif // TILEC_NETWORK_CONNECTION_H
