#ifndef TILEC_LIB_COMPILER_IRTEXT_H
#define TILEC_LIB_COMPILER_IRTEXT_H

#include <optional>
#include <string>
#include <string_view>

/// MLIR's parser has no limits: a little text can overflow its stack, or keep
/// it busy for hours. These look at the text first, in one pass.
namespace tilec {

/// Why `text` must not be parsed, if there is a reason.
std::optional<std::string> findParsingHazard(std::string_view text);

/// Whether `text` has a `#name =` or a `!name =`. Each can name the last one
/// twice, so the IR may be exponentially larger than its text.
bool definesAliases(std::string_view text);

} // namespace tilec

#endif // TILEC_LIB_COMPILER_IRTEXT_H
