#include "CommandLine.h"
#include "tilec/Network/HTTP.h"
#include "tilec/Service/Service.h"
#include "tilec/Support/Quantities.h"

using namespace tilec;
using namespace tilec::tools;

static constexpr std::string_view help =
    R"(usage: tile-serve [options]

Compiles kernels for clients over HTTP, with the cache that the TILEC_CACHE
variables describe. Prints its URL when it is ready, logs each request to
standard error, and drains on SIGTERM.

  --listen HOST:PORT        127.0.0.1:8471 by default. Port 0 is any free one
  --no-auth                 Allow a HOST beyond loopback with no token
  --workers N               Processes that compile; one for each core by default
  --queue N                 Requests that may wait; 64 for each worker by default
  --time-limit SECONDS      For one compile; 60 by default
  --memory-limit SIZE       For one worker; 2G by default
  --max-body SIZE           For one request; 8M by default
  --client-timeout SECONDS  To send a request or take an answer; 10 by default
  --version, --help

If TILEC_SERVER_TOKEN is set, clients must send it as a bearer token.

Exit status: 0 after draining, 1 if it cannot start, 2 for wrong usage.
)";

using enum OptionKind;
static constexpr Option options[] = {
    {"--listen", Value},     {"--no-auth", Flag},
    {"--workers", Value},    {"--queue", Value},
    {"--time-limit", Value}, {"--memory-limit", Value},
    {"--max-body", Value},   {"--client-timeout", Value}};

/// The service starts its workers with this, which is no part of the interface.
static constexpr std::string_view workerFlag = "--worker";

/// An IPv6 address is in brackets.
static bool parseAddress(std::string_view text, service::Options &to) {
  size_t colon = text.rfind(':');
  uint64_t port = 0;
  if (colon == 0 || colon == text.npos ||
      !parseCount(text.substr(colon + 1), port) || port > UINT16_MAX)
    return false;
  std::string_view host = text.substr(0, colon);
  bool hasBrackets = host.starts_with('[') && host.ends_with(']');
  to.host = hasBrackets ? host.substr(1, host.size() - 2) : host;
  to.port = port;
  return true;
}

namespace {
struct Setting {
  std::string_view option;
  std::string_view expected;
  bool (*parse)(std::string_view text, service::Options &to);
};
} // namespace

static constexpr Setting settings[] = {
    {"--listen", "HOST:PORT", parseAddress},
    {"--workers", "a count from 1 to 4096",
     [](auto text, auto &to) {
       return parseCount(text, to.workers) && to.workers > 0 &&
              to.workers <= 4096;
     }},
    {"--queue", "a count",
     [](auto text, auto &to) { return parseCount(text, to.queue.emplace()); }},
    {"--time-limit", "a positive number of seconds",
     [](auto text, auto &to) {
       return parseSeconds(text, to.timeLimit) && to.timeLimit.count() > 0;
     }},
    {"--memory-limit", "a size of at least 64M",
     [](auto text, auto &to) {
       return parseSize(text, to.memoryLimit) && to.memoryLimit >= 64 << 20;
     }},
    {"--max-body", "a size from 1K to 1G",
     [](auto text, auto &to) {
       return parseSize(text, to.maxBodyBytes) && to.maxBodyBytes >= 1 << 10 &&
              to.maxBodyBytes <= 1 << 30;
     }},
    {"--client-timeout", "a positive number of seconds",
     [](auto text, auto &to) {
       return parseSeconds(text, to.clientTimeout) &&
              to.clientTimeout.count() > 0;
     }}};

static Result<service::Options> makeOptions(const Arguments &arguments) {
  if (!arguments.positional.empty())
    return makeUsageError("unexpected argument '" +
                          arguments.positional.front() + "'");
  service::Options result{
      .token = getEnvToken("TILEC_SERVER_TOKEN"),
      .isOpenToAll = arguments.has("--no-auth"),
      .workerCommand = {"tile-serve", std::string(workerFlag)}};
  if (result.isOpenToAll && !result.token.empty())
    return makeUsageError("--no-auth is given, but TILEC_SERVER_TOKEN is set");
  for (const Setting &setting : settings)
    if (std::optional<std::string> text = arguments.get(setting.option);
        text && !setting.parse(*text, result))
      return makeUsageError(std::string(setting.option) + " takes " +
                            std::string(setting.expected) + ", not '" + *text +
                            "'");
  return result;
}

static int run(const Command &command, const Arguments &arguments) {
  Result<service::Options> chosen = makeOptions(arguments);
  if (!chosen)
    return command.failUsage(chosen.error());
  Result<> served = service::serve(*chosen, [&](const std::string &url) {
    command.print("tile-serve is listening on " + url + "\n");
  });
  if (served)
    return 0;
  return served.error().kind == ErrorKind::Argument
             ? command.failUsage(served.error())
             : command.fail(served.error());
}

int main(int argc, char **argv) {
  if (argc == 2 && argv[1] == workerFlag)
    return service::runWorker();
  return Command{"tile-serve", help, options, run}.main(argc, argv);
}
