#include "tilec/Cache/Settings.h"
#include "tilec/Support/Environment.h"
#include "tilec/Support/Quantities.h"
#include "tilec/Support/Spellings.h"

#include <algorithm>
#include <array>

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
  const auto *found = std::ranges::find(names, toLowerCase(text));
  if (found != names.end())
    value = T(found - names.begin());
  return found != names.end();
}

static bool parseMode(std::string_view text, CacheMode &value) {
  bool isOn = false;
  if (!parseFlag(text, isOn))
    return parseChoice(text, value, {"off", "memory", "disk"});
  value = isOn ? CacheMode::Disk : CacheMode::Off;
  return true;
}

static bool parsePaths(std::string_view text, std::vector<std::string> &value) {
  std::vector<std::string> paths;
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find(':', start), text.size());
    if (end > start &&
        !parsePath(text.substr(start, end - start), paths.emplace_back()))
      return false;
  }
  value = std::move(paths);
  return true;
}

namespace {
struct Setting {
  std::string_view name;
  const char *variable;
  std::string_view expected;
  bool (*parse)(std::string_view text, CacheSettings &settings);
  /// Replaces a value that is not understood, where the default would do what
  /// the user may have meant to forbid.
  std::string_view safeSide;
};
} // namespace

static constexpr Setting allSettings[] = {
    {"mode", "TILEC_CACHE", "off, memory or disk",
     [](auto text, auto &to) { return parseMode(text, to.mode); }, "off"},
    {"directory", "TILEC_CACHE_DIR", "a path",
     [](auto text, auto &to) { return parsePath(text, to.directory); }},
    {"tmp_directory", "TILEC_TMP_DIR", "a path",
     [](auto text, auto &to) {
       return parsePath(text, to.temporaryDirectory);
     }},
    {"max_size", "TILEC_CACHE_MAX_SIZE", "a size such as 500M or 2G",
     [](auto text, auto &to) { return parseSize(text, to.bounds.maxBytes); }},
    {"max_files", "TILEC_CACHE_MAX_FILES", "a count",
     [](auto text, auto &to) { return parseCount(text, to.bounds.maxFiles); }},
    {"policy", "TILEC_CACHE_POLICY", "lru, fifo, version or never",
     [](auto text, auto &to) {
       return parseChoice(meansOff(text) ? "never" : text, to.bounds.policy,
                          policyNames);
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
     [](auto text, auto &to) {
       return parsePaths(meansOff(text) ? "" : text, to.layers);
     }},
    {"remote", "TILEC_CACHE_REMOTE", "a URL",
     [](auto text, auto &to) {
       to.remote = meansOff(text) ? "" : text;
       return true;
     }},
    {"remote_timeout", "TILEC_CACHE_REMOTE_TIMEOUT", "a number of seconds",
     [](auto text, auto &to) { return parseSeconds(text, to.remoteTimeout); }},
    {"remote_read_only", "TILEC_CACHE_REMOTE_READ_ONLY", "true or false",
     [](auto text, auto &to) { return parseFlag(text, to.isRemoteReadOnly); },
     "true"},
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
        given != overrides.end()) {
      setting.parse(given->second, settings);
      continue;
    }
    std::optional<std::string> text = getEnv(setting.variable);
    if (!text || setting.parse(*text, settings))
      continue;
    if (setting.safeSide.empty()) {
      warnAboutEnv(setting.variable, setting.expected);
    } else {
      warnAboutEnv(setting.variable, setting.expected, setting.safeSide);
      setting.parse(setting.safeSide, settings);
    }
  }
  // As cuTile's variable is. A short word may well be meant as a folder.
  if (settings.directory.size() > 2 && meansOff(settings.directory)) {
    settings.directory.clear();
    settings.hasNoRoot = true;
    settings.mode = std::min(settings.mode, CacheMode::Memory);
  }
  return settings;
}
