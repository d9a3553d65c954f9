tilec_add_layer(TilecTileToTileGPU MLIR
  BlockSplitting.cpp Coalescing.cpp DescribeLoads.cpp Expansion.cpp Halves.cpp Instructions.cpp
  LayoutPlan.cpp LayoutRewriter.cpp Legalize.cpp Products.cpp Schedule.cpp
  SeparatePadding.cpp SimplifyLoops.cpp Slices.cpp TileToTileGPU.cpp Windows.cpp
  Clusters.cpp RecoverScales.cpp StreamParts.cpp
  USES TilecTileGPU)

tilec_tablegen(TilecTileToTileGPU Passes.td Passes.h.inc
  -gen-pass-decls -name TileToTileGPU)
