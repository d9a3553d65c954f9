#ifndef TILEC_LIB_CACHE_REMOTE_SIGNING_H
#define TILEC_LIB_CACHE_REMOTE_SIGNING_H

#include "tilec/Network/HTTP.h"

#include <ctime>

namespace tilec::remote {

struct AWSKey {
  std::string id;
  std::string secret;
  /// Empty unless the key is temporary.
  std::string sessionToken;
};

/// Adds the headers of AWS's Signature Version 4, which covers the body too.
/// The URL has a path, in S3's spelling, and no query.
///
/// libcurl can sign, but that of Ubuntu 22.04 leaves out the port and the
/// `x-amz-` headers, so S3 refuses its signatures.
void signForS3(HTTPRequest &request, const AWSKey &key,
               const std::string &region, std::time_t now);

} // namespace tilec::remote

#endif // TILEC_LIB_CACHE_REMOTE_SIGNING_H
