#include "tilec/Target/CPUBackend.h"

#include "tilec/Conversion/Common/ElementEmitter.h"
#include "tilec/Conversion/TileToCPU/TileToCPU.h"
#include "tilec/Dialect/Tile/Passes.h"
#include "tilec/Dialect/TileCPU/Passes.h"
#include "tilec/Target/Backend.h"
#include "tilec/Target/Targets.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

#include <sys/auxv.h>

using namespace llvm;

namespace tilec {

namespace {
/// The parameters of `#tilecpu.target`.
struct VectorUnit {
  unsigned bits;
  unsigned registers;
  bool isX86;
  bool hasBfloatDots = false;
  bool hasByteDots = false;
};
} // namespace

constexpr VectorUnit avx2{256, 16, true}, avx512{512, 32, true},
    neon{128, 32, false},
    neonWithDots{
        .bits = 128, .registers = 32, .isX86 = false, .hasByteDots = true};

constexpr const char *x86Triple = "x86_64-unknown-linux-gnu";
constexpr const char *armTriple = "aarch64-unknown-linux-gnu";

namespace {
class CPUBackend final : public Backend {
public:
  /// There is no unit if the processor is too old.
  CPUBackend(StringRef name, MachineDescription machine,
             std::optional<VectorUnit> unit)
      : name(name), machine(std::move(machine)), unit(unit) {}

  MachineDescription getMachine() const override { return machine; }

  void addPasses(mlir::OpPassManager &kernelPasses) const override;

  mlir::FailureOr<KernelResources> translate(tile::KernelOp kernel,
                                             StringRef entry,
                                             Module &module) const override {
    return KernelResources{.sharedBytes =
                               tilecpu::translateToCPU(kernel, entry, module)};
  }

  mlir::LogicalResult attachTo(tile::KernelOp kernel) const {
    if (!unit)
      return kernel.emitError(
          "this processor is not supported: the CPU target "
          "needs AArch64, or x86-64 with AVX2, FMA and F16C");
    kernel->setAttr(tilecpu::targetName,
                    tilecpu::TargetAttr::get(
                        kernel.getContext(), unit->bits, unit->registers,
                        unit->isX86, unit->hasBfloatDots, unit->hasByteDots));
    return mlir::success();
  }

  /// The loops arrive vectorised and rotated. What is left is to share and
  /// hoist addresses.
  std::string getLLVMPipeline() const override {
    return "function(simplifycfg,loop-mssa(licm),early-cse)";
  }

