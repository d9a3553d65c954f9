#include "tilec/Target/Ptxas.h"
#include "tilec/Support/Environment.h"
#include "tilec/Support/ForkGuard.h"
#include "tilec/Support/Pipes.h"
#include "tilec/Support/Process.h"
#include "tilec/Support/Quantities.h"
#include "tilec/Support/Spellings.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/FileSystem.h"

#include <atomic>
#include <fcntl.h>
#include <set>
#include <unistd.h>

using namespace tilec;
using llvm::StringRef;

static bool isELF(StringRef bytes) {
  return bytes.starts_with(llvm::ELF::ElfMagic);
}

static bool isProgram(const std::string &path) {
  return access(path.c_str(), X_OK) == 0 &&
         llvm::sys::fs::is_regular_file(path);
}

static std::atomic<double> timeoutOverride = 0;

double Ptxas::exchangeTimeout(double seconds) {
  return timeoutOverride.exchange(seconds);
}

static std::chrono::milliseconds getTimeout() {
  constexpr double year = 365 * 24 * 60 * 60;
  if (double seconds = timeoutOverride; seconds != 0)
    return std::chrono::ceil<std::chrono::milliseconds>(
        std::chrono::duration<double>(std::min(seconds, year)));
  if (std::optional<std::string> text = getEnv("TILEC_PTXAS_TIMEOUT")) {
    if (std::chrono::milliseconds asked{};
        parseSeconds(*text, asked) && asked.count() > 0)
      return asked;
    warnAboutEnv("TILEC_PTXAS_TIMEOUT", "a positive number of seconds");
  }
  return std::chrono::seconds(300);
}

std::vector<Ptxas> Ptxas::findAll(const std::vector<std::string> &directories) {
  std::vector<std::string> searchPath;
  std::string variable = getEnv("PATH").value_or("");
  for (StringRef directory : llvm::split(variable, ':'))
    if (!directory.empty())
      searchPath.push_back(directory.str());
  auto search = [&](const std::string &name, bool isNamed) {
    std::vector<Ptxas> found;
    for (const std::string &directory : searchPath)
      if (std::string path = directory + "/" + name; isProgram(path))
        found.push_back({path, isNamed});
    return found;
  };

  if (std::optional<std::string> name = getEnvPath("TILEC_PTXAS")) {
    if (meansOff(*name))
      return {};
    if (isProgram(*name))
      return {Ptxas(*name, /*isNamed=*/true)};
    if (std::vector<Ptxas> found = search(*name, /*isNamed=*/true);
        !found.empty())
      return {found.front()};
    warnAboutEnv("TILEC_PTXAS", "a program or 'none'");
  }
  if (std::optional<std::string> home = getEnvPath("CUDA_HOME"))
    searchPath.push_back(*home + "/bin");
  searchPath.emplace_back("/usr/local/cuda/bin");
  llvm::append_range(searchPath, directories);
  return search("ptxas", /*isNamed=*/false);
}

namespace {
struct Refusals {
  std::mutex mutex;
  /// Each is a path and an architecture.
  std::set<std::pair<std::string, std::string>> all;
};
} // namespace

/// Never destroyed, since other threads may compile while the process exits.
static Refusals &refusals = *new Refusals;

bool Ptxas::hasRefused(const std::string &architecture) const {
  ForkSafeLock lock(refusals.mutex);
  return !isNamed && refusals.all.contains({path, architecture});
}

/// Asking each assembler its release would slow every compile, so an old one is
/// known by its complaint.
Error Ptxas::classify(Error failure, const std::string &architecture) const {
  StringRef report = failure.details;
  bool lacksChip = report.contains("is not defined for option 'gpu-name'");
  if (isNamed || !(lacksChip || report.contains("Unsupported .version")))
    return failure;
  logMessage(path + " is too old for this kernel on " + architecture);
  // A kernel's version is its own, so only the chip is worth remembering.
  if (lacksChip) {
    ForkSafeLock lock(refusals.mutex);
    refusals.all.emplace(path, architecture);
  }
  failure.kind = ErrorKind::Unsupported;
  return failure;
}

