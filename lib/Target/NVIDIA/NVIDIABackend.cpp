// What each NVIDIA GPU can do, as data.

#include "PTXEmitter.h"
#include "PTXVersion.h"
#include "tilec/Target/GPUBackend.h"

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

namespace {
/// Which products of 8-bit floats a chip has.
enum class Float8 : uint8_t { None, ShortSums, FullSums };

/// From the CUDA C++ Programming Guide's tables of compute capabilities, and
/// the PTX ISA's notes on each instruction.
struct Chip {
  StringLiteral name;
  /// The oldest PTX that has the chip: 78 for 7.8.
  unsigned ptx;
  /// A block may have all but 1 KiB of it.
  unsigned sharedKiB;
  /// The most that are resident on one SM.
  unsigned warps;
  unsigned blocks;
  Feature features;
  /// For `mma`. The sums of `wgmma` are always short.
  Float8 float8 = Float8::None;
  /// Such code runs on no later chip.
  bool hasWgmma = false;
  unsigned threadRegisters = 255;
  unsigned unitRegisters = 65536;

  unsigned getCapability() const { return std::stoi(name.substr(3).str()); }
};

constexpr Feature ampere = Feature::AsyncCopy | Feature::LoadMatrix;
constexpr Feature later = ampere | Feature::StoreMatrix | Feature::VectorAdd;

constexpr Chip chips[] = {
    {"sm_80", 70, 164, 64, 32, ampere},
    {"sm_86", 71, 100, 48, 16, ampere},
    {"sm_87", 74, 164, 48, 16, ampere},
    {"sm_89", 78, 100, 48, 24, ampere, Float8::ShortSums},
    {"sm_90", 80, 228, 64, 32, later | Feature::TMA, Float8::FullSums,
     /*hasWgmma=*/true},
    {"sm_100", 86, 228, 64, 32, later, Float8::FullSums},
    {"sm_110", 90, 228, 48, 24, later, Float8::FullSums},
    {"sm_120", 87, 100, 48, 24, later, Float8::FullSums},
};

/// A register holds a run along k (along n for the accumulator), four threads
/// make a longer one, and the other lanes step across it. An asynchronous
/// instruction has four such warps, one above the other.
InstructionAttr describeProduct(Builder &b, const Twine &name, Type lhs,
                                Type rhs, Type acc, bool isAsync,
                                bool hasShortSums) {
  auto layout = [&](Index run, Index along, Index across, const LinearMap &more,
                    bool hasWarps) {
    return b.getAttr<LayoutAttr>(RegisterLayout{
        LinearMap::ofBits((run - 1) * along) + more,
        LinearMap::ofBits(3 * run * along) + LinearMap::ofBits(7 * across),
        LinearMap::ofBits(hasWarps ? 48 * across : 0)});
  };
  Index run = 4 / tile::getElementBytes(lhs), k = 8 * run;
  return b.getAttr<InstructionAttr>(
      b.getStringAttr(name), lhs, rhs, acc, isAsync ? 64 : 16, 8, k,
      layout(run, 1, k, {{8 * k, 4 * run}}, isAsync),
      layout(run, 8, 1, {{32 * run}}, false), layout(2, 1, 8, {{64}}, isAsync),
      hasShortSums);
}

SmallVector<Attribute> listInstructions(Builder &b, const Chip &chip) {
  Type f16 = b.getF16Type(), bf16 = b.getBF16Type(), tf32 = b.getTF32Type(),
       e4m3 = b.getType<Float8E4M3FNType>(), e5m2 = b.getType<Float8E5M2Type>(),
       s8 = b.getIntegerType(8, true), u8 = b.getIntegerType(8, false),
       f32 = b.getF32Type(), i32 = b.getI32Type();
  struct Row {
    Type lhs, rhs, acc;
    /// How the name of LLVM's intrinsic ends, and that of wgmma.
    StringRef mma, wgmma;
  };
  Row rows[] = {
      {f16, f16, f32, "k16.row.col.f32.f32", "k16.f32.f16.f16"},
      {f16, f16, f16, "k16.row.col.f16.f16", ""},
      {bf16, bf16, f32, "k16.row.col.bf16", "k16.f32.bf16.bf16"},
      {tf32, tf32, f32, "k8.row.col.tf32", "k8.f32.tf32.tf32"},
      {s8, s8, i32, "k32.row.col.s8", "k32.s32.s8.s8"},
      {s8, u8, i32, "k32.row.col.s8.u8", "k32.s32.s8.u8"},
      {u8, s8, i32, "k32.row.col.u8.s8", "k32.s32.u8.s8"},
      {u8, u8, i32, "k32.row.col.u8", "k32.s32.u8.u8"},
      {e4m3, e4m3, f32, "k32.row.col.f32.e4m3.e4m3.f32", "k32.f32.e4m3.e4m3"},
      {e5m2, e5m2, f32, "k32.row.col.f32.e5m2.e5m2.f32", "k32.f32.e5m2.e5m2"}};
  SmallVector<Attribute> instructions;
  for (auto [lhs, rhs, acc, mma, wgmma] : rows) {
    bool isFloat8 = lhs.isFloat(8);
    if (chip.hasWgmma && !wgmma.empty())
      instructions.push_back(
          describeProduct(b, wgmma, lhs, rhs, acc, true, isFloat8));
    if (!isFloat8 || chip.float8 != Float8::None)
      instructions.push_back(
          describeProduct(b, "llvm.nvvm.mma.m16n8" + mma, lhs, rhs, acc, false,
                          isFloat8 && chip.float8 == Float8::ShortSums));
  }
  return instructions;
}

class NVIDIABackend final : public GPUBackend {
public:
  explicit NVIDIABackend(const Chip &chip) : chip(chip) {}

