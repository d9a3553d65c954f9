#include "tilec/Compiler/Compiler.h"
#include "ContextPool.h"
#include "Job.h"
#include "ProcessCache.h"
#include "Source.h"
#include "tilec/Compiler/Supplier.h"
#include "tilec/Dialect/TileGPU/Ops.h"
#include "tilec/Support/Environment.h"
#include "tilec/Support/ForkGuard.h"
#include "tilec/Support/Interrupt.h"
#include "tilec/Support/TargetNames.h"
#include "tilec/Target/Ptxas.h"
#include "tilec/Target/Targets.h"

#include "llvm/Support/FormatVariadic.h"

#include <chrono>

using namespace tilec;
using std::chrono::steady_clock;

namespace {
struct ProcessState {
  Cache cache;
  /// Guards the rest.
  std::mutex mutex;
  CompileStats stats;
  std::vector<std::string> assemblerDirectories;
};
} // namespace

/// Never destroyed, since other threads may compile while the process exits.
static ProcessState &state = *new ProcessState;

Cache &tilec::getProcessCache() { return state.cache; }

static std::vector<std::string> getAssemblerDirectories() {
  ForkSafeLock lock(state.mutex);
  return state.assemblerDirectories;
}

static void count(CacheStatus status) {
  ForkSafeLock lock(state.mutex);
  CompileStats &stats = state.stats;
  stats.compiles += status == CacheStatus::Miss || status == CacheStatus::Off;
  stats.memoryHits += status == CacheStatus::Memory;
  stats.diskHits += status == CacheStatus::Disk;
  stats.layerHits += status == CacheStatus::Layer;
  stats.remoteHits += status == CacheStatus::Remote;
  stats.hits =
      stats.memoryHits + stats.diskHits + stats.layerHits + stats.remoteHits;
}

static std::string printWithLocations(tile::KernelOp kernel) {
  ForkGuard guard;
  std::string text;
  llvm::raw_string_ostream stream(text);
  kernel->print(stream, mlir::OpPrintingFlags()
                            .printGenericOpForm()
                            .enableDebugInfo()
                            .useLocalScope());
  return text;
}

namespace {
/// All that the slow part of a compile uses, since that may outlive the call.
struct Work {
  explicit Work(CompileOptions options) : options(std::move(options)) {
    this->options.target = getCanonicalTarget(this->options.target);
  }

  CompileOptions options;
  PooledContext context;
  mlir::OwningOpRef<mlir::ModuleOp> module;
  std::optional<Job> job;
};

struct Uninterrupted final : InterruptScope {
  bool shouldEnd() override { return false; }
};
} // namespace

static Result<Compilation> runJob(const std::shared_ptr<Work> &work) {
  std::vector<std::string> directories = getAssemblerDirectories();
  // A hit is not worth a thread.
  if (std::optional<Compilation> found = work->job->find(directories))
    return std::move(*found);
  // A supplier belongs to this thread.
  if (ScopedSupplier::isActive()) {
    Uninterrupted scope;
    return work->job->run(directories);
  }
  return obtainAbandonably<Compilation>(
      [=] { return work->job->run(directories); });
}

Result<Compilation> tilec::compile(const KernelSource &source,
                                   const CompileOptions &options) {
  steady_clock::time_point start = steady_clock::now();
  const Backend *backend = TRY(getBackend(options.target));

  auto work = std::make_shared<Work>(options);
  Signature signature;
  auto module =
      TRY(loadModule(*work->context, source, work->options.target, &signature));
  work->module = std::move(module);
  auto kernel = mlir::cast<tile::KernelOp>(work->module->getBody()->front());
  if (options.symbol)
    kernel->setAttr(
        tilegpu::standaloneName,
        mlir::StringAttr::get(kernel.getContext(), *options.symbol));
  std::string name = kernel.getName().str();
  if (std::holds_alternative<TileIRKernel>(source))
    signature.kernel = name;

  if (options.lineInfo || getEnvFlag("TILEC_LINE_INFO", false))
    kernel.setLineInfo(true);
  std::string tileIR = options.keepsTileIR ? printWithLocations(kernel) : "";

  Result<Compilation> result =
      Error{ErrorKind::Internal, "runWithoutHost did not run the compile"};
  auto finish = [&] {
    work->job.emplace(kernel, signature.parametersStr(), *backend,
                      work->options, state.cache);
    result = runJob(work);
  };
  if (options.runWithoutHost)
    options.runWithoutHost(finish);
  else
    finish();
  if (!result)
    return quoteSource(result.error(), source);

  // The signature is not stored, because many can give the same IR.
  result->artifact.signature = std::move(signature);
  result->tileIR = std::move(tileIR);
  result->seconds =
      std::chrono::duration<double>(steady_clock::now() - start).count();
  if (options.emit != Emit::Tile)
    count(result->cache);
  logMessage(llvm::formatv("{0} for {1}: ready in {2:f1} ms", name,
                           work->options.target, result->seconds * 1e3)
                 .str());
  return result;
}

Result<std::string> tilec::linkCubin(const std::vector<std::string> &modules,
                                     std::string_view target) {
  const Backend *backend = TRY(getBackend(target));
  std::vector<Ptxas> assemblers = Ptxas::findAll(getAssemblerDirectories());
  return obtainAbandonably<std::string>([=]() -> Result<std::string> {
    Result<std::string> text = [&] {
      ForkGuard guard;
      return generateTogether(modules, *backend);
    }();
    if (!text)
      return text;
    Artifact ptx{ImageFormat::PTX};
    ptx.image = std::move(*text);
    for (const Ptxas &ptxas : assemblers) {
      Result<Artifact> cubin = ptxas.assemble(ptx, backend->getMachine().cpu);
      if (cubin)
        return std::move(cubin->image);
      if (cubin.error().kind != ErrorKind::Unsupported)
        return cubin.error();
    }
    return Error{ErrorKind::Unsupported,
                 "a cubin needs ptxas, and none was found that is new enough"};
  });
}

Result<> tilec::checkTarget(std::string_view target) {
  TRY(getBackend(target));
  return {};
}

CompileStats tilec::getCompileStats() {
  ForkSafeLock lock(state.mutex);
  return state.stats;
}

Result<> tilec::configureCache(CacheOverrides overrides) {
  return state.cache.configure(std::move(overrides));
}

double tilec::exchangeAssemblerTimeout(double seconds) {
  return Ptxas::exchangeTimeout(seconds);
}

void tilec::addAssemblerDirectory(std::string directory) {
  ForkSafeLock lock(state.mutex);
  if (!llvm::is_contained(state.assemblerDirectories, directory))
    state.assemblerDirectories.push_back(std::move(directory));
}
