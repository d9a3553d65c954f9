// What each NVIDIA GPU can do, as data.

#include "PTXEmitter.h"
#include "PTXVersion.h"
#include "tilec/Target/GPUBackend.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

namespace {
/// Which products of 8-bit floats a chip has.
enum class Float8 : uint8_t { None, ShortSums, FullSums };

/// What a chip has beside plain `mma`. Code that uses it runs on no other chip.
enum class Products : uint8_t {
  Plain,
  Wgmma,
  TensorMemory,
  TensorMemoryOfFloats,
  Scaled
};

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
  Products products = Products::Plain;
  unsigned threadRegisters = 255;
  unsigned unitRegisters = 65536;

  unsigned getCapability() const { return std::stoi(name.substr(3).str()); }
};

constexpr Feature ampere = Feature::AsyncCopy | Feature::LoadMatrix;
constexpr Feature later =
    ampere | Feature::StoreMatrix | Feature::VectorAdd | Feature::TMA;
constexpr Feature hopper = later | Feature::WarpRoles | Feature::Clusters;
constexpr Feature blackwell = hopper | Feature::PairedFloats;

constexpr Chip chips[] = {
    {"sm_80", 70, 164, 64, 32, ampere},
    {"sm_86", 71, 100, 48, 16, ampere},
    {"sm_87", 74, 164, 48, 16, ampere},
    {"sm_89", 78, 100, 48, 24, ampere, Float8::ShortSums},
    {"sm_90", 80, 228, 64, 32, hopper, Float8::FullSums, Products::Wgmma},
    {"sm_100", 86, 228, 64, 32, blackwell, Float8::FullSums,
     Products::TensorMemory},
    {"sm_103", 88, 228, 64, 32, blackwell, Float8::FullSums,
     Products::TensorMemoryOfFloats},
    {"sm_110", 90, 228, 48, 24, blackwell, Float8::FullSums,
     Products::TensorMemory},
    {"sm_120", 87, 100, 48, 24, later, Float8::FullSums, Products::Scaled},
    {"sm_121", 88, 100, 48, 24, later, Float8::FullSums, Products::Scaled},
};

/// A register holds a run along k (along n for the accumulator), four threads
/// make a longer one, and the other lanes step across it. An asynchronous
/// instruction has four such warps, one above the other.
InstructionAttr describeProduct(Builder &b, const Twine &name, Type lhs,
                                Type rhs, Type acc, bool isAsync,
                                bool hasShortSums, ScalesAttr scales = {}) {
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
      hasShortSums, /*inTensorMemory=*/false, scales);
}

/// `kind` is what follows `.kind::` in the instruction.
InstructionAttr describeTensorProduct(Builder &b, const Twine &kind,
                                      int64_t rows, Type lhs, Type rhs,
                                      Type acc, ScalesAttr scales = {}) {
  unsigned bytes = tile::getElementBytes(lhs);
  auto layout = [&](int64_t columns, unsigned elementBytes) {
    return b.getAttr<LayoutAttr>(
        TensorLayout::ofRows(rows, columns, elementBytes, {5, 2})->threads);
  };
  return b.getAttr<InstructionAttr>(
      b.getStringAttr(kind), lhs, rhs, acc, rows, 8, 32 / bytes,
      layout(32 / bytes, bytes), b.getAttr<LayoutAttr>(RegisterLayout()),
      layout(8, 4), /*hasShortSums=*/false, /*inTensorMemory=*/true, scales);
}

/// An i8 is two 4-bit floats as an operand, and a power of two as a scale.
void addScaledInstructions(Builder &b, const Chip &chip,
                           SmallVector<Attribute> &instructions) {
  Type e4m3 = b.getType<Float8E4M3FNType>(), e5m2 = b.getType<Float8E5M2Type>(),
       i8 = b.getI8Type(), f32 = b.getF32Type();
  struct Row {
    Type operand, scale;
    Index count;
    StringRef kind, name;
  };
  Row rows[] = {{e4m3, i8, 1, "mxf8f6f4", "e4m3"},
                {e5m2, i8, 1, "mxf8f6f4", "e5m2"},
                {i8, i8, 2, "mxf4nvf4", "e2m1"},
                {i8, i8, 4, "mxf4nvf4", "e2m1"},
                {i8, e4m3, 4, "mxf4nvf4", "e2m1"}};
  for (auto [operand, scale, count, kind, name] : rows) {
    // Only sm_100 and the instructions of one warp take the older spelling.
    bool namesBlock =
        chip.products != Products::Scaled && chip.getCapability() != 100;
    std::string form =
        kind.str() + ".block_scale." +
        (namesBlock ? (count == 4 ? "block16" : "block32")
                    : "scale_vec::" + std::to_string(count) + "X");
    if (chip.products != Products::Scaled) {
      instructions.push_back(describeTensorProduct(
          b, form, 128, operand, operand, f32,
          b.getAttr<ScalesAttr>(scale, count, nullptr, nullptr)));
      continue;
    }
    // Of each four threads, the first has a row and a column, and the second
    // the row 8 below.
    RegisterLayout lhs{LinearMap::ofBits(count - 1),
                       LinearMap{{8 * count, 0}} +
                           LinearMap::ofBits(7 * count)},
        rhs{LinearMap::ofBits((count - 1) * 8),
            LinearMap{{0, 0}} + LinearMap::ofBits(7)};
    instructions.push_back(describeProduct(
        b,
        llvm::formatv("k{0}.row.col.kind::{1}.f32.{2}.{2}.f32.{3}",
                      operand == i8 ? 64 : 32, form, name,
                      scale == i8 ? "ue8m0" : "ue4m3"),
        operand, operand, f32, false, false,
        b.getAttr<ScalesAttr>(scale, count, b.getAttr<LayoutAttr>(lhs),
                              b.getAttr<LayoutAttr>(rhs))));
  }
}

