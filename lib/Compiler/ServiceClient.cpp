#include "ServiceClient.h"
#include "tilec/Network/Breaker.h"
#include "tilec/Network/HTTP.h"
#include "tilec/Support/Bytes.h"
#include "tilec/Support/Environment.h"
#include "tilec/Support/Quantities.h"
#include "tilec/Support/Spellings.h"

#include "llvm/Support/JSON.h"

#include <map>

using namespace tilec;
using namespace std::chrono;

static constexpr size_t maxAnswerBytes = 64 << 20;

namespace {
/// What the environment says of the service.
struct ClientSettings {
  std::string url;
  std::string token = getEnvToken("TILEC_SERVER_TOKEN");
  milliseconds timeout = seconds(10);

  auto operator<=>(const ClientSettings &) const = default;
};

/// Safe to share between threads.
class Client {
public:
  Client(const URL &url, const ClientSettings &settings, const TLSFiles &tls)
      : url(url), login(chooseLogin(url, settings.token)),
        http({settings.timeout, maxAnswerBytes, tls}) {}

  ServiceAnswer ask(const KeyedRequest &request);

private:
  Result<HTTPResponse> send(const KeyedRequest &request) const;
  Breaker &getBreaker(const std::string &target);
  std::string describe(const std::string &event) const {
    return "the compile service " + url.getOrigin() + " " + event;
  }

  URL url;
  Login login;
  HTTPClient http;
  Breaker breaker;
  /// A service on another processor disagrees about the target `cpu` alone.
  std::map<std::string, Breaker> targetBreakers;
};
} // namespace

/// Guards the table of clients, and their `targetBreakers`.
static std::mutex mutex;

void tilec::warnAboutService(const std::string &cause) {
  logMessage(cause);
  warnOnce("service", cause + "; compiling locally");
}

/// Nothing unless all of `bytes` is sound.
static std::vector<Entry> readEntries(std::string_view bytes,
                                      const std::string &target) {
  std::vector<Entry> entries;
  for (ByteReader in(bytes); !in.isComplete();) {
    std::optional<Entry> entry = Entry::decode(in.readString());
    if (!entry)
      return {};
    Result<Artifact> artifact = Artifact::deserialize(entry->payload);
    if (!artifact || artifact->target != target)
      return {};
    entries.push_back(std::move(*entry));
  }
  return entries;
}

Breaker &Client::getBreaker(const std::string &target) {
  ForkSafeLock lock(mutex);
  return targetBreakers[target];
}

Result<HTTPResponse> Client::send(const KeyedRequest &request) const {
  llvm::json::Object fields{{"ir", request.ir},
                            {"target", request.target},
                            {"emit", std::string(getName(request.emit))}};
  if (!request.assembler.empty())
    fields["assembler"] = request.assembler;
  // The members are printed in order, so equal requests have equal bytes.
  std::string body;
  llvm::raw_string_ostream(body) << llvm::json::Value(std::move(fields));
  return http.send({"POST",
                    url.getOrigin() + url.path + "/v1/ir/" + request.key, login,
                    body, "application/json"});
}

ServiceAnswer Client::ask(const KeyedRequest &request) {
  Breaker &targetBreaker = getBreaker(request.target);
  if (!targetBreaker.admit() || !breaker.admit())
    return {};
  auto fail = [&](Breaker *paused, const std::string &event) {
    if (paused)
      paused->reportFailure();
    warnAboutService(describe(event));
    return ServiceAnswer();
  };
  Result<HTTPResponse> response = send(request);
  if (!response)
    return fail(&breaker, "cannot be used: " + response.error().message);
  breaker.reportSuccess();
  targetBreaker.reportSuccess();

  switch (response->status) {
  case 200:
    if (auto entries = readEntries(response->body, request.target);
        !entries.empty()) {
      logMessage(describe("answered for " + request.key.substr(0, 16)));
      return {std::move(entries)};
    }
    return fail(&breaker, "sent a damaged answer");
  case 401:
    return fail(&breaker, "wants another token in TILEC_SERVER_TOKEN");
  case 409:
    return fail(
        &targetBreaker,
        std::string("runs another build of tilec") +
            (request.target == "cpu" ? ", or on another processor" : ""));
  case 413:
    return fail(nullptr, "finds a kernel too large");
  case 422:
    return {.rejection = describe("could not compile a kernel")};
  case 500:
    return fail(nullptr, "failed on a kernel");
  case 503:
    return fail(&breaker, "is busy");
  default:
    return fail(&breaker,
                "answered with status " + std::to_string(response->status));
  }
}

/// Null, after a warning, if the URL cannot be used.
static std::unique_ptr<Client> createClient(const ClientSettings &settings) {
  Result<URL> url = URL::parse(settings.url);
  auto warn = [](const std::string &cause) {
    warnAboutService("TILEC_SERVER cannot be used: " + cause);
    return nullptr;
  };
  if (!url)
    return warn(url.error().message);
  if (!url->isHTTP())
    return warn("the URL's scheme is not http or https");
  Result<TLSFiles> tls = TLSFiles::read("TILEC_SERVER");
  if (!tls)
    return warn(tls.error().message);
  return std::make_unique<Client>(*url, settings, *tls);
}

static Client *getClient(const ClientSettings &settings) {
  ForkSafeLock lock(mutex);
  // Never destroyed, since other threads may compile while the process exits.
  static auto &clients = *new std::map<ClientSettings, std::unique_ptr<Client>>;
  auto [place, isNew] = clients.try_emplace(settings);
  if (isNew)
    place->second = createClient(settings);
  return place->second.get();
}

ServiceAnswer tilec::askService(const KeyedRequest &request) {
  std::optional<std::string> url = getEnv("TILEC_SERVER");
  if (!url || meansOff(*url))
    return {};
  ClientSettings settings{*url};
  if (std::optional<std::string> text = getEnv("TILEC_SERVER_TIMEOUT");
      text && !parseSeconds(*text, settings.timeout))
    warnAboutEnv("TILEC_SERVER_TIMEOUT", "a number of seconds");
  Client *client = getClient(settings);
  return client ? client->ask(request) : ServiceAnswer();
}
