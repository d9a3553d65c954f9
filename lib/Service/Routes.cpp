#include "Routes.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/JSON.h"

#include <cstdio>

using llvm::StringRef;
using namespace std::chrono;

namespace tilec::service {

static constexpr std::string_view openAPI =
#include "OpenAPI.inc"
    ;

namespace {
struct Route {
  std::string_view path;
  std::string_view method;
  bool needsToken;
};
} // namespace

static constexpr Route compileRoute{"/v1/compile", "POST", true};
static constexpr Route keyedRoute{"/v1/ir/{key}", "POST", true};
static constexpr Route metricsRoute{"/metrics", "GET", true};
static constexpr Route healthRoute{"/healthz", "GET", false};
static constexpr Route openAPIRoute{"/openapi.json", "GET", false};

/// Empty unless `path` is one of the keyed route.
static StringRef getKey(StringRef path) {
  bool isKey = path.consume_front("/v1/ir/") &&
               path.size() == 2 * sizeof(Key) &&
               path.find_first_not_of("0123456789abcdef") == StringRef::npos;
  return isKey ? path : "";
}

static const Route *findRoute(std::string_view path) {
  for (const Route *route :
       {&compileRoute, &metricsRoute, &healthRoute, &openAPIRoute})
    if (path == route->path)
      return route;
  return getKey(path).empty() ? nullptr : &keyedRoute;
}

/// Digests are compared, so that the time taken says nothing of the token.
static Key digestToken(StringRef token) {
  return llvm::BLAKE3::hash(llvm::arrayRefFromStringRef(token.trim()));
}

Routes::Routes(std::string_view token, Dispatcher &dispatcher)
    : dispatcher(dispatcher) {
  if (!token.empty())
    tokenDigest = digestToken(token);
}

bool Routes::isAuthorized(const Request &request) const {
  StringRef given = request.authorization;
  return !tokenDigest || (given.consume_front_insensitive("Bearer ") &&
                          digestToken(given) == tokenDigest);
}

std::optional<Response> Routes::screen(const Request &request) {
  const Route *route = findRoute(request.path);
  if (!route)
    return makeRefusal(404, "there is no such route; /openapi.json lists them");
  bool isGet = route->method == "GET";
  if (request.method != route->method && !(isGet && request.method == "HEAD")) {
    Response refusal =
        makeRefusal(405, "this route takes " + std::string(route->method));
    refusal.headers.emplace_back("Allow", isGet ? "GET, HEAD" : route->method);
    return refusal;
  }
  if (route->needsToken && !isAuthorized(request)) {
    Response refusal = makeRefusal(401, "the bearer token is missing or wrong");
    refusal.headers.emplace_back("WWW-Authenticate", "Bearer");
    return refusal;
  }
  return std::nullopt;
}

/// Finds the faults that need no worker, so that they wait for none.
static std::optional<Response> check(const Order &order) {
  auto request = order.parse();
  if (!request)
    return makeRefusal(400, request.error().message);
  if (const auto *source = std::get_if<SourceRequest>(&*request)) {
    if (Result<> known = checkTarget(source->target); !known)
      return makeDiagnosis(known.error());
    return std::nullopt;
  }
  Result<std::string> key = computeKey(std::get<KeyedRequest>(*request));
  if (!key)
    return makeDiagnosis(key.error());
  if (*key != order.key)
    return makeRefusal(409, "tilec " + getBuildDescription() +
                                " on this machine gives this request the key " +
                                *key);
  return std::nullopt;
}

void Routes::submit(Order order, Responder respond) {
  // An equal order has passed the check, so a hit is never even parsed.
  Key digest = order.getDigest();
  if (dispatcher.join(digest, respond))
    return;
  if (std::optional<Response> refusal = check(order))
    return respond(std::move(*refusal));
  dispatcher.enqueue(digest, std::move(order), std::move(respond));
}

void Routes::handle(Request request, Responder respond) {
  const Route *route = findRoute(request.path);
  if (route == &healthRoute)
    respond({200, "text/plain", "ok\n"});
  else if (route == &openAPIRoute)
    respond({200, "application/json", std::string(openAPI)});
  else if (route == &metricsRoute)
    respond({200, "text/plain; version=0.0.4",
             metrics.print(dispatcher.getLoad())});
  else
    submit({getKey(request.path).str(), std::move(request.body)},
           std::move(respond));
}

/// One line of JSON on standard error, in one write.
static void log(const Request &request, const Response &response,
                double seconds) {
  auto shorten = [](std::string_view text) {
    return toUTF8(text.substr(0, 200));
  };
  std::string line;
  llvm::raw_string_ostream stream(line);
  llvm::json::OStream json(stream);
  auto addSeconds = [&](StringRef name, double value) {
    json.attributeBegin(name);
    json.rawValue(std::to_string(value));
    json.attributeEnd();
  };
  json.object([&] {
    addSeconds(
        "time",
        duration<double>(system_clock::now().time_since_epoch()).count());
    json.attribute("peer", request.peer);
    json.attribute("method", shorten(request.method));
    json.attribute("path", shorten(request.path));
    json.attribute("status", response.status);
    if (response.cache)
      json.attribute("cache", StringRef(getName(*response.cache)));
    json.attribute("bytes", response.body->size());
    addSeconds("seconds", seconds);
  });
  line += '\n';
  std::fwrite(line.data(), 1, line.size(), stderr);
}

void Routes::record(const Request &request, const Response &response) {
  double seconds =
      duration<double>(steady_clock::now() - request.start).count();
  const Route *route = findRoute(request.path);
  metrics.count(route ? route->path : "other", response, seconds);
  log(request, response, seconds);
}

} // namespace tilec::service
