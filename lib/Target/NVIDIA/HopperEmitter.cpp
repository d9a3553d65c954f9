// wgmma, mbarriers and TMA.

#include "InlinePTX.h"
#include "PTXEmitter.h"
#include "tilec/Conversion/TileGPUToLLVM/AsyncEmitter.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilec;

namespace {
class HopperEmitter final : public AsyncEmitter {
public:
  explicit HopperEmitter(IRBuilderBase &builder) : b(builder) {}

  Values emitProducts(ArrayRef<AsyncProduct> products) override;

  /// Tied to a statement after the wait, the registers cannot be read before
  /// it. Tied to the wait itself, they might be copied in front of it.
  Values emitWaitForProducts(ValuesRef values, unsigned pending) override {
    run(formatv("wgmma.wait_group.sync.aligned {0};", pending), {});
    InlinePTX ptx(b);
    ptx.update(values);
    return values.empty() ? Values() : ptx.emit("");
  }

  Value *emitPinned(Value *word) override {
    InlinePTX ptx(b);
    ptx.output(word->getType());
    ptx.input(word);
    return ptx.emit("mov.b32 $0, $1;")[0];
  }

  void emitFence() override { run("fence.proxy.async.shared::cta;", {}); }

  Value *emitUniform(Value *word) override {
    return b.CreateIntrinsic(
        Intrinsic::nvvm_shfl_sync_idx_i32, {},
        {b.getInt32(~0U), word, b.getInt32(0), b.getInt32(31)});
  }

  Value *emitElect() override {
    return b.CreateExtractValue(
        b.CreateIntrinsic(Intrinsic::nvvm_elect_sync, {}, b.getInt32(~0U)), 1);
  }

  void emitInit(Value *mbarrier) override {
    run("mbarrier.init.shared::cta.b64 [$0], 1;\n\t"
        "st.shared.b32 [$0+8], 0;",
        mbarrier);
  }

  void emitInval(Value *mbarrier) override {
    run("mbarrier.inval.shared::cta.b64 [$0];", mbarrier);
  }

  void emitWarpBarrier() override { run("bar.warp.sync 0xffffffff;", {}); }

  Value *emitRelease(Value *mbarrier, unsigned count) override {
    InlinePTX ptx(b);
    ptx.output(b.getInt32Ty());
    ptx.input(mbarrier);
    Value *before = ptx.emit(
        formatv("atom.acq_rel.cta.shared.inc.u32 $0, [$1+8], {0};", count - 1),
        true)[0];
    return b.CreateICmpEQ(before, b.getInt32(count - 1));
  }

  void emitExpect(Value *mbarrier, Value *bytes) override {
    run("mbarrier.arrive.expect_tx.shared::cta.b64 _, [$0], $1;",
        {mbarrier, bytes});
  }

  void emitWait(Value *mbarrier, Value *parity) override {
    run("{\n\t.reg .pred arrived;\nawait:\n\t"
        "mbarrier.try_wait.parity.shared::cta.b64 arrived, [$0], $1;\n\t"
        "@!arrived bra.uni await;\n\t}",
        {mbarrier, parity});
  }

  void declareTensorMap(Argument &map) override {
    map.addAttrs(AttrBuilder(b.getContext())
                     .addByValAttr(ArrayType::get(b.getInt8Ty(), 128))
                     .addAlignmentAttr(64)
                     .addAttribute("nvvm.grid_constant"));
  }

  void emitTMALoad(Value *to, Value *map, ValuesRef coordinates,
                   Value *mbarrier) override {
    InlinePTX ptx(b);
    ptx.input({to, map, mbarrier});
    ptx.emit("cp.async.bulk.tensor." + Twine(coordinates.size()) +
                 "d.shared::cluster.global.mbarrier::complete_tx::bytes "
                 "[$0], [$1, {" +
                 ptx.input(coordinates) + "}], [$2];",
             true);
  }

  void emitTMAStore(Value *from, Value *map, ValuesRef coordinates) override {
    InlinePTX ptx(b);
    ptx.input({from, map});
    ptx.emit("cp.async.bulk.tensor." + Twine(coordinates.size()) +
                 "d.global.shared::cta.bulk_group [$1, {" +
                 ptx.input(coordinates) + "}], [$0];",
             true);
  }

  void emitWaitForStores() override {
    run("cp.async.bulk.commit_group;\n\tcp.async.bulk.wait_group.read 0;", {});
  }

private:
  void run(const Twine &text, ValuesRef inputs) {
    InlinePTX ptx(b);
    ptx.input(inputs);
    ptx.emit(text, true);
  }

