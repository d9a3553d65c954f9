#ifndef TILEC_SUPPORT_QUANTITIES_H
#define TILEC_SUPPORT_QUANTITIES_H

#include <chrono>
#include <cstdint>
#include <string_view>

/// The numbers of settings and options, none of which is negative. Each parser
/// leaves `value` alone and returns false if it refuses `text`.
namespace tilec {

bool parseNumber(std::string_view text, double &value, double limit);
/// `100000`, `100_000` or `1e5`.
bool parseCount(std::string_view text, uint64_t &value);
/// `1.5G`, `200 MB` or `64kib`. Every unit is a power of 1,024.
bool parseSize(std::string_view text, uint64_t &value);
/// `1.5`, `500ms`, `30s`, `2 min` or `1h`.
bool parseSeconds(std::string_view text, std::chrono::milliseconds &value);

} // namespace tilec

#endif // TILEC_SUPPORT_QUANTITIES_H
