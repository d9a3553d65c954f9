#ifndef TILEC_LIB_CACHE_REMOTE_AWS_H
#define TILEC_LIB_CACHE_REMOTE_AWS_H

#include "Signing.h"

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

/// An IAM role whose keys STS gives in exchange for an OpenID Connect token.
struct AWSRole {
  std::string arn;
  std::string sessionName;
  std::string tokenFile;
  std::string stsURL;
};

/// How to reach a bucket, from its `s3://` URL, AWS's variables and its shared
/// files, in that order. No service is asked, and no program is run.
class S3Settings {
public:
  /// `tls` holds unless AWS's settings name other authorities.
  static Result<S3Settings> read(const URL &url, const TLSFiles &tls);

  /// For settings with no `role`. A key from a file is read again at each call,
  /// since temporary ones are renewed there. An empty one means that requests
  /// are anonymous.
  AWSKey getKey() const;

  /// The HTTP URL of the bucket and prefix, with no final slash.
  std::string baseURL;
  std::string region;
  TLSFiles tls;
  std::optional<AWSRole> role;

private:
  Result<> findCredentials(const URL &url, AWSProfile::Values &values);

  /// Empty if that is left to the role or the profile.
  AWSKey key;
  AWSProfile profile;
};

} // namespace tilec::remote

#endif // TILEC_LIB_CACHE_REMOTE_AWS_H
