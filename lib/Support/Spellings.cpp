#include "tilec/Support/Spellings.h"
#include "tilec/Support/Environment.h"
#include "tilec/Support/ForkGuard.h"

#include <algorithm>
#include <array>

#include <pwd.h>
#include <unistd.h>

using namespace tilec;

std::string_view tilec::unwrapSetting(std::string_view text) {
  constexpr std::string_view spaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
  text = text.substr(0, text.find_last_not_of(spaces) + 1);
  bool isQuoted = text.size() >= 2 && text.front() == text.back() &&
                  (text.front() == '"' || text.front() == '\'');
  return isQuoted ? text.substr(1, text.size() - 2) : text;
}

std::string tilec::toLowerCase(std::string_view text) {
  std::string lower(text);
  for (char &letter : lower)
    if (letter >= 'A' && letter <= 'Z')
      letter += 'a' - 'A';
  return lower;
}

bool tilec::parseFlag(std::string_view text, bool &value) {
  constexpr std::array yes = {"1",   "true", "t",      "y",
                              "yes", "on",   "enable", "enabled"};
  constexpr std::array no = {"0",   "false",   "f",        "n",   "no",
                             "off", "disable", "disabled", "none"};
  std::string word = toLowerCase(text);
  bool isYes = std::ranges::count(yes, word) != 0;
  if (!isYes && std::ranges::count(no, word) == 0)
    return false;
  value = isYes;
  return true;
}

bool tilec::meansOff(std::string_view text) {
  bool isOn = true;
  return parseFlag(text, isOn) && !isOn;
}

/// Of this process's user if `user` is empty.
static std::optional<std::string> findHome(const std::string &user) {
  if (std::optional<std::string> home = getEnv("HOME"); home && user.empty())
    return home;
  ForkGuard guard;
  passwd entry{};
  passwd *found = nullptr;
  std::string room(16384, '\0');
  if (user.empty())
    getpwuid_r(geteuid(), &entry, room.data(), room.size(), &found);
  else
    getpwnam_r(user.c_str(), &entry, room.data(), room.size(), &found);
  return found ? std::optional<std::string>(found->pw_dir) : std::nullopt;
}

bool tilec::parsePath(std::string_view text, std::string &value) {
  std::string first(text.substr(0, text.find('/')));
  std::optional<std::string> start = first;
  if (first.starts_with('~'))
    start = findHome(first.substr(1));
  else if (first.starts_with("${") && first.ends_with('}'))
    start = getEnv(first.substr(2, first.size() - 3).c_str());
  else if (first.starts_with('$'))
    start = getEnv(first.substr(1).c_str());
  if (start)
    value = start->append(text.substr(first.size()));
  return start.has_value();
}

std::optional<std::string> tilec::getEnvPath(const char *name) {
  std::optional<std::string> text = getEnv(name);
  if (std::string path; text && parsePath(*text, path))
    return path;
  if (text)
    warnAboutEnv(name, "a path that can be expanded");
  return std::nullopt;
}
