#ifndef TILEC_NETWORK_URL_H
#define TILEC_NETWORK_URL_H

#include "tilec/Support/Error.h"

namespace tilec {

/// `scheme://user:password@host:port/path`, with no query or fragment.
struct URL {
  /// In lower case.
  std::string scheme;
  /// These two are percent-decoded, and empty if absent.
  std::string user;
  std::string password;
  /// An IPv6 address keeps its brackets.
  std::string host;
  /// Empty if absent.
  std::string port;
  /// As written, less any final slash: empty, or starts with a slash.
  std::string path;

  /// Loads libcurl. An error never quotes `text`, which may hold a password.
  static Result<URL> parse(const std::string &text);

  /// `scheme://host:port`, which is safe to print.
  std::string getOrigin() const;

  bool isHTTP() const { return scheme == "http" || scheme == "https"; }
};

} // namespace tilec

#endif // TILEC_NETWORK_URL_H
