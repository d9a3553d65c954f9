#ifndef TILEC_LIB_SERVICE_ORDER_H
#define TILEC_LIB_SERVICE_ORDER_H

#include "tilec/Cache/Entry.h"
#include "tilec/Compiler/Serving.h"

namespace tilec::service {

/// The body of `POST /v1/compile`.
struct SourceRequest {
  std::string source;
  std::string signature;
  std::string target;
  Emit emit = Emit::Binary;
};

/// A request for a compile, as it came. The answer depends on nothing else.
struct Order {
  /// From the URL of the keyed route; empty for source.
  std::string key;
  std::string json;

  /// A cryptographic digest of all of it, so that only equal orders share an
  /// answer, whatever key they claim.
  Key getDigest() const;

  /// Checks the shape of the JSON, and not what its strings mean.
  Result<std::variant<SourceRequest, KeyedRequest>> parse() const;

  /// For the way to a worker.
  std::string serialize() const;
  static Order deserialize(std::string_view bytes);
};

} // namespace tilec::service

#endif // TILEC_LIB_SERVICE_ORDER_H
