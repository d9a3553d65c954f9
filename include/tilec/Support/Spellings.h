#ifndef TILEC_SUPPORT_SPELLINGS_H
#define TILEC_SUPPORT_SPELLINGS_H

#include <optional>
#include <string>
#include <string_view>

/// The words and paths of settings, as people type them. Quantities.h has the
/// numbers. Each parser leaves `value` alone and returns false if it refuses
/// `text`.
namespace tilec {

/// `text` without the white space and the pair of quotes around it, which files
/// of variables leave in.
std::string_view unwrapSetting(std::string_view text);

std::string toLowerCase(std::string_view text);

/// `1`, `true`, `yes`, `on` and `enabled`, their opposites, and `none`, in any
/// case.
bool parseFlag(std::string_view text, bool &value);

/// Whether `text` is a false flag, which may stand for any optional setting.
bool meansOff(std::string_view text);

/// Expands a first component of `~`, `~user`, `$NAME` or `${NAME}`, as a shell
/// would have. Refuses one that names nothing.
bool parsePath(std::string_view text, std::string &value);

/// The path that a variable holds. One that `parsePath` refuses gets one
/// warning, and counts as unset.
std::optional<std::string> getEnvPath(const char *name);

} // namespace tilec

#endif // TILEC_SUPPORT_SPELLINGS_H
