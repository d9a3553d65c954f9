#include "CommandLine.h"
#include "tilec/Cache/Root.h"
#include "tilec/Support/Bytes.h"

#include <algorithm>
#include <ctime>

using namespace tilec;
using namespace tilec::tools;

static constexpr std::string_view help = R"(usage: tile-cache COMMAND [--json]

Looks after the kernels that tilec has cached on disk.

  path            Print the cache's folder, which need not exist
  stats [--json]  Count the entries and their bytes
  list [--json]   Describe each entry
  verify          Check each entry, and name the damaged ones
  clear           Remove every entry, and no other file
  --version, --help

Exit status: 0, 1 for a damaged entry or a file error, 2 for wrong usage.
)";

using enum OptionKind;
static constexpr Option options[] = {{"--json", Flag},
                                     {"--max-size", Reserved},
                                     {"--policy", Reserved},
                                     {"--factor", Reserved}};

namespace {
struct Context {
  const Command &command;
  std::string root;
  /// Missing if the root is a private folder that is not there or not ours.
  std::optional<DiskStore> store;
  std::vector<DiskStore::File> files;
  bool json;
};

struct Subcommand {
  std::string_view name;
  /// Null if it is not supported yet.
  int (*run)(const Context &) = nullptr;
  bool takesJSON = false;
};
} // namespace

static int printPath(const Context &context) {
  return context.command.print(context.root + "\n");
}

static int printStats(const Context &context) {
  uint64_t bytes = 0;
  for (const DiskStore::File &file : context.files)
    bytes += file.bytes;
  if (context.json)
    return context.command.print(
        JSONObject()
            .addString("path", context.root)
            .addInteger("entries", context.files.size())
            .addInteger("bytes", bytes)
            .str() +
        "\n");
  return context.command.print("path     " + context.root + "\nentries  " +
                               std::to_string(context.files.size()) +
                               "\nbytes    " + std::to_string(bytes) + "\n");
}

static std::string formatTime(std::time_t time) {
  std::tm parts{};
  gmtime_r(&time, &parts);
  std::array<char, 40> text;
  return {text.data(),
          std::strftime(text.data(), text.size(), "%FT%TZ", &parts)};
}

static std::string pad(std::string text, size_t width) {
  text.resize(std::max(text.size(), width), ' ');
  return text + "  ";
}

static int printList(const Context &context) {
  std::string text;
  for (const auto &[key, bytes] : context.files) {
    std::optional<Entry> entry = context.store->find(key);
    if (!entry)
      continue;
    if (context.json)
      text += (text.empty() ? "" : ",\n ") +
              JSONObject()
                  .addString("key", toHex(key))
                  .addString("kernel", entry->kernel)
                  .addString("target", entry->target)
                  .addString("kind", entry->kind)
                  .addInteger("bytes", bytes)
                  .addInteger("created", entry->created)
                  .str();
    else
      text += pad(toHex(key).substr(0, 16), 0) +
              pad(formatTime(entry->created), 0) +
              pad(std::to_string(bytes), 7) + pad(entry->kind, 5) +
              pad(entry->target, 9) + entry->kernel + "\n";
  }
  return context.command.print(context.json ? "[" + text + "]\n" : text);
}

static int verify(const Context &context) {
  std::string text;
  size_t damaged = 0;
  for (const DiskStore::File &file : context.files) {
    if (context.store->find(file.key))
      continue;
    ++damaged;
    text += "damaged: " + context.root + "/" +
            DiskStore::getRelativePath(file.key) + "\n";
  }
  text += std::to_string(context.files.size() - damaged) + " sound, " +
          std::to_string(damaged) + " damaged\n";
  return context.command.print(text) != 0 || damaged != 0;
}

static int clear(const Context &context) {
  Result<> cleared = context.store ? context.store->clear() : Result<>();
  return cleared ? 0 : context.command.fail(cleared.error());
}

static constexpr Subcommand subcommands[] = {{"path", printPath},
                                             {"stats", printStats, true},
                                             {"list", printList, true},
                                             {"verify", verify},
                                             {"clear", clear},
                                             {"clean"},
                                             {"export"},
                                             {"import"},
                                             {"explain"}};

static Result<const Subcommand *> findSubcommand(const Arguments &arguments) {
  if (arguments.positional.empty())
    return makeUsageError("expected a command");
  const std::string &name = arguments.positional.front();
  const auto *found = std::ranges::find(subcommands, name, &Subcommand::name);
  if (found == std::end(subcommands))
    return makeUsageError("unknown command '" + name + "'");
  if (!found->run)
    return makeUsageError("'" + name + "' is not supported yet");
  if (arguments.positional.size() > 1)
    return makeUsageError("'" + name + "' takes no arguments");
  if (arguments.has("--json") && !found->takesJSON)
    return makeUsageError("'" + name + "' does not take --json");
  return found;
}

static int run(const Command &command, const Arguments &arguments) {
  Result<const Subcommand *> subcommand = findSubcommand(arguments);
  if (!subcommand)
    return command.failUsage(subcommand.error());

  CacheSettings settings = readCacheSettings();
  std::optional<PreferredRoot> root = getPreferredRoot(settings);
  bool isPrivate = needsPrivateFolder(root);
  Context context{
      command, isPrivate ? getPrivateFolderPath(settings) : root->path,
      isPrivate ? findPrivateFolder(settings) : DiskStore(root->path)};
  context.json = arguments.has("--json");
  if (context.store && (*subcommand)->run != printPath) {
    Result<std::vector<DiskStore::File>> files = context.store->list();
    if (!files)
      return command.fail(files.error());
    context.files = std::move(*files);
  }
  return (*subcommand)->run(context);
}

int main(int argc, char **argv) {
  return Command{"tile-cache", help, options, run}.main(argc, argv);
}
