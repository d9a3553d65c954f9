// wgmma, mbarriers, TMA, setmaxnreg and clusters.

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
  HopperEmitter(IRBuilderBase &builder, unsigned capability)
      : b(builder), capability(capability) {}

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

  void emitInit(Value *mbarrier, Value *arrivals) override {
    run("mbarrier.init.shared::cta.b64 [$0], $1;", {mbarrier, arrivals});
  }

  void emitArrive(Value *mbarrier, unsigned count) override {
    run("mbarrier.arrive.shared::cta.b64 _, [$0]" +
            (count == 1 ? "" : ", " + utostr(count)) + ";",
        mbarrier);
  }

  void emitArriveIn(Value *mbarrier, Value *rank) override {
    run("{\n\t.reg .b32 remote;\n\tmapa.shared::cluster.u32 remote, $0, $1;\n\t"
        "mbarrier.arrive.shared::cluster.b64 _, [remote];\n\t}",
        {mbarrier, rank});
  }

  void emitArriveAfterCopies(Value *mbarrier) override {
    run("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [$0];", mbarrier);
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

  // On sm_120, ptxas makes a call of a copy that might go to another block.
  void emitTMALoad(Value *to, Value *map, ValuesRef coordinates,
                   Value *mbarrier, Value *blocks) override {
    InlinePTX ptx(b);
    ptx.input({to, map, mbarrier});
    std::string corner = ptx.input(coordinates);
    ptx.emit(formatv("cp.async.bulk.tensor.{0}d.shared::{1}.global.mbarrier::"
                     "complete_tx::bytes{2} [$0], [$1, {{{3}}], [$2]{4};",
                     coordinates.size(), capability >= 120 ? "cta" : "cluster",
                     blocks ? ".multicast::cluster" : "", corner,
                     blocks ? ", " + ptx.input(blocks) : ""),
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

  void emitBarrier(Value *number, unsigned threads, bool waits) override {
    b.CreateIntrinsic(waits ? Intrinsic::nvvm_barrier_cta_sync_aligned_count
                            : Intrinsic::nvvm_barrier_cta_arrive_aligned_count,
                      {}, {number, b.getInt32(threads)});
  }

  void declareRegisters(Function &function, unsigned count) override {
    function.addFnAttr("nvvm.maxnreg", utostr(count));
  }

  void emitRegisters(unsigned count, bool grows) override {
    run(formatv("setmaxnreg.{0}.sync.aligned.u32 {1};", grows ? "inc" : "dec",
                count),
        {});
  }

  void declareCluster(Function &function, unsigned blocks) override {
    function.addFnAttr("nvvm.cluster_dim", utostr(blocks) + ",1,1");
  }

  Value *emitRank() override {
    return b.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_cluster_ctarank,
                             ValuesRef());
  }

  void emitClusterBarrier() override {
    run("fence.mbarrier_init.release.cluster;\n\tbarrier.cluster.arrive."
        "aligned;\n\tbarrier.cluster.wait.aligned;",
        {});
  }

private:
  void run(const Twine &text, ValuesRef inputs) { runPTX(b, text, inputs); }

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
  unsigned capability;
  /// The names of the addresses that the current statement has as inputs.
  DenseMap<Value *, std::string> addresses;
};
} // namespace

MatrixDescriptor::MatrixDescriptor(const SharedMatrix &matrix)
    : low(matrix.offset / 16 |
          (matrix.runsAlongDepth ? 1 : matrix.panelStride / 16) << 16),
      high(8 * matrix.panelWidth / 16 | (8 - Log2_32(matrix.panelWidth))
                                            << 30) {}

Value *MatrixDescriptor::getAddress(IRBuilderBase &b,
                                    const SharedMatrix &matrix) {
  return b.CreateAnd(
      b.CreateLShr(b.CreatePtrToInt(matrix.base, b.getInt32Ty()), 4), 0x3fff);
}

/// A descriptor is put together within the statement, or LLVM would make all
/// those of a loop in front of it, and keep two registers for each.
std::string HopperEmitter::describe(const SharedMatrix &matrix, StringRef name,
                                    InlinePTX &ptx) {
  std::string &address = addresses[matrix.base];
  if (address.empty())
    address = ptx.input(MatrixDescriptor::getAddress(b, matrix));
  auto [low, high] = MatrixDescriptor(matrix);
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

std::unique_ptr<AsyncEmitter> tilec::createHopperEmitter(IRBuilderBase &builder,
                                                         unsigned capability) {
  return std::make_unique<HopperEmitter>(builder, capability);
}
