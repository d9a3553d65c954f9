#ifndef TILEC_CONVERSION_TILETOTILEGPU_PASSES_TD
#define TILEC_CONVERSION_TILETOTILEGPU_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertTileToTileGPU : Pass<"convert-tile-to-tilegpu", "tile::KernelOp"> {
  let summary = "Choose the number of warps, and a layout for every tile";
  let description = [{
    Expects a `tilegpu.target` on the kernel. Products choose their layouts
    first, then accesses to arrays, and each choice spreads to all that is
    computed elementwise with it. Index arithmetic and views are rebuilt in the
    layout of each user. Where choices meet there is a `tilegpu.convert`, right
    after the value's definition and so outside any later loop.
  }];
  let dependentDialects = ["tilegpu::TileGPUDialect"];
}

#endif // TILEC_CONVERSION_TILETOTILEGPU_PASSES_TD
