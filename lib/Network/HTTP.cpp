#include "tilec/Network/HTTP.h"
#include "Curl.h"
#include "tilec/Support/Environment.h"
#include "tilec/Support/Spellings.h"

using namespace tilec;

Login tilec::chooseLogin(const URL &url, const std::string &token) {
  if (!url.user.empty() || !url.password.empty())
    return BasicLogin{url.user, url.password};
  if (!token.empty())
    return BearerLogin{token};
  return NetrcLogin{getEnvPath("NETRC").value_or("")};
}

std::string tilec::getEnvToken(const char *name) {
  // Spaces and quotes may be part of a password.
  const char *value = std::getenv(name);
  std::string token = value ? value : "";
  token.erase(token.find_last_not_of("\r\n") + 1);
  return token;
}

namespace {
/// Collects what libcurl receives, and stops the transfer past a limit.
struct Sink {
  size_t limit;
  std::string bytes;
  bool overflowed = false;

  static size_t append(char *data, size_t, size_t count, void *self) {
    Sink &sink = *static_cast<Sink *>(self);
    sink.overflowed = count > sink.limit - sink.bytes.size();
    if (sink.overflowed)
      return CURL_WRITEFUNC_ERROR;
    sink.bytes.append(data, count);
    return count;
  }
};
} // namespace

static constexpr size_t maxHeaderBytes = 256 << 10;

/// Returns the headers that the login needs.
static std::vector<std::string> setLogin(CurlHandle &handle,
                                         const Login &login) {
  if (const auto *bearer = std::get_if<BearerLogin>(&login))
    return {"Authorization: Bearer " + bearer->token};
  if (const auto *basic = std::get_if<BasicLogin>(&login)) {
    handle.set(CURLOPT_USERNAME, basic->user);
    handle.set(CURLOPT_PASSWORD, basic->password);
  }
  if (const auto *netrc = std::get_if<NetrcLogin>(&login)) {
    handle.set(CURLOPT_NETRC, long(CURL_NETRC_OPTIONAL));
    if (!netrc->file.empty())
      handle.set(CURLOPT_NETRC_FILE, netrc->file);
  }
  return {};
}

/// libcurl's list, pointing into `texts`.
static std::vector<curl_slist> makeList(std::vector<std::string> &texts) {
  std::vector<curl_slist> list(texts.size());
  for (size_t i = 0; i < list.size(); ++i)
    list[i] = {texts[i].data(), i + 1 < list.size() ? &list[i + 1] : nullptr};
  return list;
}

static Result<HTTPResponse> transfer(CurlHandle &handle,
                                     const HTTPRequest &request,
                                     const HTTPClient::Options &options) {
  handle.prepare(request.url, options.timeout, options.tls);
  handle.set(CURLOPT_CUSTOMREQUEST, request.method);
  handle.set(CURLOPT_USERAGENT, "tilec");
  std::vector<std::string> headers = setLogin(handle, request.login);
  headers.insert(headers.end(), request.headers.begin(), request.headers.end());
  if (request.body) {
    headers.push_back("Content-Type: " + request.contentType);
    handle.set(CURLOPT_POSTFIELDSIZE_LARGE, curl_off_t(request.body->size()));
    // Given null, libcurl would send standard input.
    handle.set(CURLOPT_POSTFIELDS,
               request.body->empty() ? "" : request.body->data());
  }
  for (const std::string &header : headers)
    if (header.find_first_of("\r\n") != std::string::npos)
      return Error{ErrorKind::Argument, "a token has a line break in it"};
  std::vector<curl_slist> list = makeList(headers);
  handle.set(CURLOPT_HTTPHEADER, list.empty() ? nullptr : list.data());

  Sink head{maxHeaderBytes};
  Sink body{options.maxBodyBytes};
  handle.set(CURLOPT_HEADERFUNCTION, Sink::append);
  handle.set(CURLOPT_HEADERDATA, &head);
  handle.set(CURLOPT_WRITEFUNCTION, Sink::append);
  handle.set(CURLOPT_WRITEDATA, &body);
  handle.set(CURLOPT_MAXFILESIZE_LARGE, curl_off_t(options.maxBodyBytes));
  Result<> done = handle.perform();
  HTTPResponse response{.body = std::move(body.bytes)};
  handle.curl.easyGetinfo(handle.easy, CURLINFO_RESPONSE_CODE,
                          &response.status);
  // The handle outlives the list and the sinks.
  handle.curl.easyReset(handle.easy);
  if (head.overflowed || body.overflowed)
    return handle.curl.makeError(CURLE_FILESIZE_EXCEEDED);
  if (!done)
    return done.error();
  return response;
}

HTTPClient::HTTPClient(Options options) : options(std::move(options)) {}

HTTPClient::~HTTPClient() = default;

Result<HTTPResponse> HTTPClient::send(const HTTPRequest &request) const {
  ForkGuard guard;
  Result<std::unique_ptr<CurlHandle>> handle = pool.take();
  if (!*handle)
    handle = CurlHandle::create();
  if (!handle)
    return handle.error();
  Result<HTTPResponse> response = transfer(**handle, request, options);
  if (response)
    pool.giveBack(std::move(*handle));
  return response;
}
