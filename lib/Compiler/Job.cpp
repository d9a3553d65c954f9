#include "Job.h"
#include "tilec/Compiler/Supplier.h"
#include "tilec/Support/Bytes.h"
#include "tilec/Support/Environment.h"
#include "tilec/Support/ForkGuard.h"
#include "tilec/Support/Spellings.h"
#include "tilec/Target/Ptxas.h"

#include <chrono>

using namespace tilec;
using std::chrono::steady_clock;

std::string tilec::getKindName(ImageFormat format) {
  constexpr std::array names = {"tile",  "llvm",  "asm", "ptx",
                                "cubin", "hsaco", "so"};
  return names[size_t(format)];
}

/// The generic form has every attribute, whatever a custom printer leaves out,
/// and no locations unless the binary has them.
static std::string printForKey(tile::KernelOp kernel) {
  ForkGuard guard;
  std::string ir;
  llvm::raw_string_ostream stream(ir);
  kernel->print(stream, mlir::OpPrintingFlags()
                            .printGenericOpForm()
                            .enableDebugInfo(kernel.getLineInfo())
                            .assumeVerified()
                            .useLocalScope());
  return ir;
}

KeyBuilder tilec::makeBaseKey(std::string_view ir, std::string_view parameters,
                              const Backend &backend,
                              const CompileOptions &options) {
  // A new option stops this from compiling, until it is put in the key and in
  // KeyedRequest, or is known to leave the result alone. `emit` is there as the
  // format, and `symbol` and `lineInfo` in the IR.
  const auto &[target, emit, dumpDirectory, runWithoutHost, symbol, lineInfo,
               keepsTileIR] = options;
  const auto [triple, cpu, features] = backend.getMachine();
  return KeyBuilder()
      .add("ir", ir, parameters)
      .add("target", target)
      .add("machine", triple + " " + cpu + " " + features, cpu)
      .add("compiler", getBuildDescription());
}

std::string tilec::digestAssembler(std::string_view identity) {
  return toHex(KeyBuilder().add("assembler", identity, "").getKey());
}

static std::string getDumpDirectory(const CompileOptions &options) {
  if (!options.dumpDirectory.empty())
    return options.dumpDirectory;
  std::string path = getEnvPath("TILEC_DUMP_DIR").value_or("");
  return meansOff(path) ? "" : path;
}

Job::Job(tile::KernelOp kernel, std::string_view parameters,
         const Backend &backend, const CompileOptions &options, Cache &cache)
    : kernel(kernel), backend(backend), options(options), cache(cache),
      ir(printForKey(kernel)),
      baseKey(makeBaseKey(ir, parameters, backend, options)),
      dump(getDumpDirectory(options),
           getEntryName(kernel) + "." + options.target + "." +
               toHex(baseKey.getKey()).substr(0, 8)) {}

KeyBuilder Job::getKey(ImageFormat format) const {
  return KeyBuilder(baseKey).add("format", getKindName(format));
}

std::optional<std::string> Job::findServed(const Key &key, ImageFormat format) {
  if (!served)
    served = askService(
        {toHex(baseKey.getKey()), ir, options.target, options.emit, assembler});
  for (const Entry &entry : served->entries)
    if (entry.key == key)
      return entry.payload;
  // With another assembler than this one, a service sends the PTX alone.
  if (!served->entries.empty() && format != ImageFormat::Cubin)
    warnAboutService("the compile service answered for another key");
  return std::nullopt;
}

Result<Compilation>
Job::findOrMake(const KeyBuilder &key, ImageFormat format,
                llvm::function_ref<Result<Artifact>()> make) {
  Entry wanted{.key = key.getKey(),
               .kind = getKindName(format),
               .kernel = kernel.getName().str(),
               .target = options.target,
               .fields = key.getFields()};
  bool wasServed = false;
  auto makePayload = [&]() -> Result<std::string> {
    if (!dump.isEnabled()) {
      std::optional<std::string> supplied =
          TRY(ScopedSupplier::ask(toHex(wanted.key), ir));
      std::optional<std::string> payload =
          supplied ? std::move(supplied) : findServed(wanted.key, format);
      wasServed = payload.has_value();
      if (wasServed)
        return std::move(*payload);
    }
    Artifact made = TRY(make());
    if (!dump.getStatus())
      return dump.getStatus().error();
    if (served && !served->rejection.empty())
      warnAboutService(served->rejection);
    made.target = options.target;
    return made.serialize();
  };
  // A miss is read back like a hit, so that the two cannot differ.
  auto unpack = [&](const Result<Cache::Found> &found) -> Result<Compilation> {
    if (!found)
      return found.error();
    Artifact artifact = TRY(Artifact::deserialize(found->entry->payload));
    entries.push_back(found->entry);
    return Compilation{std::move(artifact), toHex(found->entry->key),
                       wasServed ? CacheStatus::Remote : found->status};
  };

  if (onlyFinds) {
    Cache::Found found = cache.findOnThisMachine(wanted);
    if (!found.entry)
      return Error{ErrorKind::Internal, "the entry is not in the cache"};
    return unpack(found);
  }
  // A hit would leave no stages to dump.
  if (!dump.isEnabled()) {
    Result<Cache::Found> found = cache.findOrMake(wanted, makePayload, start);
    // A sound entry that holds no artifact must not fail the compile.
    if (Result<Compilation> result = unpack(found); result || !found)
      return result;
  }
  return unpack(cache.make(wanted, makePayload));
}

