#ifndef TILEC_SUPPORT_PERCENT_H
#define TILEC_SUPPORT_PERCENT_H

#include <string>
#include <string_view>

namespace tilec {

/// Writes `%XX`, in upper case, for `%` and each byte that is not plain.
std::string encodePercents(std::string_view text, bool (*isPlain)(char));
/// A `%` that two hexadecimal digits do not follow stays as it is.
std::string decodePercents(std::string_view text);

} // namespace tilec

#endif // TILEC_SUPPORT_PERCENT_H
