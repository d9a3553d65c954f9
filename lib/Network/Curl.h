#ifndef TILEC_LIB_NETWORK_CURL_H
#define TILEC_LIB_NETWORK_CURL_H

#include "tilec/Network/Connection.h"

#include <chrono>
#include <memory>

// The replacements of what is deprecated are too new for some systems.
#define CURL_DISABLE_DEPRECATION
#include <curl/curl.h>

namespace tilec {

/// The functions of libcurl that tilec calls.
struct Curl {
  /// Loads and initializes the library at the first call.
  static const Result<Curl> &load();

  /// Has libcurl's fixed text for `code`. The detailed text could quote a URL
  /// or the server.
  Error makeError(CURLcode code) const;

  decltype(&curl_easy_init) easyInit;
  decltype(&curl_easy_cleanup) easyCleanup;
  decltype(&curl_easy_reset) easyReset;
  decltype(&curl_easy_setopt) easySetopt;
  decltype(&curl_easy_getinfo) easyGetinfo;
  decltype(&curl_easy_perform) easyPerform;
  decltype(&curl_easy_send) easySend;
  decltype(&curl_easy_recv) easyRecv;
  decltype(&curl_easy_strerror) easyStrerror;
  decltype(&curl_url) url;
  decltype(&curl_url_cleanup) urlCleanup;
  decltype(&curl_url_set) urlSet;
  decltype(&curl_url_get) urlGet;
  decltype(&curl_free) free;
};

/// An easy handle, with its connections. Use it inside a ForkGuard, since the
/// TLS library takes locks.
class CurlHandle {
public:
  static Result<std::unique_ptr<CurlHandle>> create();
  CurlHandle(const CurlHandle &) = delete;
  ~CurlHandle();

  /// Replaces all options by those that every transfer has.
  void prepare(const std::string &url, std::chrono::milliseconds timeout,
               const TLSFiles &tls);

  /// A failure is reported by `perform`, which then sends nothing.
  template <typename T>
  void set(CURLoption option, T value) {
    if (CURLcode code = curl.easySetopt(easy, option, value))
      refusal = code;
  }
  void set(CURLoption option, const std::string &text) {
    set(option, text.c_str());
  }

  Result<> perform();
  /// `makeError`, with the likely cause of a failure that TLS leaves vague.
  Error explain(CURLcode code) const;

  const Curl &curl;
  CURL *const easy;

private:
  CurlHandle(const Curl &curl, CURL *easy) : curl(curl), easy(easy) {}

  CURLcode refusal = CURLE_OK;
  bool usesTLS = false;
  bool hasCertificate = false;
};

} // namespace tilec

#endif // TILEC_LIB_NETWORK_CURL_H
