// What each AMD GPU can do, as data.

#include "GCNEmitter.h"
#include "tilec/Target/GPUBackend.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

namespace {
struct Chip {
  StringLiteral name;
  unsigned sharedKiB;
};

constexpr Chip chips[] = {{"gfx90a", 64}, {"gfx942", 64}, {"gfx950", 160}};

class AMDBackend final : public GPUBackend {
public:
  explicit AMDBackend(const Chip &chip) : chip(chip) {}

  MachineDescription getMachine() const override {
    return {"amdgcn-amd-amdhsa", chip.name.str(), ""};
  }

  TargetAttr describe(MLIRContext *context) const override {
    Builder b(context);
    // The emitter swaps the operands, which transposes the result. A lane then
    // has runs of four along a row: they store as vectors, and are the left
    // operand of another product as they stand.
    auto mfma = [&](int64_t side, int64_t depth, Type operand) -> Attribute {
      auto layout = [&](Index across, Index along, Index length) {
        LinearMap run = LinearMap::ofBits(3 * along);
        LinearMap lanes = (LinearMap::ofBits((side - 1) * across) +
                           LinearMap::ofBits((length - 4) * along))
                              .take(6);
        LinearMap rest =
            LinearMap::ofBits((length - 4) * along).without(lanes.getSupport());
        return b.getAttr<LayoutAttr>(RegisterLayout{run + rest, lanes, {}});
      };
      std::string intrinsic =
          llvm::formatv("llvm.amdgcn.mfma.f32.{0}x{0}x{1}{2}", side, depth,
                        operand.isF16() ? "f16" : "bf16.1k");
      return b.getAttr<InstructionAttr>(
          b.getStringAttr(intrinsic), operand, b.getF32Type(), side, side,
          depth, layout(depth, 1, depth), layout(1, side, depth),
          layout(side, 1, side));
    };
    return b.getAttr<TargetAttr>(
        /*lanes=*/64, chip.sharedKiB * 1024, chip.sharedKiB * 1024,
        /*copiesAsync=*/false, /*loadsMatrices=*/false,
        b.getArrayAttr(
            {mfma(32, 8, b.getF16Type()), mfma(16, 16, b.getF16Type()),
             mfma(32, 8, b.getBF16Type()), mfma(16, 16, b.getBF16Type())}));
  }

  std::unique_ptr<GPUEmitter>
  createEmitter(llvm::IRBuilderBase &builder) const override {
    return createGCNEmitter(builder);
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
