#include "tilec/Support/Checksum.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

using namespace tilec;

uint64_t tilec::hashBytes(std::string_view bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

static std::string getChecksum(std::string_view bytes) {
  XXH128_canonical_t checksum;
  static_assert(sizeof(checksum) == checksumBytes);
  XXH128_canonicalFromHash(&checksum, XXH3_128bits(bytes.data(), bytes.size()));
  return {std::begin(checksum.digest), std::end(checksum.digest)};
}

void tilec::appendChecksum(std::string &bytes) { bytes += getChecksum(bytes); }

std::optional<std::string_view> tilec::stripChecksum(std::string_view bytes) {
  if (bytes.size() < checksumBytes)
    return std::nullopt;
  std::string_view body = bytes.substr(0, bytes.size() - checksumBytes);
  return bytes.ends_with(getChecksum(body)) ? std::optional(body)
                                            : std::nullopt;
}
