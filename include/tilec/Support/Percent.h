#ifndef TILEC_SUPPORT_PERCENT_H
#define TILEC_SUPPORT_PERCENT_H

#include <string>
#include <string_view>

/// How a path is written in PTX, where ptxas reads only ASCII and no escapes.
namespace tilec {

/// Writes `%XX` for `%`, `"`, `\` and any byte that is not printable ASCII.
std::string encodePercents(std::string_view text);
/// A `%` that two hexadecimal digits do not follow stays as it is.
std::string decodePercents(std::string_view text);

} // namespace tilec

#endif // TILEC_SUPPORT_PERCENT_H
