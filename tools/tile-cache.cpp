#include "CommandLine.h"
#include "tilec/Cache/Explain.h"
#include "tilec/Cache/Export.h"
#include "tilec/Cache/Root.h"
#include "tilec/Compiler/Compiler.h"
#include "tilec/Compiler/Tuning.h"
#include "tilec/Support/Bytes.h"

#include "llvm/ADT/StringExtras.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <ctime>

using namespace tilec;
using namespace tilec::tools;
using std::to_string;

static constexpr std::string_view help = R"(usage: tile-cache COMMAND [options]

Looks after the kernels that tilec has cached on disk.

  path                  Print the cache's folder, which need not exist
  stats [--json]        Count the entries and their bytes
  list [--json]         Describe each entry, the oldest first
  tunings [--json]      Show each tuning's winner, and every candidate's time
  explain [KERNEL|KEY]  Say why each kernel, or this one, was last compiled
  verify                Check each entry, and name the damaged ones
  clean                 If the cache is over a cap, trim it
    --max-size SIZE       The cap on bytes, such as 500M
    --max-files COUNT     The cap on entries
    --policy POLICY       What goes first: lru, fifo, version or never
    --factor SHARE        How much of the cap to free, from 0 to 1
  clear                 Remove every entry, and no other file
  export FILE           Write every entry to one file
  import FILE           Add the entries of such a file
  --version, --help

Exit status: 0, 1 for a damaged entry or a file error, 2 for wrong usage.
)";

using enum OptionKind;
static constexpr Option options[] = {{"--json", Flag},
                                     {"--max-size", Value},
                                     {"--max-files", Value},
                                     {"--policy", Value},
                                     {"--factor", Value}};

namespace {
struct Context {
  const Command &command;
  CacheSettings settings;
  ActiveRoot root;
  bool json;
  std::optional<std::string> operand;

  Result<std::vector<DiskStore::File>> listFiles() const {
    return root.store ? root.store->list() : std::vector<DiskStore::File>();
  }
};

struct Subcommand {
  std::string_view name;
  /// Returns the exit status.
  Result<int> (*run)(const Context &);
  enum Takes : uint8_t { Nothing, JSON, Bounds, File, Name } takes = Nothing;
};
} // namespace

static Result<int> printPath(const Context &context) {
  return context.command.print(context.root.path + "\n");
}

static Result<int> printStats(const Context &context) {
  std::vector<DiskStore::File> files = TRY(context.listFiles());
  auto [bytes, entries] = getUsage(files);
  const CacheBounds &bounds = context.settings.bounds;
  std::string policy(getName(bounds.policy));
  if (context.json)
    return context.command.print(formatObject([&](llvm::json::OStream &json) {
                                   json.attribute("path",
                                                  toText(context.root.path));
                                   json.attribute("entries", entries);
                                   json.attribute("bytes", bytes);
                                   json.attribute("max_files", bounds.maxFiles);
                                   json.attribute("max_size", bounds.maxBytes);
                                   json.attribute("policy", policy);
                                 }) +
                                 "\n");
  return context.command.print(
      "path     " + context.root.path + "\nentries  " + to_string(entries) +
      " of " + to_string(bounds.maxFiles) + "\nbytes    " + to_string(bytes) +
      " of " + to_string(bounds.maxBytes) + "\npolicy   " + policy + "\n");
}

namespace {
struct Listed {
  Entry labels;
  DiskStore::File file;

