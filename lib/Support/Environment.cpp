#include "tilec/Support/Environment.h"
#include "tilec/Support/ForkGuard.h"
#include "tilec/Support/Quantities.h"
#include "tilec/Support/Spellings.h"

#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <set>

using namespace tilec;

/// One write for the whole line, so that threads do not interleave.
static void printLine(std::string_view message) {
  std::string line = "tilec: " + std::string(message) + "\n";
  std::fwrite(line.data(), 1, line.size(), stderr);
}

std::optional<std::string> tilec::getEnv(const char *name) {
  const char *value = std::getenv(name);
  std::string_view text = unwrapSetting(value ? value : "");
  return text.empty() ? std::nullopt : std::optional<std::string>(text);
}

void tilec::warnAboutEnv(const char *name, std::string_view expected,
                         std::string_view instead) {
  warnOnce(name, std::string(name) + " is '" + getEnv(name).value_or("") +
                     "', which is not " + std::string(expected) + "; using " +
                     std::string(instead));
}

std::optional<uint64_t> tilec::getEnvCount(const char *name) {
  std::optional<std::string> text = getEnv(name);
  if (!text)
    return std::nullopt;
  if (uint64_t count = 0; parseCount(*text, count) && count > 0)
    return count;
  warnAboutEnv(name, "a positive integer");
  return std::nullopt;
}

bool tilec::getEnvFlag(const char *name, bool otherwise) {
  std::optional<std::string> text = getEnv(name);
  if (text && !parseFlag(*text, otherwise))
    warnAboutEnv(name, "true or false");
  return otherwise;
}

void tilec::warnOnce(std::string_view topic, std::string_view message) {
  static std::mutex mutex;
  ForkSafeLock lock(mutex);
  static auto &topics = *new std::set<std::string>;
  if (topics.emplace(topic).second)
    printLine("warning: " + std::string(message));
}

bool tilec::isLogging() {
  std::optional<std::string> text = getEnv("TILEC_LOG");
  return text && !meansOff(*text);
}

void tilec::logMessage(std::string_view message) {
  if (isLogging())
    printLine(message);
}
