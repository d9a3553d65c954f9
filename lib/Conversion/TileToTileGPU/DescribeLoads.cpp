#include "Coalescing.h"
#include "Slices.h"
#include "Windows.h"
#include "tilec/Conversion/TileToTileGPU/Passes.h"
#include "tilec/Dialect/TileGPU/LoopEditor.h"

namespace tilec {
#define GEN_PASS_DEF_DESCRIBELOADS
#include "tilec/Conversion/TileToTileGPU/Passes.h.inc"
} // namespace tilec

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

namespace {
struct DescribeLoadsPass : tilec::impl::DescribeLoadsBase<DescribeLoadsPass> {
  void runOnOperation() override {
    tile::KernelOp kernel = getOperation();
    if (failed(requireTarget(kernel)))
      return signalPassFailure();
    // A loop may still carry the indices of a gather that is now a load.
    removeDeadCode(kernel);
    if (!getTarget(kernel).has(Feature::TMA) ||
        kernel->hasAttr(standaloneName) ||
        !containsAny(kernel, llvm::IsaPred<tile::SubarrayOp>))
      return;
    tile::IndexFacts facts(kernel);
    kernel.walk([&](tile::LoadOp load) {
      if (load.getNoBulk() || !feedsProductInLoop(load))
        return;
      loadFromWholeArray(load, facts);
      loadThroughWindow(load, facts);
    });
    removeDeadCode(kernel);
  }
};
} // namespace
