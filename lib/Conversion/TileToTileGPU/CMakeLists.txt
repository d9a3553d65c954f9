tilec_add_layer(TilecTileToTileGPU MLIR
  Coalescing.cpp Expansion.cpp LayoutPlan.cpp LayoutRewriter.cpp Products.cpp Scheduling.cpp
  TileToTileGPU.cpp Widening.cpp
  USES TilecTileGPU)

tilec_tablegen(TilecTileToTileGPU Passes.td Passes.h.inc
  -gen-pass-decls -name TileToTileGPU)
