#include "tilec/Target/Codegen.h"
#include "CodeObject.h"
#include "LLVMJob.h"
#include "tilec/Dialect/Tile/Passes.h"
#include "tilec/Dialect/TileGPU/Ops.h"
#include "tilec/Target/Diagnostics.h"
#include "tilec/Target/Linker.h"

#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/TargetParser/Triple.h"

using namespace mlir;
using namespace tilec;

ImageFormat tilec::getAssemblyFormat(const Backend &backend) {
  bool isPTX = llvm::Triple(backend.getMachine().triple).isNVPTX();
  return isPTX ? ImageFormat::PTX : ImageFormat::Assembly;
}

ImageFormat tilec::getBinaryFormat(const Backend &backend) {
  llvm::Triple triple(backend.getMachine().triple);
  if (triple.isNVPTX())
    return ImageFormat::PTX;
  return triple.isAMDGCN() ? ImageFormat::HSACO : ImageFormat::SharedObject;
}

std::string tilec::getEntryName(tile::KernelOp kernel) {
  // Tile IR from elsewhere may have any text here.
  auto symbol = kernel->getAttrOfType<StringAttr>(tilegpu::standaloneName);
  if (symbol && !symbol.empty() && llvm::isAlpha(symbol.getValue()[0]) &&
      llvm::all_of(symbol.getValue(),
                   [](char c) { return llvm::isAlnum(c) || c == '_'; }))
    return symbol.str();
  return getEntryName(kernel.getName());
}

std::string tilec::getEntryName(StringRef kernel) {
  // An image holds one kernel, so two names may safely give one symbol.
  constexpr size_t maxNameBytes = 100;
  std::string entry = "tilec_";
  for (char c : kernel.take_front(maxNameBytes))
    entry += llvm::isAlnum(c) ? c : '_';
  return entry;
}

namespace {
struct DumpAfterEachPass : PassInstrumentation {
  explicit DumpAfterEachPass(StageSink &dump) : dump(dump) {}

  void runAfterPass(Pass *pass, Operation *op) override {
    dump.writeIR(pass->getArgument(), op);
  }
  void runAfterPassFailed(Pass *pass, Operation *op) override {
    dump.writeIR(pass->getArgument().str() + "-failed", op);
  }

  StageSink &dump;
};
} // namespace

static LogicalResult runPasses(tile::KernelOp kernel, const Backend &backend,
                               StageSink &dump) {
  auto passes = PassManager::on<tile::KernelOp>(kernel.getContext());
  tile::addCleanupPasses(passes);
  backend.addPasses(passes);
#ifdef NDEBUG
  passes.enableVerifier(false);
#endif
  if (dump.isEnabled())
    passes.addInstrumentation(std::make_unique<DumpAfterEachPass>(dump));
  dump.writeIR("input", kernel);
  return passes.run(kernel);
}

static LogicalResult checkAssembly(tile::KernelOp kernel,
                                   const Backend &backend) {
  return failure(getAssemblyFormat(backend) != ImageFormat::PTX &&
                 tile::containsAny(kernel, [](Operation *op) {
                   return isa<tile::InlinePTXOp>(op) &&
                          failed(emitError(op->getLoc(),
                                           "inline PTX runs only on NVIDIA's "
                                           "GPUs; write this with the "
                                           "language's own operations"));
                 }));
}

static Result<std::string> emitImage(LLVMJob &job, ImageFormat format,
                                     StageSink &dump) {
  if (format == ImageFormat::LLVMIR)
    return job.print();
  if (format == ImageFormat::PTX || format == ImageFormat::Assembly) {
    Result<std::string> text = job.emit(llvm::CodeGenFileType::AssemblyFile);
    if (text)
      dump.write(format == ImageFormat::PTX ? "code.ptx" : "code.s", *text);
    return text;
  }

  if (dump.isEnabled()) {
    Result<std::string> text = job.emitCopyAsAssembly();
    if (!text)
      return text;
    dump.write("code.s", *text);
  }
  Result<std::string> object = job.emit(llvm::CodeGenFileType::ObjectFile);
  if (!object)
    return object;
  Result<std::string> linked = linkSharedObject(*object);
  if (linked)
    dump.write(format == ImageFormat::HSACO ? "linked.hsaco" : "linked.so",
               *linked);
  return linked;
}

Result<Artifact> tilec::generateCode(tile::KernelOp kernel,
                                     const Backend &backend, ImageFormat format,
                                     StageSink &dump) {
  Artifact artifact{format};
  artifact.entry = getEntryName(kernel);
  SmallVector<bool> written = tile::getWrittenArguments(kernel);
  artifact.writtenArguments.assign(written.begin(), written.end());
  artifact.makesPointers =
      tile::containsAny(kernel, llvm::IsaPred<tile::FromAddressOp>);

  DiagnosticCollector diagnostics(*kernel.getContext());
  if (failed(checkAssembly(kernel, backend)) ||
      failed(runPasses(kernel, backend, dump)))
    return diagnostics.takeError();

  LLVMJob job;
  TRY(job.start(backend.getMachine(), backend.getSkippedPasses()));
  FailureOr<KernelResources> resources =
      backend.translate(kernel, artifact.entry, job.getModule());
  if (failed(resources))
    return diagnostics.takeError();
  artifact.threads = resources->threads;
  artifact.clusterSize = resources->clusterSize;
  artifact.earlyStart = resources->earlyStart;
  artifact.sharedBytes = resources->sharedBytes;
  artifact.tensorMaps = std::move(resources->tensorMaps);

  if (dump.isEnabled())
    dump.write("translated.ll", job.print());
  job.setMachine(backend.getMachineFor(job.getModule()));
  job.splitLongBlocks();
  TRY(job.optimize(backend.getLLVMPipeline()));
  if (dump.isEnabled())
    dump.write("optimized.ll", job.print());

  artifact.image = TRY(emitImage(job, format, dump));
  if (format == ImageFormat::HSACO)
    readCodeObjectUsage(artifact);
  return artifact;
}

Result<std::string> tilec::generateTogether(ArrayRef<std::string> modules,
                                            const Backend &backend) {
  LLVMJob job;
  TRY(job.start(backend.getMachine(), backend.getSkippedPasses()));
  for (const std::string &text : modules) {
    llvm::SMDiagnostic diagnostic;
    std::unique_ptr<llvm::Module> module = llvm::parseAssemblyString(
        text, diagnostic, job.getModule().getContext());
    if (!module ||
        llvm::Linker::linkModules(job.getModule(), std::move(module)))
      return Error{ErrorKind::Internal, "the kernels could not be linked"};
  }
  job.setMachine(backend.getMachineFor(job.getModule()));
  return job.emit(llvm::CodeGenFileType::AssemblyFile);
}
