#include "tilec/Conversion/TileToCPU/TileToCPU.h"
#include "tilec/Dialect/Tile/Passes.h"
#include "tilec/Target/Backend.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace tilec {

constexpr cpu::VectorUnit avx2{
    .registerBits = 256, .registers = 16, .hasStreamingStores = true};
constexpr cpu::VectorUnit avx512{.registerBits = 512,
                                 .registers = 32,
                                 .hasAVX512 = true,
                                 .hasStreamingStores = true};
constexpr cpu::VectorUnit neon{.registerBits = 128, .registers = 32};

constexpr const char *x86Triple = "x86_64-unknown-linux-gnu";
constexpr const char *armTriple = "aarch64-unknown-linux-gnu";

namespace {
class CPUBackend final : public Backend {
public:
  /// There is no unit if the processor is too old.
  CPUBackend(MachineDescription machine, std::optional<cpu::VectorUnit> unit)
      : machine(std::move(machine)), unit(unit) {}

  MachineDescription getMachine() const override { return machine; }

  void addPasses(mlir::OpPassManager &kernelPasses) const override {
    tile::addRecoveryPasses(kernelPasses);
  }

  mlir::FailureOr<KernelResources> translate(tile::KernelOp kernel,
                                             StringRef entry,
                                             Module &module) const override {
    if (!unit)
      return kernel.emitError(
          "this processor is not supported: the CPU target "
          "needs AArch64, or x86-64 with AVX2, FMA and F16C");
    mlir::FailureOr<uint64_t> arenaBytes =
        cpu::translateToCPU(kernel, entry, *unit, module);
    if (failed(arenaBytes))
      return mlir::failure();
    return KernelResources{.sharedBytes = *arenaBytes};
  }

  /// The loops arrive vectorised and rotated. What is left is to share and
  /// hoist addresses; the code generator reduces their strength.
  std::string getLLVMPipeline() const override {
    return "function(early-cse,simplifycfg,loop-mssa(licm),early-cse)";
  }

private:
  MachineDescription machine;
  std::optional<cpu::VectorUnit> unit;
};
} // namespace

/// The features are spelled out, absent ones too, since a virtual machine may
/// hide some that its processor's name implies. They are sorted for the cache.
static std::unique_ptr<Backend> createHostBackend() {
  StringMap<bool> features = sys::getHostCPUFeatures();
  SmallVector<std::string> spelled;
  for (const auto &feature : features)
    spelled.push_back((feature.getValue() ? "+" : "-") +
                      feature.getKey().str());
  sort(spelled);

  auto has = [&](auto... names) { return (features.lookup(names) && ...); };
  bool isArm = Triple(sys::getProcessTriple()).isAArch64();
  std::optional<cpu::VectorUnit> unit;
  if (isArm)
    unit = neon;
  else if (has("avx2", "fma", "f16c"))
    unit = has("avx512f", "avx512bw", "avx512dq", "avx512vl") ? avx512 : avx2;
  return std::make_unique<CPUBackend>(
      MachineDescription{isArm ? armTriple : x86Triple,
                         sys::getHostCPUName().str(), join(spelled, ",")},
      unit);
}

std::unique_ptr<Backend> createCPUBackend(StringRef name) {
  if (name == "cpu")
    return createHostBackend();
  if (name == "x86-64-v3" || name == "x86-64-v4")
    return std::make_unique<CPUBackend>(
        MachineDescription{x86Triple, name.str()},
        name == "x86-64-v3" ? avx2 : avx512);
  if (name == "aarch64")
    return std::make_unique<CPUBackend>(
        MachineDescription{armTriple, "generic", "+neon"}, neon);
  return nullptr;
}

} // namespace tilec
