#include "tilec/Network/Connection.h"
#include "Curl.h"
#include "tilec/Support/Environment.h"
#include "tilec/Support/ForkGuard.h"
#include "tilec/Support/Spellings.h"

#include <climits>

#include <poll.h>

using namespace tilec;
using std::chrono::milliseconds;

Result<TLSFiles> TLSFiles::read(const std::string &prefix) {
  auto get = [](const std::string &name) {
    return getEnvPath(name.c_str()).value_or("");
  };
  TLSFiles files{get("SSL_CERT_FILE"), get(prefix + "_CERT"),
                 get(prefix + "_KEY")};
  if (files.certificate.empty() && !files.key.empty())
    return Error{ErrorKind::Argument,
                 prefix + "_KEY is set, but " + prefix + "_CERT is not"};
  return files;
}

static milliseconds getTimeLeft(Deadline deadline) {
  return std::chrono::ceil<milliseconds>(deadline - Deadline::clock::now());
}

Connection::Connection(std::unique_ptr<CurlHandle> handle)
    : handle(std::move(handle)) {}

Connection::~Connection() = default;

Result<std::unique_ptr<Connection>> Connection::open(const Address &address,
                                                     Deadline deadline) {
  ForkGuard guard;
  std::unique_ptr<CurlHandle> created = TRY(CurlHandle::create());
  CurlHandle &handle = *created;
  // The scheme only chooses TLS: libcurl stops before it would speak HTTP.
  URL url{.scheme = address.usesTLS ? "https" : "http",
          .host = address.host,
          .port = address.port};
  handle.prepare(url.getOrigin(), getTimeLeft(deadline), address.tls);
  handle.set(CURLOPT_CONNECT_ONLY, 1L);
  handle.set(CURLOPT_SSL_ENABLE_ALPN, 0L);
  handle.set(CURLOPT_PROXY, "");
  TRY(handle.perform());
  return std::unique_ptr<Connection>(new Connection(std::move(created)));
}

Result<> Connection::wait(short events, Deadline deadline) {
  pollfd request{-1, events, 0};
  handle->curl.easyGetinfo(handle->easy, CURLINFO_ACTIVESOCKET, &request.fd);
  long left = getTimeLeft(deadline).count();
  if (left <= 0)
    return handle->curl.makeError(CURLE_OPERATION_TIMEDOUT);
  poll(&request, 1, int(std::min<long>(left, INT_MAX)));
  return {};
}

Result<> Connection::send(std::string_view bytes, Deadline deadline) {
  ForkGuard guard;
  while (!bytes.empty()) {
    TRY(wait(POLLOUT, deadline));
    size_t count = 0;
    CURLcode code =
        handle->curl.easySend(handle->easy, bytes.data(), bytes.size(), &count);
    if (code == CURLE_OK)
      bytes.remove_prefix(count);
    else if (code != CURLE_AGAIN)
      return handle->explain(code);
  }
  return {};
}

Result<std::string> Connection::receive(Deadline deadline) {
  ForkGuard guard;
  if (Deadline::clock::now() >= deadline)
    return handle->curl.makeError(CURLE_OPERATION_TIMEDOUT);
  std::string bytes(64 << 10, '\0');
  size_t count = 0;
  CURLcode code = CURLE_OK;
  // Reading comes before waiting, since TLS may hold bytes that `poll` misses.
  while ((code = handle->curl.easyRecv(handle->easy, bytes.data(), bytes.size(),
                                       &count)) == CURLE_AGAIN)
    TRY(wait(POLLIN, deadline));
  if (code != CURLE_OK)
    return handle->explain(code);
  if (count == 0)
    return Error{ErrorKind::File, "the server closed the connection"};
  bytes.resize(count);
  return bytes;
}
