#include "Curl.h"
#include "tilec/Support/ForkGuard.h"
#include "tilec/Support/Library.h"

#include <algorithm>
#include <climits>

#include <fcntl.h>

using namespace tilec;

/// That of the oldest system that the wheel is for, RHEL 9.
static constexpr const char *neededVersion = "libcurl 7.76 or later";

static Result<Curl> loadCurl() {
  Result<Library> library =
      Library::open("libcurl", {"libcurl.so.4", "libcurl-gnutls.so.4"});
  if (!library)
    return library.error();
  Curl curl{};
  decltype(&curl_global_init) globalInit = nullptr;
  library->bind(globalInit, "curl_global_init");
  library->bind(curl.easyInit, "curl_easy_init");
  library->bind(curl.easyCleanup, "curl_easy_cleanup");
  library->bind(curl.easyReset, "curl_easy_reset");
  library->bind(curl.easySetopt, "curl_easy_setopt");
  library->bind(curl.easyGetinfo, "curl_easy_getinfo");
  library->bind(curl.easyPerform, "curl_easy_perform");
  library->bind(curl.easySend, "curl_easy_send");
  library->bind(curl.easyRecv, "curl_easy_recv");
  library->bind(curl.easyStrerror, "curl_easy_strerror");
  library->bind(curl.url, "curl_url");
  library->bind(curl.urlCleanup, "curl_url_cleanup");
  library->bind(curl.urlSet, "curl_url_set");
  library->bind(curl.urlGet, "curl_url_get");
  library->bind(curl.free, "curl_free");
  TRY(library->checkBound(neededVersion));
  if (CURLcode code = globalInit(CURL_GLOBAL_DEFAULT))
    return curl.makeError(code);
  return curl;
}

const Result<Curl> &Curl::load() {
  ForkGuard guard;
  static const auto &curl = *new Result<Curl>(loadCurl());
  return curl;
}

Error Curl::makeError(CURLcode code) const {
  if (code == CURLE_OPERATION_TIMEDOUT)
    return {ErrorKind::Timeout, "no full answer in time"};
  if (code == CURLE_UNKNOWN_OPTION)
    return {ErrorKind::Unsupported,
            std::string("tilec needs ") + neededVersion};
  return {ErrorKind::File, easyStrerror(code)};
}

Result<std::unique_ptr<CurlHandle>> CurlHandle::create() {
  const Result<Curl> &curl = Curl::load();
  if (!curl)
    return curl.error();
  CURL *easy = curl->easyInit();
  if (!easy)
    return curl->makeError(CURLE_FAILED_INIT);
  return std::unique_ptr<CurlHandle>(new CurlHandle(*curl, easy));
}

CurlHandle::~CurlHandle() {
  ForkGuard guard;
  curl.easyCleanup(easy);
}

static int closeOnExec(void *, curl_socket_t socket, curlsocktype) {
  fcntl(socket, F_SETFD, FD_CLOEXEC);
  return CURL_SOCKOPT_OK;
}

void CurlHandle::prepare(const std::string &url,
                         std::chrono::milliseconds timeout,
                         const TLSFiles &tls) {
  curl.easyReset(easy);
  refusal = CURLE_OK;
  usesTLS = url.starts_with("https:");
  hasCertificate = !tls.certificate.empty();
  set(CURLOPT_URL, url);
  set(CURLOPT_PROTOCOLS, long(CURLPROTO_HTTP | CURLPROTO_HTTPS));
  // To libcurl, zero is no limit.
  set(CURLOPT_TIMEOUT_MS, std::clamp<long>(timeout.count(), 1, INT_MAX));
  // Or a timeout would still wait for a name server that does not answer.
  // Before 7.87 it does, and refuses the option.
  curl.easySetopt(easy, CURLOPT_QUICK_EXIT, 1L);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_TCP_KEEPALIVE, 1L);
  set(CURLOPT_SOCKOPTFUNCTION, closeOnExec);
  if (!tls.authorities.empty())
    set(CURLOPT_CAINFO, tls.authorities);
  if (hasCertificate) {
    set(CURLOPT_SSLCERT, tls.certificate);
    set(CURLOPT_SSLKEY, tls.key.empty() ? tls.certificate : tls.key);
    // Or OpenSSL would ask at the terminal for that of an encrypted key.
    set(CURLOPT_KEYPASSWD, "");
  }
}

Error CurlHandle::explain(CURLcode code) const {
  if (hasCertificate &&
      (code == CURLE_SSL_CERTPROBLEM || code == CURLE_BAD_FUNCTION_ARGUMENT))
    return {ErrorKind::File, "the client certificate and its key are not "
                             "readable, unencrypted PEM files of one pair"};
  Error error = curl.makeError(code);
  // In TLS 1.3, a server refuses a client only after the handshake.
  if (usesTLS && (code == CURLE_SSL_CONNECT_ERROR || code == CURLE_SEND_ERROR ||
                  code == CURLE_RECV_ERROR))
    error.message += hasCertificate
                         ? " (the server may not trust the client certificate)"
                         : " (the server may want a client certificate)";
  return error;
}

Result<> CurlHandle::perform() {
  if (CURLcode code = refusal ? refusal : curl.easyPerform(easy))
    return explain(code);
  return {};
}
