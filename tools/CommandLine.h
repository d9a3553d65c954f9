#ifndef TILEC_TOOLS_COMMANDLINE_H
#define TILEC_TOOLS_COMMANDLINE_H

#include "tilec/Support/Error.h"

#include <map>
#include <span>
#include <string_view>
#include <vector>

/// What the commands share: arguments, exit statuses and JSON.
namespace tilec::tools {

enum class OptionKind : uint8_t {
  Flag,
  Value,
  /// Takes a value, and may be given many times.
  Values,
};

struct Option {
  std::string_view name;
  OptionKind kind;
};

struct Arguments {
  std::vector<std::string> positional;
  /// A flag has one empty value.
  std::map<std::string_view, std::vector<std::string>> options;

  bool has(std::string_view name) const { return options.contains(name); }
  std::optional<std::string> get(std::string_view name) const;
  std::vector<std::string> getAll(std::string_view name) const;
};

struct Command {
  std::string_view name;
  std::string_view help;
  /// Besides --help and --version.
  std::span<const Option> options;
  /// Returns the exit status.
  int (*run)(const Command &, const Arguments &);

  /// Takes `--name value`, `--name=value`, `-n value`, `-nvalue` and `--`.
  int main(int argc, char **argv) const;

  /// Each prints to standard error, and returns its exit status: 1, then 2.
  int fail(const Error &error) const;
  int failUsage(const Error &error) const;

  /// Writes to standard output, and returns 0 or the status of failing to.
  int print(std::string_view bytes) const;
};

Error makeUsageError(std::string message);

/// Builds one line of JSON.
class JSONObject {
public:
  JSONObject &addString(std::string_view name, std::string_view value);
  JSONObject &addInteger(std::string_view name, std::optional<int64_t> value);
  JSONObject &addNumber(std::string_view name, double value);
  JSONObject &addObject(std::string_view name, const JSONObject &value) {
    return add(name, value.str());
  }
  JSONObject &addObjects(std::string_view name,
                         std::span<const JSONObject> values);
  std::string str() const { return "{" + members + "}"; }

private:
  JSONObject &add(std::string_view name, const std::string &json);

  std::string members;
};

} // namespace tilec::tools

#endif // TILEC_TOOLS_COMMANDLINE_H
