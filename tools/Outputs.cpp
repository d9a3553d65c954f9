#include "Outputs.h"

#include <filesystem>

using namespace tilec;
namespace fs = std::filesystem;

bool tools::isSameFile(const std::string &first, const std::string &second) {
  std::error_code missing;
  if (fs::exists(first, missing))
    return fs::equivalent(first, second, missing);
  auto resolve = [&](const std::string &path) {
    return fs::weakly_canonical(fs::absolute(path, missing), missing);
  };
  fs::path resolved = resolve(first);
  return !resolved.empty() && resolved == resolve(second);
}

static Result<std::string> escape(const std::string &path) {
  std::string text;
  for (uint8_t c : path) {
    if (c < ' ' || c == ';' || c == '=' || c == '|' || c == '\\')
      return Error{ErrorKind::File,
                   "a depfile cannot name '" + path +
                       "': a path in one has no control character, ';', '=', "
                       "'|' or '\\'"};
    if (c == ' ' || c == '#' || c == ':')
      text += '\\';
    text.append(c == '$' ? 2 : 1, char(c));
  }
  return text;
}

Result<std::string> tools::writeDepfile(const std::string &target,
                                        std::span<const std::string> sources) {
  Result<std::string> head = escape(target);
  if (!head)
    return head;
  std::string rule = *head + ":", emptyRules;
  for (const std::string &source : sources) {
    Result<std::string> name = escape(source);
    if (!name)
      return name;
    rule += " \\\n  " + *name;
    if (&source != sources.data())
      emptyRules += *name + ":\n";
  }
  return rule + "\n" + emptyRules;
}
