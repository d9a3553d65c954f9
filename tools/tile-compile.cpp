#include "CommandLine.h"
#include "Outputs.h"
#include "tilec/Artifact/CSource.h"
#include "tilec/Compiler/Bundling.h"
#include "tilec/Inspect/Report.h"
#include "tilec/Support/Environment.h"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <filesystem>

using namespace tilec;
using namespace tilec::tools;

static constexpr std::string_view help =
    R"(usage: tile-compile FILE --kernel SIGNATURE --target TARGET -o OUT [options]

Compiles a kernel in FILE, which is Python (never run) or tile IR (.mlir).

  --kernel SIGNATURE  The kernel and its parameters; tile IR needs none:
                      'add(float32[::1]@16, float32[:], float32[:], 1024)'
  --target TARGET     cpu (the default), sm_80, sm_90, gfx942, ...
  -o OUT              The file to write, or - for standard output
  --emit KIND         tile, llvm, asm or binary. The default follows from OUT:
                      .mlir, .ll, .ptx or .s, and binary for anything else
  --json              Print one line of facts about each result
  -I DIR              Also search DIR for imports
  --dump-dir DIR      Keep the IR of every stage in DIR
  --line-info         Put source lines in the binary, for profilers
  --report FILE.html  Also write a page about the compile; -o is then optional
  --remarks           Print what costs time, and why; -o is then optional
  --version, --help

With -o NAME.tilepack, writes a bundle of every --kernel for every --target:

  --header FILE.h     Also write a typed C launcher for each kernel
  --embed FILE.c      Also write the bundle as C source
  -j N                Run N compiles at a time; by default, one for each core

A file is written only if its bytes change. For build systems:

  --depfile FILE      Write the files that were read, as a rule for Make
  --stamp FILE        Touch FILE on success, and make it that rule's target

Exit status: 0, 1 for an error in the kernel or a file, 2 for wrong usage.
)";

using enum OptionKind;
static constexpr Option options[] = {
    {"--kernel", Values},  {"--target", Values},  {"-o", Value},
    {"--emit", Value},     {"--json", Flag},      {"-I", Values},
    {"--dump-dir", Value}, {"--line-info", Flag}, {"--depfile", Value},
    {"--header", Value},   {"--embed", Value},    {"--stamp", Value},
    {"-j", Value},         {"--report", Value},   {"--remarks", Flag}};

/// The options that name a file to write, in the order of writing. OUT comes
/// late, so that a failure leaves it as it was.
static constexpr std::array<std::string_view, 6> outputOptions = {
    "--depfile", "--header", "--embed", "--report", "-o", "--stamp"};

static constexpr size_t maxSourceBytes = 64 << 20;
static constexpr unsigned maxJobs = 1024;

namespace {
struct Request {
  std::string file;
  std::string output;
  /// None for tile IR.
  std::vector<Signature> signatures;
  std::vector<std::string> targets;
  CompileOptions options;
  unsigned jobs = 0;
  bool hasReport = false;
  bool hasRemarks = false;

  bool isBundle() const { return output.ends_with(".tilepack"); }
};

struct Product {
  std::vector<Compilation> compilations;
  /// The bytes of each file, by the option that names it.
  std::map<std::string_view, std::string> files;
  /// The files that were read, FILE first.
  std::vector<std::string> sources;
};
} // namespace

static Result<Emit> chooseEmit(const std::optional<std::string> &kind,
                               std::string_view output) {
  if (kind ? kind == "tile" : output.ends_with(".mlir"))
    return Emit::Tile;
  if (kind ? kind == "llvm" : output.ends_with(".ll"))
    return Emit::LLVM;
  if (kind ? kind == "asm" : output.ends_with(".ptx") || output.ends_with(".s"))
    return Emit::Assembly;
  if (!kind || kind == "binary")
    return Emit::Binary;
  return makeUsageError("--emit takes tile, llvm, asm or binary, not '" +
                        *kind + "'");
}

static Result<unsigned> parseJobs(const std::string &text) {
  unsigned jobs = 0;
  const char *end = text.data() + text.size();
  if (std::from_chars(text.data(), end, jobs).ptr == end && jobs >= 1 &&
      jobs <= maxJobs)
    return jobs;
  return makeUsageError("-j takes 1 to " + std::to_string(maxJobs) + ", not '" +
                        text + "'");
}

