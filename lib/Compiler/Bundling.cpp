#include "tilec/Compiler/Bundling.h"
#include "tilec/Frontend/Frontend.h"
#include "tilec/Support/TargetNames.h"

#include "llvm/Support/ThreadPool.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

#include <map>
#include <mutex>

using namespace tilec;

Result<std::vector<std::string>>
tilec::getBundleTargets(std::span<const std::string> targets) {
  std::vector<std::string> named;
  auto add = [&](const std::string &target) {
    if (!llvm::is_contained(named, target))
      named.push_back(target);
  };
  for (const std::string &target : targets) {
    TRY(checkTarget(target));
    if (std::string name = getCanonicalTarget(target); name != "cpu") {
      add(name);
    } else if (llvm::Triple(llvm::sys::getProcessTriple()).isAArch64()) {
      add("aarch64");
      add("aarch64-dotprod");
    } else {
      add("x86-64-v3");
      add("x86-64-v4");
    }
  }
  return named;
}

/// Fills in `made`, of which the signature and the target are set.
static Result<Compilation> compileVariant(frontend::FileHost &host,
                                          CompileOptions options,
                                          CompiledVariant &made) {
  Signature &signature = made.variant.signature;
  auto function = TRY(host.findKernel(signature.kernel));
  options.target = made.variant.target;
  options.emit = Emit::Binary;
  Result<Compilation> binary =
      compile(PythonKernel{*function, signature}, options);
  if (!binary)
    return binary;
  made.artifact = binary->artifact;
  signature = made.artifact.signature;
  binary->artifact.image = binary->artifact.ptx = std::string();

  if (made.artifact.format == ImageFormat::HSACO) {
    options.emit = Emit::LLVM;
    Result<Compilation> text =
        compile(PythonKernel{*function, signature}, options);
    if (!text)
      return text;
    made.llvmIR = std::move(text->artifact.image);
  }

  std::vector<std::string> names = TRY(frontend::getParameterNames(*function));
  for (auto [parameter, name] : llvm::zip(signature.parameters, names))
    parameter.name = name;
  return binary;
}

Result<BundleCompilation>
tilec::compileBundle(frontend::FileHost &host,
                     std::span<const Signature> signatures,
                     std::span<const std::string> targets,
                     const CompileOptions &options, unsigned jobs) {
  BundleCompilation result;
  for (const Signature &signature : signatures)
    for (const std::string &target : targets)
      result.variants.push_back({{signature, target}});
  size_t count = result.variants.size();
  result.compilations.resize(count);

  // The host serves one thread at a time. Its lock guards the rest too, and is
  // released for the slow part of each compile.
  std::mutex hostMutex;
  size_t next = 0;
  std::map<size_t, Error> errors;
  auto work = [&] {
    std::unique_lock lock(hostMutex);
    CompileOptions own = options;
    own.runWithoutHost = [&](const std::function<void()> &slowPart) {
      lock.unlock();
      slowPart();
      lock.lock();
    };
    while (next < count && errors.empty()) {
      size_t i = next++;
      if (auto made = compileVariant(host, own, result.variants[i]))
        result.compilations[i] = std::move(*made);
      else
        errors.emplace(i, made.error());
    }
  };
  llvm::DefaultThreadPool pool(llvm::hardware_concurrency(jobs));
  for (size_t job = 1; job < std::min<size_t>(pool.getMaxConcurrency(), count);
       ++job)
    pool.async(work);
  work();
  pool.wait();
  if (errors.empty())
    return result;
  auto &[first, error] = *errors.begin();
  const Variant &failed = result.variants[first].variant;
  error.details += (error.details.empty() ? "" : "\n") +
                   ("note: while compiling " + failed.signature.str()) +
                   " for " + failed.target;
  return error;
}
