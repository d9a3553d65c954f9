#include "tilec/Support/Environment.h"
#include "tilec/Support/ForkGuard.h"

#include <charconv>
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
  if (!value || !*value)
    return std::nullopt;
  return value;
}

void tilec::warnAboutEnv(const char *name, std::string_view expected) {
  warnOnce(name, std::string(name) + " is '" + getEnv(name).value_or("") +
                     "', which is not " + std::string(expected) +
                     "; using the default");
}

std::optional<uint64_t> tilec::getEnvCount(const char *name) {
  std::optional<std::string> text = getEnv(name);
  if (!text)
    return std::nullopt;
  uint64_t count = 0;
  const char *end = text->data() + text->size();
  if (std::from_chars(text->data(), end, count).ptr == end && count > 0)
    return count;
  warnAboutEnv(name, "a positive integer");
  return std::nullopt;
}

bool tilec::getEnvFlag(const char *name, bool otherwise) {
  std::optional<std::string> text = getEnv(name);
  if (text == "0" || text == "1")
    return text == "1";
  if (text)
    warnAboutEnv(name, "0 or 1");
  return otherwise;
}

void tilec::warnOnce(std::string_view topic, std::string_view message) {
  static std::mutex mutex;
  ForkSafeLock lock(mutex);
  static auto &topics = *new std::set<std::string>;
  if (topics.emplace(topic).second)
    printLine("warning: " + std::string(message));
}

bool tilec::isLogging() { return getEnv("TILEC_LOG").value_or("0") != "0"; }

void tilec::logMessage(std::string_view message) {
  if (isLogging())
    printLine(message);
}