  /// On x86, addresses arrive in the form that an instruction takes, and cores
  /// schedule and remove copies for themselves. The others find nothing in this
  /// code that makes it faster.
  ArrayRef<StringLiteral> getSkippedPasses() const override {
    static constexpr StringLiteral passes[] = {
        "Canonicalize Freeze Instructions in Loops",
        "Loop Strength Reduction",
        "post-RA-sched",
        "machine-cp",
        "consthoist",
        "early-ifcvt",
        "lrshrink",
        "machine-cse",
        "machine-latecleanup",
        "machinelicm",
        "shrink-wrap",
        "x86-avoid-sfb",
        "x86-cmov-conversion",
        "x86-domain-reassignment",
        "x86-fixup-bw-insts",
        "x86-optimize-leas"};
    return unit && unit->isX86 ? passes : ArrayRef<StringLiteral>();
  }

private:
  std::string name;
  MachineDescription machine;
  std::optional<VectorUnit> unit;
};
} // namespace

/// The passes take nothing else, and trust what is in their own dialect.
static mlir::LogicalResult checkOperations(tile::KernelOp kernel) {
  namespace scf = mlir::scf;
  auto isRefused = [&](mlir::Operation *op) {
    bool isKnown =
        isa_and_present<tile::TileDialect, mlir::arith::ArithDialect,
                        mlir::math::MathDialect>(op->getDialect())
            ? !isa<tile::KernelOp, tile::InlinePTXOp>(op) || op == kernel
            : isa<scf::ForOp, scf::IfOp, scf::WhileOp, scf::YieldOp,
                  scf::ConditionOp>(op);
    StringRef name = op->getName().getStringRef();
    for (mlir::NamedAttribute attribute : op->getDiscardableAttrs()) {
      if (attribute.getName().strref().starts_with("tilecpu.")) {
        isKnown = false;
        name = attribute.getName();
      }
    }
    if (!isKnown)
      op->emitError() << "'" << name << "' is not supported in a kernel";
    return !isKnown;
  };
  return tile::containsAny(kernel, isRefused) ? mlir::failure()
                                              : checkElementSupport(kernel);
}

namespace {
struct AttachTargetPass
    : mlir::PassWrapper<AttachTargetPass, mlir::OperationPass<tile::KernelOp>> {
  explicit AttachTargetPass(const std::string &target = "") { name = target; }
  AttachTargetPass(const AttachTargetPass &other) : PassWrapper(other) {}

  StringRef getArgument() const override { return "tilecpu-attach-target"; }
  StringRef getDescription() const override {
    return "Describe a processor to the passes that follow";
  }
  void getDependentDialects(mlir::DialectRegistry &registry) const override {
    registry.insert<tilecpu::TileCPUDialect>();
  }

  void runOnOperation() override {
    Result<const Backend *> backend = getBackend(name.getValue());
    const auto *cpu =
        backend ? dynamic_cast<const CPUBackend *>(*backend) : nullptr;
    if (!cpu)
      getOperation().emitError("'")
          << name.getValue() << "' is not a CPU target";
    if (!cpu || failed(checkOperations(getOperation())) ||
        failed(cpu->attachTo(getOperation())))
      signalPassFailure();
  }

  Option<std::string> name{*this, "name", cl::desc("Such as x86-64-v3")};
};
} // namespace

void CPUBackend::addPasses(mlir::OpPassManager &kernelPasses) const {
  kernelPasses.addPass(std::make_unique<AttachTargetPass>(name));
  tile::addRecoveryPasses(kernelPasses);
  tilecpu::addPasses(kernelPasses);
}

void registerCPUPasses() {
  mlir::PassRegistration<AttachTargetPass>();
  tilecpu::registerTileCPUPasses();
}

/// The features are spelled out, absent ones too, since a virtual machine may
/// hide some that its processor's name implies. They are sorted for the cache.
static std::unique_ptr<Backend> createHostBackend() {
  StringMap<bool> features = sys::getHostCPUFeatures();
#ifdef __aarch64__
  features["dotprod"] = getauxval(AT_HWCAP) & HWCAP_ASIMDDP;
#endif
  SmallVector<std::string> spelled;
  for (const auto &feature : features)
    spelled.push_back((feature.getValue() ? "+" : "-") +
                      feature.getKey().str());
  sort(spelled);

  auto has = [&](auto... names) { return (features.lookup(names) && ...); };
  bool isArm = Triple(sys::getProcessTriple()).isAArch64();
  std::optional<VectorUnit> unit;
  if (isArm)
    unit = has("dotprod") ? neonWithDots : neon;
  else if (has("avx2", "fma", "f16c"))
    unit = has("avx512f", "avx512bw", "avx512dq", "avx512vl") ? avx512 : avx2;
  // Intel's take as long as two multiply-adds, or longer.
  if (unit && has("avx512bf16") && sys::getHostCPUName().starts_with("znver"))
    unit->hasBfloatDots = unit->bits == avx512.bits;
  return std::make_unique<CPUBackend>(
      "cpu",
      MachineDescription{isArm ? armTriple : x86Triple,
                         sys::getHostCPUName().str(), join(spelled, ",")},
      unit);
}

std::unique_ptr<Backend> createCPUBackend(StringRef name) {
  if (name == "cpu")
    return createHostBackend();
  if (name == "x86-64-v3" || name == "x86-64-v4")
    return std::make_unique<CPUBackend>(
        name, MachineDescription{x86Triple, name.str()},
        name == "x86-64-v3" ? avx2 : avx512);
  if (name == "aarch64")
    return std::make_unique<CPUBackend>(
        name, MachineDescription{armTriple, "generic", "+neon"}, neon);
  if (name == "aarch64-dotprod")
    return std::make_unique<CPUBackend>(
        name, MachineDescription{armTriple, "generic", "+neon,+dotprod"},
        neonWithDots);
  return nullptr;
}

} // namespace tilec
