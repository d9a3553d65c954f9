#include "Job.h"
#include "tilec/Support/Bytes.h"
#include "tilec/Support/Environment.h"
#include "tilec/Target/Ptxas.h"

#include <chrono>

using namespace tilec;
using std::chrono::steady_clock;

static std::string getKindName(ImageFormat format) {
  constexpr std::array names = {"tile",  "llvm",  "asm", "ptx",
                                "cubin", "hsaco", "so"};
  return names[size_t(format)];
}

static KeyBuilder makeBaseKey(tile::KernelOp kernel, const Backend &backend,
                              const CompileOptions &options) {
  // The generic form has every attribute, whatever a custom printer leaves out,
  // and no locations.
  std::string ir;
  llvm::raw_string_ostream stream(ir);
  kernel->print(stream, mlir::OpPrintingFlags()
                            .printGenericOpForm()
                            .assumeVerified()
                            .useLocalScope());

  // A new option stops this from compiling, until it is put in the key or is
  // known to leave the result alone. `emit` is there as the format.
  const auto &[target, emit, dumpDirectory, runWithoutHost] = options;
  const auto [triple, cpu, features] = backend.getMachine();
  return KeyBuilder()
      .set("ir", ir)
      .set("target", target)
      .set("machine", triple + " " + cpu + " " + features)
      .set("compiler", getBuildDescription());
}

Job::Job(tile::KernelOp kernel, const Backend &backend,
         const CompileOptions &options, Cache &cache)
    : kernel(kernel), backend(backend), options(options), cache(cache),
      baseKey(makeBaseKey(kernel, backend, options)),
      dump(options.dumpDirectory.empty() ? getEnv("TILEC_DUMP_DIR").value_or("")
                                         : options.dumpDirectory,
           getEntryName(kernel.getName()) + "." + options.target + "." +
               toHex(baseKey.getKey()).substr(0, 8)) {}

Result<Compilation>
Job::findOrMake(KeyBuilder key, ImageFormat format,
                llvm::function_ref<Result<Artifact>()> make) {
  Entry entry{key.set("format", getKindName(format)).getKey(),
              getKindName(format), kernel.getName().str(), options.target};
  Compilation result{.key = toHex(entry.key)};
  auto log = [&](std::string_view outcome) {
    logMessage(entry.kernel + " for " + entry.target + ", " + entry.kind + " " +
               result.key.substr(0, 16) + ": " + std::string(outcome));
  };

  // A hit would leave no stages to dump.
  if (Cache::Found found =
          dump.isEnabled() ? Cache::Found{} : cache.find(entry.key);
      found.entry) {
    if (Result<Artifact> stored = Artifact::deserialize(found.entry->payload)) {
      log(std::string(getName(found.status)) + " hit");
      result.artifact = std::move(*stored);
      result.cache = found.status;
      return result;
    }
  }

  bool isOff = cache.getSettings().mode == CacheMode::Off;
  log(isOff ? "cache off, compiling" : "miss, compiling");
  Result<Artifact> made = make();
  if (!made)
    return made.error();
  if (!dump.getStatus())
    return dump.getStatus().error();
  result.artifact = std::move(*made);
  result.artifact.target = options.target;
  result.cache = isOff ? CacheStatus::Off : CacheStatus::Miss;

  entry.created = std::time(nullptr);
  entry.fields = key.getFields();
  entry.payload = result.artifact.serialize();
  cache.insert(std::move(entry));
  return result;
}

Compilation Job::printTileIR() {
  Compilation result;
  result.key = toHex(baseKey.getKey());
  result.artifact.target = options.target;
  result.artifact.entry = getEntryName(kernel.getName());
  llvm::raw_string_ostream stream(result.artifact.image);
  kernel->print(stream, mlir::OpPrintingFlags().useLocalScope());
  stream << "\n";
  return result;
}

Result<Compilation> Job::generate(ImageFormat format) {
  return findOrMake(baseKey, format, [&] {
    return generateCode(kernel, backend, format, dump);
  });
}

Result<Compilation> Job::assemble(const Ptxas &ptxas) {
  Result<std::string> identity = ptxas.getIdentity();
  if (!identity)
    return identity.error();
  std::chrono::duration<double> spent{};
  // The PTX has an entry of its own, for other assemblers and for none.
  auto make = [&]() -> Result<Artifact> {
    Result<Compilation> ptx = generate(ImageFormat::PTX);
    if (!ptx)
      return ptx.error();
    logMessage("running " + ptxas.getPath());
    steady_clock::time_point start = steady_clock::now();
    Result<Artifact> cubin =
        ptxas.assemble(std::move(ptx->artifact), backend.getMachine().cpu);
    spent = steady_clock::now() - start;
    if (cubin)
      dump.write("assembled.cubin", cubin->image);
    return cubin;
  };
  Result<Compilation> result =
      findOrMake(KeyBuilder(baseKey).set("assembler", *identity),
                 ImageFormat::Cubin, make);
  if (result)
    result->assemblerSeconds = spent.count();
  return result;
}

Result<Compilation>
Job::run(const std::vector<std::string> &assemblerDirectories) {
  if (options.emit == Emit::Tile)
    return printTileIR();
  if (options.emit == Emit::LLVM)
    return generate(ImageFormat::LLVMIR);
  if (options.emit == Emit::Assembly)
    return generate(getAssemblyFormat(backend));

  ImageFormat format = getBinaryFormat(backend);
  if (format == ImageFormat::PTX)
    if (std::optional<Ptxas> ptxas = Ptxas::find(assemblerDirectories))
      return assemble(*ptxas);
  return generate(format);
}
