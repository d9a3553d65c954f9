#ifndef TILEC_LIB_SERVICE_HTTPSERVER_H
#define TILEC_LIB_SERVICE_HTTPSERVER_H

#include "Response.h"
#include "tilec/Service/Service.h"

namespace tilec::service {

/// Of a request that is not valid HTTP, only `peer` and `start` are set.
struct Request {
  std::string peer;
  /// When its first byte came.
  std::chrono::steady_clock::time_point start;
  std::string method;
  /// With no query.
  std::string path;
  std::string authorization;
  std::string body;
};

/// Is called on the server's one thread, and so must never wait.
class RequestHandler {
public:
  virtual ~RequestHandler() = default;

  /// Sees a request before its body is read, and may refuse it.
  virtual std::optional<Response> screen(const Request &request) = 0;
  /// Answers a request that `screen` let pass, now or later.
  virtual void handle(Request request, Responder respond) = 0;
  /// Is told of every response, the server's own refusals included.
  virtual void record(const Request &request, const Response &response) = 0;
};

/// HTTP/1.1, within limits of size and time. A slow client holds no thread.
class HTTPServer {
public:
  /// Also refuses to be open beyond loopback unless the options ask for it.
  static Result<std::unique_ptr<HTTPServer>> listen(const Options &options);
  virtual ~HTTPServer() = default;

  virtual std::string getURL() const = 0;

  /// Returns after SIGTERM or SIGINT, once every request that had begun has its
  /// answer. A second signal ends the process.
  virtual void run(RequestHandler &handler) = 0;
};

} // namespace tilec::service

#endif // TILEC_LIB_SERVICE_HTTPSERVER_H
