#include "CommandLine.h"
#include "tilec/Compiler/Compiler.h"
#include "tilec/Frontend/FileHost.h"
#include "tilec/Support/Environment.h"
#include "tilec/Support/File.h"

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
  --json              Print one line of facts about the result
  -I DIR              Also search DIR for imports
  --dump-dir DIR      Keep the IR of every stage in DIR
  --version, --help

Exit status: 0, 1 for an error in the kernel or a file, 2 for wrong usage.
)";

using enum OptionKind;
static constexpr Option options[] = {
    {"--kernel", Values},   {"--target", Values},      {"-o", Value},
    {"--emit", Value},      {"--json", Flag},          {"-I", Values},
    {"--dump-dir", Value},  {"--line-info", Reserved}, {"--depfile", Reserved},
    {"--header", Reserved}, {"-j", Reserved},          {"--report", Reserved}};

static constexpr size_t maxSourceBytes = 64 << 20;

namespace {
struct Request {
  std::string file;
  std::string output;
  /// None for tile IR.
  std::optional<Signature> signature;
  std::vector<std::string> importPaths;
  CompileOptions options;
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

static Result<Request> makeRequest(const Arguments &arguments) {
  if (arguments.positional.size() != 1)
    return makeUsageError("expected one FILE, but got " +
                          std::to_string(arguments.positional.size()));
  if (!arguments.has("-o"))
    return makeUsageError("-o OUT is required");
  Request request{arguments.positional.front(), *arguments.get("-o")};
  if (arguments.getAll("--kernel").size() > 1 ||
      arguments.getAll("--target").size() > 1 ||
      request.output.ends_with(".tilepack"))
    return makeUsageError(
        "bundles of several kernels or targets are not supported yet");
  if (std::error_code missing;
      std::filesystem::equivalent(request.file, request.output, missing))
    return makeUsageError("OUT would replace FILE, '" + request.file + "'");

  if (!request.file.ends_with(".mlir")) {
    if (!arguments.has("--kernel"))
      return makeUsageError("--kernel SIGNATURE is required for Python source");
    Result<Signature> signature = Signature::parse(*arguments.get("--kernel"));
    if (!signature)
      return signature.error();
    request.signature = std::move(*signature);
  }

  Result<Emit> emit = chooseEmit(arguments.get("--emit"), request.output);
  if (!emit)
    return emit.error();
  request.importPaths = arguments.getAll("-I");
  request.options = {arguments.get("--target").value_or("cpu"), *emit,
                     arguments.get("--dump-dir").value_or("")};
  if (Result<> known = checkTarget(request.options.target); !known)
    return known.error();
  return request;
}

static Result<Compilation> compileFile(const Request &request) {
  Result<std::string> text = readFile(request.file, maxSourceBytes);
  if (!text)
    return text.error();
  if (!request.signature)
    return compile(TileIRKernel{request.file, *text}, request.options);

  frontend::FileHost host(request.file, std::move(*text), request.importPaths);
  auto function = host.findKernel(request.signature->kernel);
  if (!function)
    return function.error();
  return compile(PythonKernel{**function, *request.signature}, request.options);
}

static std::string describe(const Compilation &result) {
  const Artifact &artifact = result.artifact;
  return JSONObject()
      .addString("kernel", artifact.signature.kernel)
      .addString("target", artifact.target)
      .addString("key", result.key)
      .addString("cache", getName(result.cache))
      .addString("entry", artifact.entry)
      .addInteger("threads", artifact.threads)
      .addInteger("shared_bytes", artifact.sharedBytes)
      .addInteger("registers", artifact.registers)
      .addInteger("spill_bytes", artifact.spillBytes)
      .addNumber("seconds", result.seconds)
      .addNumber("assembler_seconds", result.assemblerSeconds)
      .str();
}

static int run(const Command &command, const Arguments &arguments) {
  Result<Request> request = makeRequest(arguments);
  if (!request)
    return command.failUsage(request.error());
  Result<Compilation> result = compileFile(*request);
  if (!result)
    return command.fail(result.error());

  const Artifact &artifact = result->artifact;
  if (request->options.emit == Emit::Binary &&
      artifact.format == ImageFormat::PTX)
    warnOnce("ptxas", "there is no ptxas, so the output is PTX, not a cubin");

  std::string json = arguments.has("--json") ? describe(*result) + "\n" : "";
  if (request->output == "-") {
    std::fputs(json.c_str(), stderr);
    return command.print(artifact.image);
  }
  if (Result<> saved = replaceFile(request->output, artifact.image); !saved)
    return command.fail(saved.error());
  return command.print(json);
}

int main(int argc, char **argv) {
  return Command{"tile-compile", help, options, run}.main(argc, argv);
}
