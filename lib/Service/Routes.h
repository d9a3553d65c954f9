#ifndef TILEC_LIB_SERVICE_ROUTES_H
#define TILEC_LIB_SERVICE_ROUTES_H

#include "HTTPServer.h"
#include "Metrics.h"

namespace tilec::service {

/// The API that openapi.json describes, with its token, log and metrics.
class Routes final : public RequestHandler {
public:
  Routes(std::string_view token, Dispatcher &dispatcher);

  std::optional<Response> screen(const Request &request) override;
  void handle(Request request, Responder respond) override;
  void record(const Request &request, const Response &response) override;

private:
  bool isAuthorized(const Request &request) const;
  void submit(Order order, Responder respond);

  /// None lets anyone in.
  std::optional<Key> tokenDigest;
  Dispatcher &dispatcher;
  Metrics metrics;
};

} // namespace tilec::service

#endif // TILEC_LIB_SERVICE_ROUTES_H
