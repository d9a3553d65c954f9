#ifndef TILEC_LIB_CACHE_REMOTE_WEBIDENTITY_H
#define TILEC_LIB_CACHE_REMOTE_WEBIDENTITY_H

#include "AWS.h"

namespace tilec::remote {

/// The temporary keys of a role, from STS's AssumeRoleWithWebIdentity. Safe to
/// share between threads. Its errors quote neither the token nor the server.
class WebIdentity {
public:
  WebIdentity(AWSRole role, std::chrono::milliseconds timeout,
              const TLSFiles &tls);

  /// Asks STS at the first call, and again shortly before the key expires. The
  /// token is read each time, since its issuer replaces it. If a renewal fails,
  /// the old key serves for as long as it is valid.
  Result<AWSKey> getKey() const;

private:
  struct Lease {
    AWSKey key;
    std::time_t renewal = 0;
    std::time_t expiry = 0;
  };
  Result<Lease> assumeRole() const;

  AWSRole role;
  HTTPClient client;
  /// Not held while STS is asked, or threads would time out one after another.
  mutable std::mutex mutex;
  mutable Lease lease;
};

} // namespace tilec::remote

#endif // TILEC_LIB_CACHE_REMOTE_WEBIDENTITY_H
