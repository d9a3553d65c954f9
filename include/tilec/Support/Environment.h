#ifndef TILEC_SUPPORT_ENVIRONMENT_H
#define TILEC_SUPPORT_ENVIRONMENT_H

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tilec {

/// The value of a variable, without white space or quotes around it. An empty
/// value is the same as none.
std::optional<std::string> getEnv(const char *name);

/// Warns, once for each variable, that `name` is not `expected` ("a positive
/// integer") and says what is used in its place.
void warnAboutEnv(const char *name, std::string_view expected,
                  std::string_view instead = "the default");

/// The value of a variable that holds a positive integer. Anything else gets
/// one warning, and counts as unset.
std::optional<uint64_t> getEnvCount(const char *name);

/// The value of a variable that holds a flag of Spellings.h. Anything else gets
/// one warning.
bool getEnvFlag(const char *name, bool otherwise);

/// Prints `tilec: warning: message` to standard error, unless this process has
/// already warned about `topic`.
void warnOnce(std::string_view topic, std::string_view message);

/// Whether TILEC_LOG is set, and not to a false flag.
bool isLogging();

/// Prints `tilec: message` to standard error if `isLogging`.
void logMessage(std::string_view message);

} // namespace tilec

#endif // TILEC_SUPPORT_ENVIRONMENT_H
