#include "Response.h"
#include "tilec/Support/Bytes.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

namespace json = llvm::json;

namespace tilec::service {

Response::Response(unsigned status, std::string contentType, std::string body)
    : status(status), headers{{"Content-Type", std::move(contentType)}},
      body(std::make_shared<const std::string>(std::move(body))) {}

std::string Response::serialize() const {
  ByteWriter out;
  out.write(status);
  out.write(uint8_t(cache.has_value()));
  out.write(cache.value_or(CacheStatus::Off));
  out.write(uint8_t(headers.size()));
  for (const auto &[name, value] : headers) {
    out.writeString(name);
    out.writeString(value);
  }
  out.writeString(*body);
  return std::move(out.bytes);
}

std::optional<Response> Response::deserialize(std::string_view bytes) {
  ByteReader in(bytes);
  Response response;
  response.status = in.read<unsigned>();
  bool hasCache = in.read<uint8_t>();
  auto cache = in.read<CacheStatus>();
  if (hasCache)
    response.cache = cache;
  response.headers.resize(in.read<uint8_t>());
  for (auto &[name, value] : response.headers) {
    name = in.readString();
    value = in.readString();
  }
  response.body = std::make_shared<const std::string>(in.readString());
  if (!in.isComplete() || cache > CacheStatus::Remote)
    return std::nullopt;
  return response;
}

std::string toUTF8(std::string_view text) {
  return json::isUTF8(text) ? std::string(text) : json::fixUTF8(text);
}

static Response makeJSON(unsigned status, json::Object members) {
  return {status, "application/json",
          llvm::formatv("{0}\n", json::Value(std::move(members)))};
}

Response makeRefusal(unsigned status, std::string_view message) {
  Response response =
      makeJSON(status, json::Object{{"error", toUTF8(message)}});
  if (status == 503)
    response.headers.emplace_back("Retry-After", "1");
  return response;
}

Response makeDiagnosis(const Error &error) {
  json::Object diagnostic{{"message", toUTF8(error.message)},
                          {"details", toUTF8(error.details)}};
  if (error.location) {
    diagnostic["line"] = error.location->line;
    diagnostic["column"] = error.location->column;
  }
  json::Array diagnostics;
  diagnostics.push_back(std::move(diagnostic));
  return makeJSON(422, json::Object{{"error", toUTF8(error.str())},
                                    {"diagnostics", std::move(diagnostics)}});
}

} // namespace tilec::service