  StringRef getName() const override { return chip.name; }
  MachineDescription getMachine() const override {
    return {"nvptx64-nvidia-cuda", chip.name.str() + (chip.hasWgmma ? "a" : ""),
            "+ptx" + std::to_string(chip.ptx)};
  }

  /// An assembler, and a driver, refuse any PTX that is newer than they are.
  std::string getFeatures(const llvm::Module &module) const override {
    return "+ptx" +
           std::to_string(std::max(
               chip.ptx, findPTXVersion(module, chip.getCapability())));
  }

  TargetAttr describe(MLIRContext *context) const override {
    Builder b(context);
    return b.getAttr<TargetAttr>(
        /*lanes=*/32, (chip.sharedKiB - 1) * 1024, chip.sharedKiB * 1024,
        chip.threadRegisters, chip.unitRegisters,
        b.getAttr<FeatureAttr>(chip.features),
        b.getArrayAttr(listInstructions(b, chip)));
  }

  Multiprocessor getMultiprocessor() const override {
    return {.lanes = 32,
            .schedulers = 4,
            .warps = chip.warps / 4,
            .registers = chip.unitRegisters / (4 * 32),
            .registerStep = 8,
            .blocks = chip.blocks,
            .sharedBytes = chip.sharedKiB * 1024UL,
            .reservedBytes = 1024};
  }

  ArrayRef<StringLiteral> getSkippedPasses() const override {
    // Sinking would move work past the waits that it is meant to overlap. The
    // others find nothing in this code, or nothing that ptxas does not.
    static constexpr StringLiteral passes[] = {"machine-sink",
                                               "machine-scheduler",
                                               "load-store-vectorizer",
                                               "nary-reassociate",
                                               "slsr",
                                               "sroa"};
    return passes;
  }

  std::unique_ptr<GPUEmitter>
  createEmitter(llvm::IRBuilderBase &builder) const override {
    return createPTXEmitter(builder, chip.getCapability());
  }

private:
  const Chip &chip;
};
} // namespace

std::unique_ptr<Backend> tilec::createNVIDIABackend(StringRef name) {
  for (const Chip &chip : chips)
    if (chip.name == name)
      return std::make_unique<NVIDIABackend>(chip);
  return nullptr;
}

SmallVector<StringRef> tilec::listNVIDIATargets() {
  return llvm::map_to_vector(
      chips, [](const Chip &chip) -> StringRef { return chip.name; });
}
