#include "tilec/Inspect/Sanitizer.h"

#include "CheckedRun.h"
#include "KernelCopy.h"
#include "tilec/Support/ForkGuard.h"
#include "tilec/Support/Interrupt.h"
#include "tilec/Target/Targets.h"

namespace tilec::inspect {

using runtime::Function;

namespace {
class SanitizedFunction final : public Function {
public:
  SanitizedFunction(std::unique_ptr<Function> simulated, CheckedKernel checked)
      : Function(simulated->getArtifact(), simulated->getMaxGrid()),
        simulated(std::move(simulated)), checked(std::move(checked)) {}

private:
  Result<> run(const runtime::Grid &grid, runtime::Arguments arguments,
               void *stream) override {
    Result<> verdict = runChecked(checked, grid, arguments);
    return verdict ? simulated->launch(grid, arguments, stream) : verdict;
  }

  std::unique_ptr<Function> simulated;
  CheckedKernel checked;
};
} // namespace

static Result<Artifact> generate(tile::KernelOp kernel, std::string_view target,
                                 ImageFormat format) {
  const Backend *backend = TRY(getBackend(target));
  StageSink nowhere;
  return generateCode(kernel, *backend, format, nowhere);
}

static Result<CheckedKernel> compileChecked(tile::KernelOp kernel) {
  CheckedKernel checked{kernel.getName().str()};
  for (mlir::Value parameter : kernel.getArguments())
    checked.parameters.push_back(getArrayName(parameter));
  checked.sites = instrument(kernel);

  Artifact code = TRY(generate(kernel, "cpu", ImageFormat::SharedObject));
  checked.code = TRY(runtime::CPUCode::load(code.image, code.entry));
  checked.arenaBytes = code.sharedBytes;
  return checked;
}

static Result<std::unique_ptr<Function>>
loadWithLines(runtime::Device &device, Artifact artifact,
              std::string_view tileIR) {
  // Lines change no instruction, so this is still the code that ships.
  KernelCopy copy(tileIR);
  copy.get().setLineInfo(true);
  bool isAMD = artifact.format == ImageFormat::HSACO;
  Artifact code = TRY(generate(copy.get(), artifact.target,
                               isAMD ? ImageFormat::LLVMIR : ImageFormat::PTX));
  if (!isAMD)
    (artifact.format == ImageFormat::PTX ? artifact.image : artifact.ptx) =
        code.image;
  return device.load(std::move(artifact), code.image);
}

static Result<std::unique_ptr<Function>> load(runtime::Device &device,
                                              const Artifact &artifact,
                                              std::string_view tileIR,
                                              bool sanitizes) {
  ForkGuard guard;
  bool isCPU = artifact.format == ImageFormat::SharedObject;
  Result<std::unique_ptr<Function>> simulated =
      isCPU ? device.load(artifact) : loadWithLines(device, artifact, tileIR);
  if (!simulated || !sanitizes)
    return simulated;
  KernelCopy copy(tileIR);
  // The checks run on the CPU, which cannot compute what such a kernel does.
  if (tile::containsAny(copy.get(), llvm::IsaPred<tile::InlinePTXOp>))
    return simulated;
  CheckedKernel checked = TRY(compileChecked(copy.get()));
  // The simulator is left to report a loop that long as endless.
  if (!isCPU)
    checked.maxDecisions = 1 << 27;
  return std::make_unique<SanitizedFunction>(std::move(*simulated),
                                             std::move(checked));
}

Result<std::unique_ptr<Function>> loadForSimulation(runtime::Device &device,
                                                    Artifact artifact,
                                                    std::string_view tileIR,
                                                    bool sanitizes) {
  return obtainAbandonably<std::unique_ptr<Function>>(
      [&device, artifact = std::move(artifact), text = std::string(tileIR),
       sanitizes] { return load(device, artifact, text, sanitizes); });
}

} // namespace tilec::inspect
