#include "tilec/Cache/Settings.h"
#include "tilec/Support/Environment.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

using namespace tilec;

std::string_view tilec::getName(CacheStatus status) {
  constexpr std::array names = {"off",  "miss",  "memory",
                                "disk", "layer", "remote"};
  return names[size_t(status)];
}

static constexpr std::initializer_list<std::string_view> policyNames = {
    "lru", "fifo", "version", "never"};

std::string_view tilec::getName(EvictionPolicy policy) {
  return policyNames.begin()[size_t(policy)];
}

// Each parser leaves `value` alone and returns false if it refuses `text`.

/// `names` are in the order of the type's values.
template <typename T>
static bool parseChoice(std::string_view text, T &value,
                        std::initializer_list<std::string_view> names) {
  const auto *found = std::ranges::find(names, text);
  if (found != names.end())
    value = T(found - names.begin());
  return found != names.end();
}

static bool parseNumber(std::string_view text, double &value, double limit) {
  double number = 0;
  auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  bool isValid = error == std::errc() && end == text.end() && number >= 0 &&
                 number <= limit;
  if (isValid)
    value = number;
  return isValid;
}

static constexpr double largestCount = 0x1p62;

static bool parseCount(std::string_view text, uint64_t &value) {
  double number = 0;
  if (!parseNumber(text, number, largestCount) || number != std::floor(number))
    return false;
  value = uint64_t(number);
  return true;
}

/// `1.5G`, `200 MB` or `64kib`. Every unit is a power of 1,024.
static bool parseSize(std::string_view text, uint64_t &value) {
  std::string digits(text);
  auto dropLast = [&](char letter) {
    bool isThere =
        !digits.empty() && std::tolower(uint8_t(digits.back())) == letter;
    if (isThere)
      digits.pop_back();
    return isThere;
  };
  dropLast('b');
  bool needsUnit = dropLast('i');
  double unit = 1;
  for (int power = 1; power <= 4 && unit == 1; ++power)
    if (dropLast(" kmgt"[power]))
      unit = std::ldexp(1, 10 * power);
  dropLast(' ');
  double number = 0;
  if ((needsUnit && unit == 1) ||
      !parseNumber(digits, number, largestCount / unit))
    return false;
  value = uint64_t(number * unit);
  return true;
}

static bool parseSeconds(std::string_view text,
                         std::chrono::milliseconds &value) {
  double seconds = 0;
  if (!parseNumber(text, seconds, 1e8))
    return false;
  value = std::chrono::milliseconds(std::llround(seconds * 1e3));
  return true;
}

static bool parsePaths(std::string_view text, std::vector<std::string> &value) {
  value.clear();
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find(':', start), text.size());
    if (end > start)
      value.emplace_back(text.substr(start, end - start));
  }
  return true;
}

static bool parseText(std::string_view text, std::string &value) {
  value = text;
  return true;
}

namespace {
struct Setting {
  std::string_view name;
  const char *variable;
  std::string_view expected;
  bool (*parse)(std::string_view text, CacheSettings &settings);
};
} // namespace

static constexpr Setting allSettings[] = {
    {"mode", "TILEC_CACHE", "off, memory or disk",
     [](auto text, auto &to) {
       return parseChoice(text, to.mode, {"off", "memory", "disk"});
     }},
    {"directory", "TILEC_CACHE_DIR", "a path",
     [](auto text, auto &to) { return parseText(text, to.directory); }},
    {"tmp_directory", "TILEC_TMP_DIR", "a path",
     [](auto text, auto &to) {
       return parseText(text, to.temporaryDirectory);
     }},
    {"max_size", "TILEC_CACHE_MAX_SIZE", "a size such as 500M or 2G",
     [](auto text, auto &to) { return parseSize(text, to.bounds.maxBytes); }},
    {"max_files", "TILEC_CACHE_MAX_FILES", "a count",
     [](auto text, auto &to) { return parseCount(text, to.bounds.maxFiles); }},
    {"policy", "TILEC_CACHE_POLICY", "lru, fifo, version or never",
     [](auto text, auto &to) {
       return parseChoice(text, to.bounds.policy, policyNames);
     }},
    {"factor", "TILEC_CACHE_FACTOR", "a number from 0 to 1",
     [](auto text, auto &to) {
       return parseNumber(text, to.bounds.cleanFactor, 1);
     }},
    {"memory_size", "TILEC_CACHE_MEMORY_SIZE", "a size such as 64M",
     [](auto text, auto &to) { return parseSize(text, to.memoryBytes); }},
    {"lock_timeout", "TILEC_CACHE_LOCK_TIMEOUT", "a number of seconds",
     [](auto text, auto &to) { return parseSeconds(text, to.lockTimeout); }},
    {"layers", "TILEC_CACHE_LAYERS", "a list of paths",
     [](auto text, auto &to) { return parsePaths(text, to.layers); }},
    {"remote", "TILEC_CACHE_REMOTE", "a URL",
     [](auto text, auto &to) { return parseText(text, to.remote); }},
    {"remote_timeout", "TILEC_CACHE_REMOTE_TIMEOUT", "a number of seconds",
     [](auto text, auto &to) { return parseSeconds(text, to.remoteTimeout); }},
    {"remote_read_only", "TILEC_CACHE_REMOTE_READ_ONLY", "0 or 1",
     [](auto text, auto &to) {
       return parseChoice(text, to.isRemoteReadOnly, {"0", "1"}) ||
              parseChoice(text, to.isRemoteReadOnly, {"false", "true"});
     }},
};

Result<> tilec::checkCacheOverrides(const CacheOverrides &overrides) {
  for (const auto &[name, text] : overrides) {
    const auto *setting = std::ranges::find(allSettings, name, &Setting::name);
    if (setting == std::end(allSettings))
      return Error{ErrorKind::Argument,
                   "the cache has no setting '" + name + "'"};
    if (CacheSettings unused; !setting->parse(text, unused))
      return Error{ErrorKind::Argument, "the cache's " + name + " is " +
                                            std::string(setting->expected) +
                                            ", not '" + text + "'"};
  }
  return {};
}

CacheSettings tilec::readCacheSettings(const CacheOverrides &overrides) {
  CacheSettings settings;
  for (const Setting &setting : allSettings) {
    if (auto given = overrides.find(std::string(setting.name));
        given != overrides.end())
      setting.parse(given->second, settings);
    else if (std::optional<std::string> text = getEnv(setting.variable);
             text && !setting.parse(*text, settings))
      warnAboutEnv(setting.variable, setting.expected);
  }
  return settings;
}
