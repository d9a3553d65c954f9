#include "tilec/Network/URL.h"
#include "Curl.h"

#include <algorithm>

using namespace tilec;

Result<URL> URL::parse(const std::string &text) {
  const Result<Curl> &curl = Curl::load();
  if (!curl)
    return curl.error();
  auto refuse = [](const std::string &reason) {
    return Error{ErrorKind::Argument, "the URL is not valid (" + reason + ")"};
  };

  size_t start = text.find("://");
  if (start == std::string::npos)
    return refuse("it has no scheme://");
  // In `http://me:12/34@host`, the parser would take `me:12` for the server.
  if (text.find('@', text.find_first_of("/?#", start + 3)) != std::string::npos)
    return refuse("percent-encode any / ? # in a password, and @ in a path");
  // Versions of libcurl disagree on these.
  if (std::ranges::any_of(text, [](uint8_t byte) { return byte <= ' '; }))
    return refuse("it has a space or a control character");
  if (text.find('@') != text.rfind('@'))
    return refuse("percent-encode any @ in a user or a password");
  if (text.find_first_of("?#") != std::string::npos)
    return refuse("it cannot have a query or a fragment");

  std::unique_ptr<CURLU, decltype(curl->urlCleanup)> parsed(curl->url(),
                                                            curl->urlCleanup);
  CURLUcode failure = curl->urlSet(parsed.get(), CURLUPART_URL, text.c_str(),
                                   CURLU_NON_SUPPORT_SCHEME);
  if (failure)
    return refuse(failure == CURLUE_BAD_PORT_NUMBER
                      ? "its port is not a number up to 65535"
                      : "it has no host, or a character that is not allowed");
  auto get = [&](CURLUPart part, unsigned flags = 0) {
    char *value = nullptr;
    if (curl->urlGet(parsed.get(), part, &value, flags) == CURLUE_URLDECODE)
      failure = CURLUE_URLDECODE;
    std::string copy = value ? value : "";
    curl->free(value);
    return copy;
  };
  URL url{get(CURLUPART_SCHEME),
          get(CURLUPART_USER, CURLU_URLDECODE),
          get(CURLUPART_PASSWORD, CURLU_URLDECODE),
          get(CURLUPART_HOST),
          get(CURLUPART_PORT),
          get(CURLUPART_PATH)};
  if (failure)
    return refuse("its user or password has a control character");
  url.path.erase(url.path.find_last_not_of('/') + 1);
  return url;
}

std::string URL::getOrigin() const {
  return scheme + "://" + host + (port.empty() ? "" : ":" + port);
}
