// tcgen05: tensor memory, and the products in it.

#include "InlinePTX.h"
#include "PTXEmitter.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilec;

namespace {

class BlackwellEmitter final : public TensorEmitter {
public:
  explicit BlackwellEmitter(IRBuilderBase &builder) : b(builder) {}

  /// Until the permit is given up, no other block can have tensor memory.
  void emitAllocate(Value *slot, unsigned columns, unsigned blocks) override {
    runPTX(
        b,
        formatv("tcgen05.alloc.cta_group::{0}.sync.aligned.shared::cta.b32 "
                "[$0], {1};\n\t"
                "tcgen05.relinquish_alloc_permit.cta_group::{0}.sync.aligned;",
                blocks, columns),
        slot);
  }

  void emitFree(Value *address, unsigned columns, unsigned blocks) override {
    runPTX(b,
           formatv("tcgen05.dealloc.cta_group::{0}.sync.aligned.b32 $0, {1};",
                   blocks, columns),
           address);
  }

  /// The wait costs nothing until the registers are read.
  Values emitLoad(Value *address, unsigned words, unsigned split) override {
    InlinePTX ptx(b);
    std::string names = join(
        map_to_vector(seq(words),
                      [&](unsigned) { return ptx.output(b.getInt32Ty()); }),
        ", ");
    return ptx.emit(formatv(
        "tcgen05.ld{0} {{{1}}, [{2}]{3};\n\ttcgen05.wait::ld.sync.aligned;",
        spellShape(words, split), names, ptx.input(address),
        spellSplit(split)));
  }

  void emitStore(Value *address, ValuesRef words, unsigned split) override {
    InlinePTX ptx(b);
    ptx.input(address);
    ptx.emit(formatv("tcgen05.st{0} [$0]{1}, {{{2}};",
                     spellShape(words.size(), split), spellSplit(split),
                     ptx.input(words)));
  }

  void emitWaitForStores() override {
    runPTX(b, "tcgen05.wait::st.sync.aligned;");
  }

  void emitFence(bool isBeforeArrival) override {
    runPTX(b, formatv("tcgen05.fence::{0}_thread_sync;",
                      isBeforeArrival ? "before" : "after"));
  }

  void keepLoopRolled() override {
    InlinePTX(b).emit(".pragma \"nounroll\";", /*touchesMemory=*/true);
  }
  void emitProduct(const TensorProduct &product, unsigned blocks) override;

  void emitCommit(Value *mbarrier, Value *targets, unsigned blocks) override {
    InlinePTX ptx(b);
    ptx.input(mbarrier);
    ptx.emit(formatv("tcgen05.commit.cta_group::{0}.mbarrier::arrive::one."
                     "shared::cluster{1}.b64 [$0]{2};",
                     blocks, targets ? ".multicast::cluster" : "",
                     targets ? ", " + ptx.input(targets) : ""),
             /*touchesMemory=*/true);
  }

private:
  static std::string spellShape(size_t words, unsigned split) {
    return formatv(".sync.aligned.{0}.x{1}.b32", split ? "16x32bx2" : "32x32b",
                   words);
  }
  static std::string spellSplit(unsigned split) {
    return split ? ", " + utostr(split) : "";
  }

  IRBuilderBase &b;
};

} // namespace

/// How an instruction descriptor names a type, within its kind.
static uint32_t encodeType(mlir::Type type) {
  if (type.isTF32())
    return 2;
  return type.isBF16() || isa<mlir::Float8E5M2Type>(type) ||
         type.isSignedInteger() || type.isSignlessInteger();
}

/// After the PTX ISA's tables of the instruction descriptor.
static uint32_t describe(const TensorProduct &product, unsigned blocks) {
  tilegpu::InstructionAttr instruction = product.instruction;
  uint32_t bits = encodeType(instruction.getLhsType()) << 7 |
                  encodeType(instruction.getRhsType()) << 10 |
                  uint32_t(!product.lhs.runsAlongDepth) << 15 |
                  uint32_t(!product.rhs.runsAlongDepth) << 16 |
                  product.width / 8 << 17 |
                  uint32_t(instruction.getM() * blocks / 16) << 24;
  if (tilegpu::ScalesAttr scales = instruction.getScales())
    return bits | product.scales[1].byte << 4 |
           uint32_t(scales.getType().isInteger()) << 23 |
           product.scales[0].byte << 29;
  return bits | (instruction.getAccType().isF32() ? 1 : 2) << 4;
}

/// As for wgmma, the descriptors are put together within the statement.
void BlackwellEmitter::emitProduct(const TensorProduct &product,
                                   unsigned blocks) {
  constexpr uint32_t version = 1U << 14;
  InlinePTX ptx(b);
  std::string text = "{\n\t.reg .b32 low;\n\t.reg .b64 lhs, rhs;\n\t";
  auto locate = [&](const SharedMatrix &matrix, const char *name) {
    auto [low, high] = MatrixDescriptor(matrix);
    text += formatv("add.u32 low, {0}, {1};\n\tmov.b64 {2}, {{low, {3}};\n\t",
                    ptx.input(MatrixDescriptor::getAddress(b, matrix)), low,
                    name, high | version);
    return std::string(name);
  };
  auto inBrackets = [&](Value *address) {
    return "[" + ptx.input(address) + "]";
  };
  SmallVector<std::string> operands = {
      inBrackets(product.acc),
      product.lhsAddress ? inBrackets(product.lhsAddress)
                         : locate(product.lhs, "lhs"),
      locate(product.rhs, "rhs"), utostr(describe(product, blocks))};
  for (TensorProduct::Scales scales : product.scales)
    if (scales.address)
      operands.push_back(inBrackets(scales.address));
  operands.push_back(ptx.input(product.adds));
  ptx.emit(formatv("{0}tcgen05.mma.cta_group::{1}.kind::{2} {3};\n\t}", text,
                   blocks, product.instruction.getName().getValue(),
                   join(operands, ", ")),
           /*touchesMemory=*/true);
}

std::unique_ptr<TensorEmitter>
tilec::createBlackwellEmitter(IRBuilderBase &builder) {
  return std::make_unique<BlackwellEmitter>(builder);
}
