// What each AMD GPU can do, as data.

#include "GCNEmitter.h"
#include "tilec/Target/GPUBackend.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

namespace {
enum class Family : uint8_t { CDNA2, CDNA3, CDNA4, RDNA3, RDNA4 };

struct Chip {
  StringLiteral name;
  Family family;
  unsigned sharedKiB;
  unsigned lanes;
  /// The SIMDs of a compute unit, and the waves and registers of each.
  unsigned schedulers;
  unsigned waves;
  unsigned registers;
  /// A wave gets registers in multiples of this.
  unsigned registerStep;
  /// The most to plan for. CDNA allows 512, but half of them hold only the
  /// operands of MFMA, and LLVM spills before it has filled both halves.
  unsigned threadRegisters;
};

// From AMD's ISA guides for each family. LLVM's AMDGPU.td says which chips have
// the larger register file.
constexpr Chip chips[] = {
    {"gfx90a", Family::CDNA2, 64, 64, 4, 8, 512, 8, 336},
    {"gfx942", Family::CDNA3, 64, 64, 4, 8, 512, 8, 336},
    {"gfx950", Family::CDNA4, 160, 64, 4, 8, 512, 8, 336},
    {"gfx1100", Family::RDNA3, 64, 32, 2, 16, 1536, 24, 256},
    {"gfx1101", Family::RDNA3, 64, 32, 2, 16, 1536, 24, 256},
    {"gfx1102", Family::RDNA3, 64, 32, 2, 16, 1024, 16, 256},
    {"gfx1103", Family::RDNA3, 64, 32, 2, 16, 1024, 16, 256},
    {"gfx1150", Family::RDNA3, 64, 32, 2, 16, 1024, 16, 256},
    {"gfx1151", Family::RDNA3, 64, 32, 2, 16, 1536, 24, 256},
    {"gfx1152", Family::RDNA3, 64, 32, 2, 16, 1024, 16, 256},
    {"gfx1153", Family::RDNA3, 64, 32, 2, 16, 1024, 16, 256},
    {"gfx1200", Family::RDNA4, 64, 32, 2, 16, 1536, 24, 256},
    {"gfx1201", Family::RDNA4, 64, 32, 2, 16, 1536, 24, 256}};

/// The emitter swaps the operands of each instruction, which transposes its
/// result. A lane then has runs along a row: they store as vectors, and can be
/// the left operand of another product as they stand.
struct InstructionList {
  /// `side` lanes step across the runs, and the others along them.
  LayoutAttr getLayout(Index side, Index run, Index length, Index across,
                       Index along) {
    LinearMap runs = LinearMap::ofBits((length - run) * along);
    LinearMap lanes = LinearMap::ofBits((side - 1) * across) + runs;
    lanes.columns.resize(llvm::Log2_32(chip.lanes));
    return b.getAttr<LayoutAttr>(RegisterLayout{
        LinearMap::ofBits((run - 1) * along) + runs.without(lanes.getSupport()),
        lanes,
        {}});
  }

  /// A lane gives an MFMA `depth` elements of each operand. Any order along k
  /// will do if both have it, so they are taken in runs of `run`.
  struct MFMA {
    Index depth, run;
    /// What surrounds the type and the shape in the name of LLVM's intrinsic.
    StringRef suffix, prefix = "";
  };

  /// Both sizes of each form. `doubleRate` is CDNA 4's, which needs a longer k.
  void addMFMA(Type operand, Type acc, MFMA plain,
               std::optional<MFMA> doubleRate = {}) {
    for (Index side : {32, 16}) {
      if (doubleRate && chip.family == Family::CDNA4)
        addMFMA(operand, acc, side, *doubleRate);
      addMFMA(operand, acc, side, plain);
    }
  }

  /// A lane has the scale of its line, and of one block of 32 elements. An i8
  /// is two 4-bit floats as an operand, and a power of two as a scale.
  void addScaledMFMA(Type operand, Index depth) {
    for (Index side : {32, 16}) {
      Index count = chip.lanes / side;
      addMFMA(operand, b.getF32Type(), side, {depth, 16, ".f8f6f4", "scale."},
              b.getAttr<ScalesAttr>(b.getI8Type(), count,
                                    getLayout(side, 1, count, count, 1),
                                    getLayout(side, 1, count, 1, side)));
    }
  }

  void addMFMA(Type operand, Type acc, Index side, MFMA form,
               ScalesAttr scales = {}) {
    Index k = form.depth * chip.lanes / side;
    std::string name =
        llvm::formatv("llvm.amdgcn.mfma.{0}{1}.{2}x{2}x{3}{4}", form.prefix,
                      acc.isF32() ? "f32" : "i32", side,
                      scales ? 32 * scales.getCount() : k, form.suffix);
    all.push_back(b.getAttr<InstructionAttr>(
        b.getStringAttr(name), operand, operand, acc, side, side, k,
        getLayout(side, form.run, k, k, 1),
        getLayout(side, form.run, k, 1, side),
        getLayout(side, 4, side, side, 1), /*hasShortSums=*/false,
        /*inTensorMemory=*/false, scales));
  }