SmallVector<Attribute> listInstructions(Builder &b, const Chip &chip) {
  Type f16 = b.getF16Type(), bf16 = b.getBF16Type(), tf32 = b.getTF32Type(),
       e4m3 = b.getType<Float8E4M3FNType>(), e5m2 = b.getType<Float8E5M2Type>(),
       s8 = b.getIntegerType(8, true), u8 = b.getIntegerType(8, false),
       f32 = b.getF32Type(), i32 = b.getI32Type();
  struct Row {
    Type lhs, rhs, acc;
    /// How the name of LLVM's intrinsic ends, and that of wgmma; the kind of
    /// tcgen05.
    StringRef mma, wgmma, kind;
  };
  Row rows[] = {
      {f16, f16, f32, "k16.row.col.f32.f32", "k16.f32.f16.f16", "f16"},
      {f16, f16, f16, "k16.row.col.f16.f16", ""},
      {bf16, bf16, f32, "k16.row.col.bf16", "k16.f32.bf16.bf16", "f16"},
      {tf32, tf32, f32, "k8.row.col.tf32", "k8.f32.tf32.tf32", "tf32"},
      {s8, s8, i32, "k32.row.col.s8", "k32.s32.s8.s8", "i8"},
      {s8, u8, i32, "k32.row.col.s8.u8", "k32.s32.s8.u8", "i8"},
      {u8, s8, i32, "k32.row.col.u8.s8", "k32.s32.u8.s8", "i8"},
      {u8, u8, i32, "k32.row.col.u8", "k32.s32.u8.u8", "i8"},
      {e4m3, e4m3, f32, "k32.row.col.f32.e4m3.e4m3.f32", "k32.f32.e4m3.e4m3",
       "f8f6f4"},
      {e5m2, e5m2, f32, "k32.row.col.f32.e5m2.e5m2.f32", "k32.f32.e5m2.e5m2",
       "f8f6f4"}};
  SmallVector<Attribute> instructions;
  for (auto [lhs, rhs, acc, mma, wgmma, kind] : rows) {
    bool isFloat8 = lhs.isFloat(8);
    if (!kind.empty() &&
        (chip.products == Products::TensorMemory ||
         (chip.products == Products::TensorMemoryOfFloats && acc == f32)))
      for (int64_t rows : {128, 64})
        instructions.push_back(
            describeTensorProduct(b, kind, rows, lhs, rhs, acc));
    if (chip.products == Products::Wgmma && !wgmma.empty())
      instructions.push_back(
          describeProduct(b, wgmma, lhs, rhs, acc, true, isFloat8));
    if (!isFloat8 || chip.float8 != Float8::None)
      instructions.push_back(
          describeProduct(b, "llvm.nvvm.mma.m16n8" + mma, lhs, rhs, acc, false,
                          isFloat8 && chip.float8 == Float8::ShortSums));
  }
  if (chip.products > Products::Wgmma)
    addScaledInstructions(b, chip, instructions);
  return instructions;
}

class NVIDIABackend final : public GPUBackend {
public:
  explicit NVIDIABackend(const Chip &chip) : chip(chip) {}

  StringRef getName() const override { return chip.name; }
  MachineDescription getMachine() const override {
    return {"nvptx64-nvidia-cuda",
            chip.name.str() + (chip.products == Products::Wgmma ? "a" : ""),
            "+ptx" + std::to_string(chip.ptx)};
  }

  /// An assembler, and a driver, refuse any PTX that is newer than they are.
  MachineDescription getMachineFor(const llvm::Module &module) const override {
    MachineDescription machine = getMachine();
    PTXNeeds needs = findPTXNeeds(module, chip.getCapability());
    if (needs.isForOneChip)
      machine.cpu = chip.name.str() + "a";
    machine.features =
        "+ptx" + std::to_string(std::max(chip.ptx, needs.version));
    return machine;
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