  std::time_t getCreated() const { return labels.created / 1'000'000'000; }
  std::time_t getUsed() const {
    return std::chrono::system_clock::to_time_t(file.used);
  }
};
} // namespace

/// The sound entries of the root, the oldest first.
static Result<std::vector<Listed>> listEntries(const Context &context) {
  std::vector<DiskStore::File> files = TRY(context.listFiles());
  std::vector<Listed> items;
  for (const DiskStore::File &file : files)
    if (std::string bytes = context.root.store->read(file.key).value_or("");
        Entry::isSound(bytes, file.key))
      items.push_back({*Entry::decodeLabels(bytes), file});
  std::ranges::sort(items, {},
                    [](const Listed &item) { return item.labels.created; });
  return items;
}

static void writeMembers(llvm::json::OStream &json, const Listed &item) {
  json.attribute("key", toHex(item.labels.key));
  json.attribute("kernel", toText(item.labels.kernel));
  json.attribute("target", toText(item.labels.target));
  json.attribute("kind", toText(item.labels.kind));
  json.attribute("bytes", item.file.bytes);
  json.attribute("created", item.getCreated());
  json.attribute("last_used", item.getUsed());
  json.attributeObject("fields", [&] {
    for (const KeyField &field : item.labels.fields)
      json.attribute(*toText(field.name).getAsString(), toText(field.text));
  });
}

static std::string formatArray(std::span<const std::string> objects) {
  return "[" + llvm::join(objects, ",\n ") + "]\n";
}

static std::string formatTime(std::time_t time) {
  std::tm parts{};
  gmtime_r(&time, &parts);
  std::array<char, 40> text;
  return {text.data(),
          std::strftime(text.data(), text.size(), "%FT%TZ", &parts)};
}

static std::string formatRow(std::array<std::string, 7> cells) {
  constexpr std::array<size_t, 6> widths = {16, 20, 20, 7, 5, 9};
  std::string row;
  for (size_t i = 0; i < widths.size(); ++i) {
    cells[i].resize(std::max(cells[i].size(), widths[i]) + 2, ' ');
    row += cells[i];
  }
  return row + cells.back() + "\n";
}

static Result<int> printList(const Context &context) {
  std::vector<Listed> items = TRY(listEntries(context));
  if (context.json) {
    std::vector<std::string> objects;
    for (const Listed &item : items)
      objects.push_back(formatObject(
          [&](llvm::json::OStream &json) { writeMembers(json, item); }));
    return context.command.print(formatArray(objects));
  }
  std::string text;
  if (!items.empty())
    text = formatRow(
        {"KEY", "CREATED", "LAST USED", "BYTES", "KIND", "TARGET", "KERNEL"});
  for (const Listed &item : items)
    text += formatRow(
        {toHex(item.labels.key).substr(0, 16), formatTime(item.getCreated()),
         formatTime(item.getUsed()), to_string(item.file.bytes),
         item.labels.kind, item.labels.target, item.labels.kernel});
  return context.command.print(text);
}

static void writeMembers(llvm::json::OStream &json, const Timing &timing) {
  json.attribute("config", toText(timing.name));
  if (timing.samples == 0) {
    json.attribute("error", toText(timing.errorClass));
    json.attribute("message", toText(timing.errorMessage));
    return;
  }
  json.attribute("mean_us", timing.meanMicroseconds);
  json.attribute("error_margin_us", timing.marginMicroseconds);
  json.attribute("num_samples", timing.samples);
}

static std::string describeTuningInJSON(const Listed &item,
                                        const TuningRecord &record) {
  return formatObject([&](llvm::json::OStream &json) {
    writeMembers(json, item);
    json.attribute("winner", toText(record.winner));
    json.attributeArray("candidates", [&] {
      for (const Timing &timing : record.timings)
        json.object([&] { writeMembers(json, timing); });
    });
  });
}

static std::string describeTuning(const Entry &labels,
                                  const TuningRecord &record) {
  std::string text = describe(labels) + "\n";
  for (const KeyField &field : labels.fields)
    if (field.name == "device" || field.name == "shapes")
      text += "  " + field.name + ": " + field.text + "\n";
  for (const Timing &timing : record.timings) {
    text += timing.name == record.winner ? "  * " : "    ";
    std::array<char, 64> time;
    std::snprintf(time.data(), time.size(), "%.1f +- %.1f us",
                  timing.meanMicroseconds, timing.marginMicroseconds);
    const std::string &message = timing.errorMessage;
    text +=
        timing.name + ": " +
        (timing.samples ? time.data()
                        : "failed: " + message.substr(0, message.find('\n'))) +
        "\n";
  }
  return text;
}

static Result<int> printTunings(const Context &context) {
  std::vector<Listed> items = TRY(listEntries(context));
  std::vector<std::string> objects;
  std::string text;
  for (const Listed &item : items) {
    if (item.labels.kind != TuningRecord::kind)
      continue;
    Entry entry = context.root.store->find(item.file.key).value_or(Entry());
    if (auto record = TuningRecord::deserialize(entry.payload)) {
      objects.push_back(describeTuningInJSON(item, *record));
      text += describeTuning(entry, *record);
    }
  }
  return context.command.print(context.json ? formatArray(objects) : text);
}

/// The labels in the roots and layers by kernel, each kernel's oldest first.
static std::map<std::string, std::vector<Entry>>
listByKernel(const CacheSettings &settings) {
  std::map<Key, Entry> distinct;
  auto add = [&](const Store &store) {
    for (Entry &labels : store.listLabels())
      distinct.try_emplace(labels.key, std::move(labels));
  };
  std::ranges::for_each(findReadableRoots(settings), add);
  for (const std::string &path : settings.layers)
    if (std::shared_ptr<const Store> layer = openLayer(path))
      add(*layer);

  std::map<std::string, std::vector<Entry>> kernels;
  for (auto &[key, labels] : distinct)
    kernels[labels.kernel].push_back(std::move(labels));
  for (auto &[kernel, entries] : kernels)
    std::ranges::sort(entries, {}, &Entry::created);
  return kernels;
}

static Result<int> explain(const Context &context) {
  auto kernels = listByKernel(context.settings);
  const std::optional<std::string> &name = context.operand;
  // `add` is both a kernel and the start of a key.
  bool isKernel = name && kernels.contains(*name);
  auto isWanted = [&](const Entry &entry) {
    return !name || (isKernel ? entry.kernel == *name
                              : toHex(entry.key).starts_with(*name));
  };
  std::string text;
  for (const auto &[kernel, entries] : kernels)
    if (auto newest = std::find_if(entries.rbegin(), entries.rend(), isWanted);
        newest != entries.rend())
      text += describe(*newest) + ": " +
              explainMiss(*newest, {entries.begin(), newest.base() - 1}) + "\n";
  if (name && text.empty())
    return Error{ErrorKind::Argument,
                 "the cache has no kernel or key '" + *name + "'"};
  return context.command.print(text.empty() ? "the cache is empty\n" : text);
}

static Result<int> verify(const Context &context) {
  std::vector<DiskStore::File> files = TRY(context.listFiles());
  std::string text;
  uint64_t sound = 0, damaged = 0;
  for (const DiskStore::File &file : files) {
    std::string path =
        context.root.path + "/" + DiskStore::getRelativePath(file.key);
    std::optional<std::string> bytes = context.root.store->read(file.key);
    if (!bytes && errno == ENOENT)
      continue; // Evicted meanwhile.
    if (bytes && Entry::isSound(*bytes, file.key)) {
      ++sound;
      continue;
    }
    ++damaged;
    text += (bytes ? "damaged: " + path
                   : makeSystemError("cannot read " + path).message) +
            "\n";
  }
  text += to_string(sound) + " sound, " + to_string(damaged) + " damaged\n";
  return context.command.print(text) != 0 || damaged != 0;
}

static Result<int> clean(const Context &context) {
  Trim trimmed = TRY(context.root.store
                         ? trim(*context.root.store, context.settings.bounds,
                                getBuildDescription())
                         : Trim());
  auto format = [](Usage usage) {
    return to_string(usage.files) + " (" + to_string(usage.bytes) + " bytes)";
  };
  return context.command.print(format(trimmed.removed) + " removed, " +
                               format(trimmed.kept) + " kept\n");
}

static Result<int> clear(const Context &context) {
  if (context.root.store)
    TRY(context.root.store->clear());
  return 0;
}

static Result<int> exportFile(const Context &context) {
  uint64_t count = TRY(exportEntries(context.root.store, *context.operand));
  // Not to standard output, which FILE may be.
  std::fputs((to_string(count) + " exported\n").c_str(), stderr);
  return 0;
}

static Result<int> importFile(const Context &context) {
  ExportFile file = TRY(ExportFile::open(*context.operand));
  DiskStore store = TRY(createActiveRoot(context.settings));
  Imported counts = TRY(importEntries(file, store, context.settings.bounds,
                                      getBuildDescription()));
  auto [added, alreadyThere, overTheCap, damaged] = counts;
  return context.command.print(to_string(added) + " added, " +
                               to_string(alreadyThere) + " already there, " +
                               to_string(overTheCap) + " over the cap, " +
                               to_string(damaged) + " damaged\n") != 0 ||
         damaged != 0;
}

static constexpr Subcommand subcommands[] = {
    {"path", printPath},
    {"stats", printStats, Subcommand::JSON},
    {"list", printList, Subcommand::JSON},
    {"tunings", printTunings, Subcommand::JSON},
    {"explain", explain, Subcommand::Name},
    {"verify", verify},
    {"clean", clean, Subcommand::Bounds},
    {"clear", clear},
    {"export", exportFile, Subcommand::File},
    {"import", importFile, Subcommand::File}};

static Result<const Subcommand *> findSubcommand(const Arguments &arguments) {
  if (arguments.positional.empty())
    return makeUsageError("expected a command");
  const std::string &name = arguments.positional.front();
  const auto *found = std::ranges::find(subcommands, name, &Subcommand::name);
  if (found == std::end(subcommands))
    return makeUsageError("unknown command '" + name + "'");

  size_t operands = arguments.positional.size() - 1;
  if (found->takes == Subcommand::File) {
    if (operands != 1)
      return makeUsageError("'" + name + "' takes one FILE");
  } else if (operands > (found->takes == Subcommand::Name)) {
    return makeUsageError("too many arguments for '" + name + "'");
  }
  for (const auto &[option, values] : arguments.options)
    if (found->takes !=
        (option == "--json" ? Subcommand::JSON : Subcommand::Bounds))
      return makeUsageError("'" + name + "' does not take " +
                            std::string(option));
  return found;
}

/// `--max-size` is the setting `max_size`, and so on.
static CacheOverrides getOverrides(const Arguments &arguments) {
  CacheOverrides overrides;
  for (const auto &[option, values] : arguments.options)
    if (option != "--json") {
      std::string setting(option.substr(2));
      std::ranges::replace(setting, '-', '_');
      overrides[setting] = values.front();
    }
  return overrides;
}

static int run(const Command &command, const Arguments &arguments) {
  Result<const Subcommand *> subcommand = findSubcommand(arguments);
  if (!subcommand)
    return command.failUsage(subcommand.error());
  CacheOverrides overrides = getOverrides(arguments);
  if (Result<> checked = checkCacheOverrides(overrides); !checked)
    return command.failUsage(checked.error());

  CacheSettings settings = readCacheSettings(overrides);
  if (settings.hasNoRoot)
    return command.fail({ErrorKind::Argument,
                         "TILEC_CACHE_DIR says that there is no root; "
                         "unset it, or name a folder"});
  Context context{command, settings, findActiveRoot(settings),
                  arguments.has("--json")};
  if (arguments.positional.size() > 1)
    context.operand = arguments.positional.back();
  Result<int> status = (*subcommand)->run(context);
  return status ? *status : command.fail(status.error());
}

int main(int argc, char **argv) {
  return Command{"tile-cache", help, options, run}.main(argc, argv);
}