  /// On RDNA 3 both halves of a wave hold all of each operand, and take the
  /// result's columns in turn. Dealing the right operand's columns out in the
  /// matching order still leaves a lane with eight neighbours.
  void addWMMA(Type lhs, Type rhs, Type acc, StringRef suffix) {
    bool isRDNA3 = chip.family == Family::RDNA3;
    Index run = isRDNA3 ? 16 : 8;
    RegisterLayout right = getLayout(16, run, 16, 1, 16).getValue();
    if (isRDNA3)
      right.lanes = {{8, 1, 2, 4, 0}};
    all.push_back(b.getAttr<InstructionAttr>(
        b.getStringAttr(Twine("llvm.amdgcn.wmma.") +
                        (acc.isF32() ? "f32" : "i32") + ".16x16x16." + suffix),
        lhs, rhs, acc, 16, 16, 16, getLayout(16, run, 16, 16, 1),
        b.getAttr<LayoutAttr>(right), getLayout(16, 8, 16, 16, 1),
        /*hasShortSums=*/false, /*inTensorMemory=*/false, nullptr));
  }

  InstructionList(Builder &b, const Chip &chip);

  Builder &b;
  const Chip &chip;
  SmallVector<Attribute> all;
};

InstructionList::InstructionList(Builder &b, const Chip &chip)
    : b(b), chip(chip) {
  Type f16 = b.getF16Type(), bf16 = b.getBF16Type(), f32 = b.getF32Type(),
       e4m3 = b.getType<Float8E4M3FNType>(), e5m2 = b.getType<Float8E5M2Type>(),
       s8 = b.getIntegerType(8, true), u8 = b.getIntegerType(8, false),
       i32 = b.getI32Type();
  if (chip.family >= Family::RDNA3) {
    addWMMA(f16, f16, f32, "f16");
    addWMMA(bf16, bf16, f32, "bf16");
    for (Type lhs : {s8, u8})
      for (Type rhs : {s8, u8})
        addWMMA(lhs, rhs, i32, "iu8");
    if (chip.family == Family::RDNA4) {
      addWMMA(e4m3, e4m3, f32, "fp8.fp8");
      addWMMA(e5m2, e5m2, f32, "bf8.bf8");
    }
    return;
  }
  addMFMA(f16, f32, {4, 4, "f16"}, MFMA{8, 4, ".f16"});
  addMFMA(bf16, f32, {4, 4, "bf16.1k"}, MFMA{8, 4, ".bf16"});
  addMFMA(f32, f32, {1, 1, "f32"});
  if (chip.family == Family::CDNA2)
    addMFMA(s8, i32, {4, 4, "i8"});
  else
    addMFMA(s8, i32, {8, 8, ".i8"}, MFMA{16, 16, ".i8"});
  if (chip.family == Family::CDNA3) {
    addMFMA(b.getTF32Type(), f32, {2, 2, ".xf32"});
    addMFMA(b.getType<Float8E4M3FNUZType>(), f32, {8, 8, ".fp8.fp8"});
    addMFMA(b.getType<Float8E5M2FNUZType>(), f32, {8, 8, ".bf8.bf8"});
  }
  if (chip.family == Family::CDNA4) {
    addScaledMFMA(e4m3, 32);
    addScaledMFMA(e5m2, 32);
    addScaledMFMA(b.getI8Type(), 16);
    MFMA scaled{32, 16, ".f8f6f4", "scale."};
    addMFMA(e4m3, f32, {8, 8, ".fp8.fp8"}, scaled);
    addMFMA(e5m2, f32, {8, 8, ".bf8.bf8"}, scaled);
  }
}

class AMDBackend final : public GPUBackend {
public:
  explicit AMDBackend(const Chip &chip) : chip(chip) {}

  StringRef getName() const override { return chip.name; }
  MachineDescription getMachine() const override {
    return {"amdgcn-amd-amdhsa", chip.name.str(), ""};
  }

  TargetAttr describe(MLIRContext *context) const override {
    Builder b(context);
    return b.getAttr<TargetAttr>(chip.lanes, chip.sharedKiB * 1024,
                                 chip.sharedKiB * 1024, chip.threadRegisters,
                                 chip.schedulers * chip.registers * chip.lanes,
                                 b.getAttr<FeatureAttr>(Feature::None),
                                 b.getArrayAttr(InstructionList(b, chip).all));
  }

  Multiprocessor getMultiprocessor() const override {
    return {.lanes = chip.lanes,
            .schedulers = chip.schedulers,
            .warps = chip.waves,
            .registers = chip.registers,
            .registerStep = chip.registerStep,
            .blocks = 32,
            .sharedBytes = chip.sharedKiB * 1024UL};
  }

  /// The code generator sinks too, but after the IR that the simulator runs.
  std::string getLLVMPipeline() const override {
    return GPUBackend::getLLVMPipeline() + ",function(sink)";
  }

  std::unique_ptr<GPUEmitter>
  createEmitter(llvm::IRBuilderBase &builder) const override {
    return createGCNEmitter(builder, chip.name, chip.lanes,
                            /*hasFNUZ=*/chip.family == Family::CDNA3);
  }

private:
  const Chip &chip;
};
} // namespace

std::unique_ptr<Backend> tilec::createAMDBackend(StringRef name) {
  for (const Chip &chip : chips)
    if (chip.name == name)
      return std::make_unique<AMDBackend>(chip);
  return nullptr;
}

SmallVector<StringRef> tilec::listAMDTargets() {
  return llvm::map_to_vector(
      chips, [](const Chip &chip) -> StringRef { return chip.name; });
}
