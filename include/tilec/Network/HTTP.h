#ifndef TILEC_NETWORK_HTTP_H
#define TILEC_NETWORK_HTTP_H

#include "tilec/Network/Connection.h"
#include "tilec/Network/Pool.h"

namespace tilec {

struct BasicLogin {
  std::string user;
  std::string password;
};

/// Basic authentication, if the file has an entry for the host.
struct NetrcLogin {
  /// Empty stands for `~/.netrc`.
  std::string file;
};

struct BearerLogin {
  std::string token;
};

using Login = std::variant<std::monostate, BasicLogin, NetrcLogin, BearerLogin>;

/// The user and password of `url`; else `token`, unless it is empty; else the
/// netrc file that NETRC names, or the usual one.
Login chooseLogin(const URL &url, const std::string &token);

/// The token in the variable `name`, or nothing. One that was read from a file
/// often keeps the end of its line, which is dropped.
std::string getEnvToken(const char *name);

struct HTTPRequest {
  std::string method;
  /// With no user or password.
  std::string url;
  Login login;
  std::optional<std::string_view> body;
  std::string contentType = "application/octet-stream";
  /// Each is `Name: value`.
  std::vector<std::string> headers;
};

struct HTTPResponse {
  long status = 0;
  std::string body;

  bool isSuccess() const { return status / 100 == 2; }
};

/// Sends requests through libcurl, and keeps connections open between them.
/// Safe to share between threads, and to use in a child after `fork`, which
/// waits for the requests that are under way.
///
/// Proxies come from the environment. Redirects are not followed, so a login
/// goes to no other host.
class HTTPClient {
public:
  struct Options {
    /// For the whole of a request, however steadily the bytes arrive.
    std::chrono::milliseconds timeout;
    /// A response with a longer body is an error.
    size_t maxBodyBytes;
    TLSFiles tls;
  };

  explicit HTTPClient(Options options);
  ~HTTPClient();

  /// A response of any status is a success. An error quotes neither the request
  /// nor the response.
  Result<HTTPResponse> send(const HTTPRequest &request) const;

private:
  Options options;
  mutable Pool<CurlHandle> pool;
};

} // namespace tilec

#endif // TILEC_NETWORK_HTTP_H
