// What each NVIDIA GPU can do, as data.

#include "PTXEmitter.h"
#include "tilec/Target/GPUBackend.h"

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

namespace {
struct Chip {
  StringLiteral name;
  /// The oldest PTX that has what the chip can do, since an assembler refuses
  /// any that is newer than itself.
  StringLiteral ptx;
  /// A block may have all but 1 KiB of it.
  unsigned sharedKiB;
};

constexpr Chip chips[] = {
    {"sm_80", "+ptx70", 164},  {"sm_86", "+ptx71", 100},
    {"sm_89", "+ptx81", 100},  {"sm_90", "+ptx78", 228},
    {"sm_100", "+ptx86", 228}, {"sm_120", "+ptx87", 100},
};

class NVIDIABackend final : public GPUBackend {
public:
  explicit NVIDIABackend(const Chip &chip) : chip(chip) {}

  MachineDescription getMachine() const override {
    return {"nvptx64-nvidia-cuda", chip.name.str(), chip.ptx.str()};
  }

  TargetAttr describe(MLIRContext *context) const override {
    Builder b(context);
    auto layout = [&](const LinearMap &registers, const LinearMap &lanes) {
      return b.getAttr<LayoutAttr>(RegisterLayout{registers, lanes, {}});
    };
    // A thread has pairs along k (along n for the accumulator), four threads
    // make a run of eight, and the other lanes step across it.
    auto mma = [&](StringRef types, Type operand, Type acc) -> Attribute {
      return b.getAttr<InstructionAttr>(
          b.getStringAttr("llvm.nvvm.mma.m16n8k16.row.col." + types), operand,
          acc, 16, 8, 16, layout({{1, 128, 8}}, {{2, 4, 16, 32, 64}}),
          layout({{8, 64}}, {{16, 32, 1, 2, 4}}),
          layout({{1, 64}}, {{2, 4, 8, 16, 32}}));
    };
    return b.getAttr<TargetAttr>(
        /*lanes=*/32, (chip.sharedKiB - 1) * 1024, chip.sharedKiB * 1024,
        /*copiesAsync=*/true, /*loadsMatrices=*/true,
        b.getArrayAttr({mma("f32.f32", b.getF16Type(), b.getF32Type()),
                        mma("f16.f16", b.getF16Type(), b.getF16Type()),
                        mma("bf16", b.getBF16Type(), b.getF32Type())}));
  }

  std::unique_ptr<GPUEmitter>
  createEmitter(llvm::IRBuilderBase &builder) const override {
    return createPTXEmitter(builder, std::stoi(chip.name.substr(3).str()));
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
