#ifndef TILEC_LIB_CACHE_REMOTE_AWS_H
#define TILEC_LIB_CACHE_REMOTE_AWS_H

#include "tilec/Network/HTTP.h"

#include <map>

namespace tilec::remote {

/// A named profile of AWS's shared `config` and `credentials` files.
struct AWSProfile {
  std::string name;
  std::string configFile;
  std::string credentialsFile;

  using Values = std::map<std::string, std::string>;
  /// A nested value has a name such as `s3.endpoint_url`. Nothing if neither
  /// file has the profile.
  std::optional<Values> read() const;
};

/// How to reach a bucket, from its `s3://` URL, AWS's variables and its shared
/// files, in that order. No service is asked, and no program is run.
class S3Settings {
public:
  static Result<S3Settings> read(const URL &url);

  /// A key from a file is read again at each call, since temporary ones are
  /// renewed there. With no key anywhere, requests are anonymous.
  Login getLogin() const;

  /// The HTTP URL of the bucket and prefix, with no final slash.
  std::string baseURL;
  std::string authorities;

private:
  /// Has no key if that is left to the profile.
  S3Login login;
  AWSProfile profile;
};

} // namespace tilec::remote

#endif // TILEC_LIB_CACHE_REMOTE_AWS_H