/// Fails if an output is one of `sources`, or another output.
static Result<> checkOutputs(const Arguments &arguments,
                             std::span<const std::string> sources) {
  std::vector<std::pair<std::string, std::string>> taken;
  for (const std::string &source : sources)
    taken.emplace_back(taken.empty() ? "FILE" : "an import", source);
  for (std::string_view option : outputOptions) {
    std::optional<std::string> path = arguments.get(option);
    if (!path || (option == "-o" && path == "-"))
      continue;
    std::string role(option == "-o" ? "OUT" : option);
    for (const auto &[otherRole, other] : taken)
      if (isSameFile(*path, other))
        return makeUsageError(role + " would replace " + otherRole + ", '" +
                              other + "'");
    taken.emplace_back(role, *path);
  }
  return {};
}

static Result<> checkCombination(const Arguments &arguments,
                                 const Request &request) {
  if (request.isBundle() && request.file.ends_with(".mlir"))
    return makeUsageError(
        "a bundle is made from Python source, since tile IR has no signature");
  if (request.isBundle() && request.options.emit != Emit::Binary)
    return makeUsageError(
        "a bundle holds binaries, so it takes no other --emit");
  for (std::string option : {"--kernel", "--target"})
    if (!request.isBundle() && arguments.getAll(option).size() > 1)
      return makeUsageError("more than one " + option +
                            " needs a bundle: -o NAME.tilepack");
  for (std::string option : {"--header", "--embed"})
    if (!request.isBundle() && arguments.has(option))
      return makeUsageError(option + " needs a bundle: -o NAME.tilepack");
  for (std::string option : {"--report", "--remarks"})
    if (arguments.has(option) && request.isBundle())
      return makeUsageError(option + " is about one kernel, and not a bundle");
  for (std::string suffix : {".ptx", ".cubin", ".hsaco"})
    if (request.output.ends_with(suffix) && !arguments.has("--target"))
      return makeUsageError("a " + suffix +
                            " file needs the --target of a GPU");
  if ((request.output == "-" || request.output.empty()) &&
      arguments.has("--depfile") && !arguments.has("--stamp"))
    return makeUsageError("--depfile needs a file as OUT, or --stamp");
  return checkOutputs(arguments, {&request.file, 1});
}

static Result<std::vector<Signature>>
parseSignatures(const std::vector<std::string> &texts) {
  if (texts.empty())
    return makeUsageError("--kernel SIGNATURE is required for Python source");
  std::vector<Signature> signatures;
  for (const std::string &text : texts)
    signatures.push_back(TRY(Signature::parse(text)));
  return signatures;
}

static Result<Request> makeRequest(const Arguments &arguments) {
  if (arguments.positional.size() != 1)
    return makeUsageError("expected one FILE, but got " +
                          std::to_string(arguments.positional.size()));
  if (arguments.get("-o").value_or("").empty() && !arguments.has("--report") &&
      !arguments.has("--remarks"))
    return makeUsageError("-o OUT is required");
  Request request{arguments.positional.front(),
                  arguments.get("-o").value_or("")};

  Emit emit = TRY(chooseEmit(arguments.get("--emit"), request.output));
  request.options = {arguments.get("--target").value_or("cpu"), emit,
                     arguments.get("--dump-dir").value_or("")};
  request.options.lineInfo = arguments.has("--line-info");
  request.hasReport = arguments.has("--report");
  request.hasRemarks = arguments.has("--remarks");
  TRY(checkCombination(arguments, request));

  if (!request.file.ends_with(".mlir"))
    request.signatures = TRY(parseSignatures(arguments.getAll("--kernel")));
  request.targets = TRY(getBundleTargets(
      arguments.has("--target") ? arguments.getAll("--target")
                                : std::vector{request.options.target}));
  request.jobs =
      TRY(arguments.has("-j") ? parseJobs(*arguments.get("-j")) : 0U);
  return request;
}

static Result<std::string> makeReport(const KernelSource &source,
                                      const Request &request) {
  CompileOptions options{.target = request.options.target, .keepsTileIR = true};
  Compilation binary = TRY(compile(source, options));
  // Tile IR can name any file in a location, and must not get it read.
  auto read = [&](const std::string &file) {
    bool isKnown =
        std::holds_alternative<PythonKernel>(source) || file == request.file;
    Result<std::string> text = isKnown ? readFile(file, maxSourceBytes) : "";
    return text ? *text : "";
  };
  return inspect::writeReport(binary.artifact, binary.tileIR, read);
}

static Result<> printRemarks(const KernelSource &source,
                             const Request &request) {
  Result<Compilation> binary =
      compile(source, {.target = request.options.target, .keepsTileIR = true});
  if (!binary)
    return binary.error();
  auto remarks = TRY(inspect::findRemarks(binary->artifact, binary->tileIR));
  for (const inspect::Remark &remark : remarks)
    std::fputs((remark.str() + "\n").c_str(), stderr);
  return {};
}

