#ifndef TILEC_LIB_CACHE_CHECKSUM_H
#define TILEC_LIB_CACHE_CHECKSUM_H

#include <optional>
#include <string>
#include <string_view>

/// XXH3-128 at the end of some bytes. It finds damage, and not forgery.
namespace tilec {

constexpr size_t checksumBytes = 16;

void appendChecksum(std::string &bytes);

/// What comes before the checksum, or nothing if that is wrong.
std::optional<std::string_view> stripChecksum(std::string_view bytes);

} // namespace tilec

#endif // TILEC_LIB_CACHE_CHECKSUM_H