  /// The names of an accumulator's registers.
  struct Accumulator {
    std::string names;
    /// If so, the next instruction overwrites them.
    bool isZero;
  };
  std::string describe(const SharedMatrix &matrix, StringRef name,
                       InlinePTX &ptx);
  std::string spell(const AsyncProduct &product,
                    MutableArrayRef<Accumulator> accumulators, InlinePTX &ptx);

  IRBuilderBase &b;
  /// The names of the addresses that the current statement has as inputs.
  DenseMap<Value *, std::string> addresses;
};
} // namespace

/// A matrix descriptor counts in units of 16 bytes. Its low word has the
/// address and the stride of the panels; its high one, the stride of eight rows
/// and the swizzle, which is 1, 2 or 3 for panels of 128, 64 or 32 bytes.
///
/// It is put together within the statement, or LLVM would make all those of a
/// loop in front of it, and keep two registers for each.
std::string HopperEmitter::describe(const SharedMatrix &matrix, StringRef name,
                                    InlinePTX &ptx) {
  std::string &address = addresses[matrix.base];
  if (address.empty())
    address = ptx.input(b.CreateAnd(
        b.CreateLShr(b.CreatePtrToInt(matrix.base, b.getInt32Ty()), 4),
        0x3fff));
  uint32_t low = matrix.offset / 16 |
                 (matrix.runsAlongDepth ? 1 : matrix.panelStride / 16) << 16;
  uint32_t high = 8 * matrix.panelWidth / 16 | (8 - Log2_32(matrix.panelWidth))
                                                   << 30;
  return formatv("add.u32 low, {0}, {1};\n\tmov.b64 {2}, {{low, {3}};\n\t",
                 address, low, name, high);
}

std::string HopperEmitter::spell(const AsyncProduct &product,
                                 MutableArrayRef<Accumulator> accumulators,
                                 InlinePTX &ptx) {
  bool isFloat = product.accumulators[0][0]->getType()->isFloatTy();
  std::string text;
  for (const AsyncProduct::Step &step : product.steps) {
    bool isShared = step.lhsWords.empty();
    text += isShared ? describe(step.lhs, "lhs", ptx) : "";
    text += describe(step.rhs, "rhs", ptx);
    std::string lhs = isShared ? "lhs" : "{" + ptx.input(step.lhsWords) + "}";
    Accumulator &acc = accumulators[step.accumulator];
    bool adds = !std::exchange(acc.isZero, false);
    text +=
        formatv("wgmma.mma_async.sync.aligned.m64n{0}{1} {2}, {3}, rhs, {4}",
                product.width, product.instruction, acc.names, lhs, int(adds));
    // The signs of the operands, and then whether they are transposed.
    text += isFloat ? ", 1, 1" : "";
    if (product.elementBytes == 2 && isShared)
      text += step.lhs.runsAlongDepth ? ", 0" : ", 1";
    if (product.elementBytes == 2)
      text += step.rhs.runsAlongDepth ? ", 0" : ", 1";
    text += ";\n\t";
  }
  return text + "wgmma.commit_group.sync.aligned;\n\t";
}

/// All in one statement behind one fence, so that no operand is written after
/// it. ptxas would otherwise prepare the later ones while the first product
/// runs, and need registers for both.
Values HopperEmitter::emitProducts(ArrayRef<AsyncProduct> products) {
  InlinePTX ptx(b);
  SmallVector<Accumulator> accumulators;
  for (const AsyncProduct &product : products)
    for (ValuesRef values : product.accumulators) {
      bool isZero = all_of(values, [](Value *value) {
        return isa<Constant>(value) && cast<Constant>(value)->isNullValue();
      });
      auto names = map_to_vector(values, [&](Value *value) {
        return isZero ? ptx.output(value->getType()) : ptx.update(value);
      });
      accumulators.push_back({"{" + join(names, ", ") + "}", isZero});
    }

  addresses.clear();
  std::string text = "{\n\t.reg .b32 low;\n\t.reg .b64 lhs, "
                     "rhs;\n\twgmma.fence.sync.aligned;\n\t";
  MutableArrayRef<Accumulator> rest = accumulators;
  for (const AsyncProduct &product : products) {
    text += spell(product, rest, ptx);
    rest = rest.drop_front(product.accumulators.size());
  }
  return ptx.emit(text + "}", /*touchesMemory=*/true);
}

std::unique_ptr<AsyncEmitter>
tilec::createHopperEmitter(IRBuilderBase &builder) {
  return std::make_unique<HopperEmitter>(builder);
}