static Result<Product> makeImage(const KernelSource &source,
                                 const Request &request) {
  Compilation result = TRY(compile(source, request.options));
  Product product{{result}};
  if (!request.output.empty())
    product.files["-o"] = result.artifact.image;
  if (request.hasReport)
    product.files["--report"] = TRY(makeReport(source, request));
  if (request.hasRemarks)
    TRY(printRemarks(source, request));
  return product;
}

static Result<Product> makeImage(frontend::FileHost &host,
                                 const Request &request) {
  const Signature &signature = request.signatures.front();
  auto function = TRY(host.findKernel(signature.kernel));
  return makeImage(PythonKernel{*function, signature}, request);
}

static Result<Product> makeBundle(frontend::FileHost &host,
                                  const Arguments &arguments,
                                  const Request &request) {
  BundleCompilation result =
      TRY(compileBundle(host, request.signatures, request.targets,
                        request.options, request.jobs));
  Product product{std::move(result.compilations)};
  std::string name = std::filesystem::path(request.output).stem();
  product.files["-o"] = writeBundle(result.variants);
  if (arguments.has("--header"))
    product.files["--header"] = writeCHeader(name, result.variants);
  if (arguments.has("--embed"))
    product.files["--embed"] = writeCEmbedding(name, product.files["-o"]);
  return product;
}

static Result<Product> compileFile(const Arguments &arguments,
                                   const Request &request) {
  std::string text = TRY(readFile(request.file, maxSourceBytes));
  frontend::FileHost host(request.file, text, arguments.getAll("-I"));
  Result<Product> product =
      request.signatures.empty()
          ? makeImage(TileIRKernel{request.file, text}, request)
      : request.isBundle() ? makeBundle(host, arguments, request)
                           : makeImage(host, request);
  if (product) {
    product->sources = host.getImportedFiles();
    product->sources.insert(product->sources.begin(), request.file);
  }
  return product;
}

static Result<> save(const Arguments &arguments, Product &product) {
  TRY(checkOutputs(arguments, product.sources));
  std::optional<std::string> stamp = arguments.get("--stamp");
  if (arguments.has("--depfile"))
    product.files["--depfile"] = TRY(
        writeDepfile(stamp ? *stamp : *arguments.get("-o"), product.sources));
  for (std::string_view option : outputOptions)
    if (auto file = product.files.find(option); file != product.files.end())
      TRY(updateFile(*arguments.get(option), file->second));
  return stamp ? replaceFile(*stamp, "") : Result<>();
}

static std::string describe(const Compilation &result) {
  const Artifact &artifact = result.artifact;
  return formatObject([&](llvm::json::OStream &json) {
    json.attribute("kernel", toText(artifact.signature.kernel));
    json.attribute("target", artifact.target);
    json.attribute("key", result.key);
    json.attribute("cache", toText(getName(result.cache)));
    json.attribute("entry", artifact.entry);
    json.attribute("threads", artifact.threads);
    json.attribute("shared_bytes", artifact.sharedBytes);
    json.attribute("registers", artifact.registers);
    json.attribute("spill_bytes", artifact.spillBytes);
    json.attribute("cluster_size", artifact.clusterSize);
    json.attribute("seconds", result.seconds);
    json.attribute("assembler_seconds", result.assemblerSeconds);
    json.attribute("signature", toText(artifact.signature.parametersStr()));
  });
}

static int run(const Command &command, const Arguments &arguments) {
  Result<Request> request = makeRequest(arguments);
  if (!request)
    return command.failUsage(request.error());
  Result<Product> product = compileFile(arguments, *request);
  if (!product)
    return command.fail(product.error());

  std::string printed;
  for (const Compilation &result : product->compilations) {
    if (request->options.emit == Emit::Binary &&
        result.artifact.format == ImageFormat::PTX)
      warnOnce("ptxas", "there is no ptxas that is new enough, so the output "
                        "is PTX, not a cubin");
    printed += arguments.has("--json") ? describe(result) + "\n" : "";
  }
  if (request->output == "-") {
    std::fputs(printed.c_str(), stderr);
    printed = std::move(product->files.extract("-o").mapped());
  }
  if (Result<> saved = save(arguments, *product); !saved)
    return command.fail(saved.error());
  return command.print(printed);
}

int main(int argc, char **argv) {
  return Command{"tile-compile", help, options, run}.main(argc, argv);
}
