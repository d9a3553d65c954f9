#include "CommandLine.h"
#include "tilec/Compiler/Compiler.h"
#include "tilec/Support/File.h"
#include "tilec/Support/Spellings.h"

#include <algorithm>
#include <cstdio>

using namespace tilec;
using namespace tilec::tools;

Error tools::makeUsageError(std::string message) {
  return {ErrorKind::Argument, std::move(message)};
}

std::vector<std::string> Arguments::getAll(std::string_view name) const {
  return has(name) ? options.at(name) : std::vector<std::string>();
}

std::optional<std::string> Arguments::get(std::string_view name) const {
  return has(name) ? std::optional(options.at(name).front()) : std::nullopt;
}

/// The option's name, and its value if that is in the same word.
static std::pair<std::string, std::optional<std::string>>
splitOption(const std::string &word) {
  bool isLong = word.starts_with("--");
  size_t end = isLong ? word.find('=') : 2;
  if (end >= word.size())
    return {word, std::nullopt};
  // A shell expands `~` only at the start of a word.
  std::string value = word.substr(end + isLong);
  if (value.starts_with('~'))
    parsePath(word.substr(end + isLong), value);
  return {word.substr(0, end), value};
}

static Result<Arguments> parse(std::span<const Option> options,
                               std::span<char *> words) {
  Arguments arguments;
  bool optionsEnded = false;
  for (size_t i = 0; i < words.size(); ++i) {
    std::string word = words[i];
    if (optionsEnded || word.size() < 2 || word[0] != '-') {
      arguments.positional.push_back(word);
      continue;
    }
    if (word == "--") {
      optionsEnded = true;
      continue;
    }

    auto [name, value] = splitOption(word);
    auto option = std::ranges::find(options, name, &Option::name);
    if (option == options.end())
      return makeUsageError("unknown option '" + word + "'");
    if (option->kind != OptionKind::Values && arguments.has(name))
      return makeUsageError(name + " is given more than once");
    if (option->kind == OptionKind::Flag && value)
      return makeUsageError(name + " takes no value");
    if (option->kind != OptionKind::Flag) {
      if (!value && i + 1 < words.size())
        value = words[++i];
      if (!value || value->empty())
        return makeUsageError(name + " needs a value");
    }
    arguments.options[option->name].push_back(value.value_or(""));
  }
  return arguments;
}

int Command::main(int argc, char **argv) const {
  std::vector<Option> all(options.begin(), options.end());
  for (std::string_view flag : {"-h", "--help", "--version"})
    all.push_back({flag, OptionKind::Flag});
  Result<Arguments> arguments = parse(all, {argv + 1, argv + argc});
  if (!arguments)
    return failUsage(arguments.error());
  if (arguments->has("-h") || arguments->has("--help"))
    return print(help);
  if (arguments->has("--version"))
    return print(std::string(name) + " " + getBuildDescription() + "\n");
  return run(*this, *arguments);
}

static void printToStandardError(const std::string &text) {
  std::fwrite(text.data(), 1, text.size(), stderr);
}

int Command::fail(const Error &error) const {
  printToStandardError((error.location ? "" : std::string(name) + ": ") +
                       error.str() + "\n");
  return 1;
}

int Command::failUsage(const Error &error) const {
  fail(error);
  printToStandardError("Try '" + std::string(name) + " --help'.\n");
  return 2;
}

int Command::print(std::string_view bytes) const {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) == bytes.size() &&
      std::fflush(stdout) == 0)
    return 0;
  return fail(makeSystemError("cannot write to standard output"));
}

std::string
tools::formatObject(llvm::function_ref<void(llvm::json::OStream &)> write) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::json::OStream json(stream);
  json.object([&] { write(json); });
  return text;
}

llvm::json::Value tools::toText(std::string_view bytes) {
  return llvm::json::isUTF8(bytes) ? std::string(bytes)
                                   : llvm::json::fixUTF8(bytes);
}