Result<std::string> Ptxas::getIdentity() const {
  // Starting ptxas, or reading its tens of megabytes, takes longer than all the
  // rest of a cache hit, and it has no build id. But the two ends of an ELF
  // file hold the address and size of every section, which no two releases
  // share.
  constexpr off_t sampleBytes = 16 << 10;
  constexpr off_t largestWrapper = 4 << 20;
  FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  off_t size = lseek(file.get(), 0, SEEK_END);
  std::string ends(2 * sampleBytes, '\0');
  if (size > largestWrapper &&
      pread(file.get(), ends.data(), sampleBytes, 0) == sampleBytes &&
      pread(file.get(), &ends[sampleBytes], sampleBytes, size - sampleBytes) ==
          sampleBytes &&
      isELF(ends))
    return ends + std::to_string(size);

  // A wrapper can change the assembler that it runs, and also its flags.
  Result<std::string> version = runProcess({path, "--version"}, getTimeout());
  if (!version)
    return version;
  lseek(file.get(), 0, SEEK_SET);
  return *version + file.readAll(largestWrapper).value_or("");
}

/// The number in `<number> <unit>` in the assembler's report.
static std::optional<uint32_t> findCount(StringRef report, StringRef unit) {
  size_t end = report.rfind((" " + unit).str());
  uint32_t count = 0;
  if (end == StringRef::npos ||
      report.take_front(end).rsplit(' ').second.getAsInteger(10, count))
    return std::nullopt;
  return count;
}

/// An options file that gives ptxas the text itself. Nothing if the text has a
/// quotation mark, which ptxas would drop however it were escaped.
static std::optional<std::string> spellAsOption(StringRef text) {
  if (text.contains('"'))
    return std::nullopt;
  return "--input-as-string \"" + llvm::join(llvm::split(text, '\\'), "\\\\") +
         "\"";
}

constexpr llvm::StringLiteral warningPrefix = "\n// ptxas: ";

/// Losses of performance are "info" with a number, such as (C7510).
static void appendWarnings(StringRef report, std::string &ptx) {
  for (StringRef line : llvm::split(report, '\n')) {
    auto [kind, text] = line.split(" : ");
    if (kind.contains("warning") || text.starts_with("(C751"))
      ptx += (warningPrefix + text.trim()).str();
  }
}

llvm::SmallVector<StringRef> Ptxas::getWarnings(const Artifact &cubin) {
  llvm::SmallVector<StringRef> parts;
  StringRef(cubin.ptx).split(parts, warningPrefix);
  parts.erase(parts.begin());
  return parts;
}

std::string Ptxas::takePTX(Artifact &cubin) {
  std::string ptx = cubin.ptx.substr(0, cubin.ptx.find(warningPrefix));
  cubin.ptx.erase(0, ptx.size());
  return ptx;
}

Result<Artifact> Ptxas::assemble(Artifact ptx,
                                 const std::string &architecture) const {
  // ptxas seeks in its input, so that cannot be a pipe. Its options can, and
  // they carry a text that is over the file size limit.
  Result<FileDescriptor> file = createMemoryFile(ptx.image);
  std::optional<std::string> options = file ? "" : spellAsOption(ptx.image);
  if (!options)
    return file.error();

  // The text may ask for the instructions of this very chip.
  bool isSpecific =
      StringRef(ptx.image).contains("\n.target " + architecture + "a");
  std::string report;
  auto run = [&](const FileDescriptor &from,
                 const FileDescriptor &to) -> Result<> {
    const FileDescriptor &input = file ? *file : from;
    std::vector<std::string> command = {
        path, "-arch=" + architecture + (isSpecific ? "a" : ""),
        "-v", (file ? "" : "--options-file=") + input.getPath(),
        "-o", to.getPath()};
    if (StringRef(ptx.image).contains("\n\t.loc\t"))
      command.emplace_back("--generate-line-info");
    Result<std::string> output =
        runProcess(command, getTimeout(), {input.get(), to.get()});
    if (!output)
      return output.error();
    report = StringRef(*output).rtrim();
    return {};
  };
  Result<std::string> image = runThroughPipes(*options, run);
  if (!image)
    return classify(image.error(), architecture);
  if (!isELF(*image))
    return Error{ErrorKind::Tool, "'" + path + "' wrote no cubin", std::nullopt,
                 report};

  Artifact cubin = std::move(ptx);
  cubin.format = ImageFormat::Cubin;
  cubin.ptx = std::exchange(cubin.image, std::move(*image));
  appendWarnings(report, cubin.ptx);
  cubin.registers = findCount(report, "registers");
  cubin.spillBytes = findCount(report, "bytes spill stores");
  return cubin;
}