Compilation Job::printTileIR() {
  ForkGuard guard;
  Compilation result;
  result.key = toHex(baseKey.getKey());
  result.artifact.target = options.target;
  result.artifact.entry = getEntryName(kernel);
  llvm::append_range(result.artifact.writtenArguments,
                     tile::getWrittenArguments(kernel));
  llvm::raw_string_ostream stream(result.artifact.image);
  kernel->print(stream, mlir::OpPrintingFlags()
                            .enableDebugInfo(kernel.getLineInfo())
                            .useLocalScope());
  stream << "\n";
  return result;
}

Result<Compilation> Job::generate(ImageFormat format) {
  return findOrMake(getKey(format), format, [&] {
    ForkGuard guard;
    return generateCode(kernel, backend, format, dump);
  });
}

Result<Compilation> Job::getPTX() {
  if (generatedPTX)
    return *generatedPTX;
  Result<Compilation> ptx = generate(ImageFormat::PTX);
  if (ptx)
    generatedPTX = *ptx;
  return ptx;
}

Result<Compilation> Job::assemble(const Ptxas &ptxas) {
  // Asking may start a program, so a job does so once.
  std::string &known = assemblerIdentities[ptxas.getPath()];
  std::string identity = TRY(known.empty() ? ptxas.getIdentity() : known);
  known = identity;
  assembler = digestAssembler(identity);
  std::chrono::duration<double> spent{};
  // The PTX has an entry of its own, for other assemblers and for none, so the
  // cubin's entry keeps only the warnings that follow it.
  std::optional<std::string> ptx;
  auto make = [&]() -> Result<Artifact> {
    Compilation source = TRY(getPTX());
    logMessage("running " + ptxas.getPath());
    steady_clock::time_point before = steady_clock::now();
    Result<Artifact> cubin =
        ptxas.assemble(std::move(source.artifact), backend.getMachine().cpu);
    spent = steady_clock::now() - before;
    wasRefused = !cubin && cubin.error().kind == ErrorKind::Unsupported;
    if (cubin) {
      dump.write("assembled.cubin", cubin->image);
      ptx = Ptxas::takePTX(*cubin);
    }
    return cubin;
  };
  Result<Compilation> result =
      findOrMake(getKey(ImageFormat::PTX).add("assembler", identity, ""),
                 ImageFormat::Cubin, make);
  if (!result)
    return result;
  if (!ptx) {
    Result<Compilation> source = getPTX();
    if (!source)
      return source;
    ptx = std::move(source->artifact.image);
    if (source->cache == CacheStatus::Miss)
      result->cache = CacheStatus::Miss;
  }
  // A cubin that was made elsewhere comes with its PTX.
  Ptxas::takePTX(result->artifact);
  result->artifact.ptx.insert(0, *ptx);
  result->assemblerSeconds = spent.count();
  return result;
}

Result<Compilation>
Job::assembleIfPossible(const std::vector<std::string> &directories) {
  for (const Ptxas &ptxas : Ptxas::findAll(directories)) {
    if (ptxas.hasRefused(backend.getMachine().cpu))
      continue;
    Result<Compilation> cubin = assemble(ptxas);
    if (!std::exchange(wasRefused, false))
      return cubin;
    // A service may have the next one.
    served.reset();
  }
  return getPTX();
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
    return assembleIfPossible(assemblerDirectories);
  return generate(format);
}

std::optional<Compilation>
Job::find(const std::vector<std::string> &assemblerDirectories) {
  if (dump.isEnabled())
    return std::nullopt;
  onlyFinds = true;
  Result<Compilation> found = run(assemblerDirectories);
  onlyFinds = false;
  if (found)
    return std::move(*found);
  entries.clear();
  return std::nullopt;
}
