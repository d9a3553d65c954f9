#ifndef TILEC_LIB_SERVICE_RESPONSE_H
#define TILEC_LIB_SERVICE_RESPONSE_H

#include "tilec/Cache/Settings.h"

#include <functional>
#include <memory>

namespace tilec::service {

/// Cheap to copy, since many requests may get one body.
struct Response {
  Response() = default;
  Response(unsigned status, std::string contentType, std::string body);

  unsigned status = 200;
  std::vector<std::pair<std::string, std::string>> headers;
  std::shared_ptr<const std::string> body;
  /// Where compiled code came from.
  std::optional<CacheStatus> cache;

  /// For the way from a worker.
  std::string serialize() const;
  static std::optional<Response> deserialize(std::string_view bytes);
};

/// Must be called once, from any thread.
using Responder = std::function<void(Response)>;

/// JSON that says what is wrong with a request, or with the service.
Response makeRefusal(unsigned status, std::string_view message);

/// The status 422, and why a kernel does not compile.
Response makeDiagnosis(const Error &error);

/// `text` with U+FFFD for whatever is not UTF-8, which JSON cannot hold.
std::string toUTF8(std::string_view text);

} // namespace tilec::service

#endif // TILEC_LIB_SERVICE_RESPONSE_H
