#ifndef TILEC_TOOLS_COMMANDLINE_H
#define TILEC_TOOLS_COMMANDLINE_H

#include "tilec/Support/Error.h"

#include "llvm/Support/JSON.h"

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

/// One line, with the object whose members `write` gives.
std::string formatObject(llvm::function_ref<void(llvm::json::OStream &)> write);

/// A path or a name may hold any bytes, and JSON only UTF-8.
llvm::json::Value toText(std::string_view bytes);

} // namespace tilec::tools

#endif // TILEC_TOOLS_COMMANDLINE_H
