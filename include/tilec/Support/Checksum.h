#ifndef TILEC_SUPPORT_CHECKSUM_H
#define TILEC_SUPPORT_CHECKSUM_H

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// Checksums find damage, and not forgery. Byte formats depend on their values.
namespace tilec {

/// XXH3-64.
uint64_t hashBytes(std::string_view bytes);

constexpr size_t checksumBytes = 16;

/// Puts XXH3-128 at the end of `bytes`.
void appendChecksum(std::string &bytes);

/// What comes before the checksum, or nothing if that is wrong.
std::optional<std::string_view> stripChecksum(std::string_view bytes);

} // namespace tilec

#endif // TILEC_SUPPORT_CHECKSUM_H
