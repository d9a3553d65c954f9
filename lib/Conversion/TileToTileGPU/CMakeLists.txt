tilec_add_layer(TilecTileToTileGPU MLIR
  Affine.cpp BlockSplitting.cpp Coalescing.cpp Expansion.cpp Halves.cpp Instructions.cpp
  LayoutPlan.cpp LayoutRewriter.cpp Legalize.cpp Products.cpp RecoverTiles.cpp Schedule.cpp
  SeparatePadding.cpp SimplifyLoops.cpp Slices.cpp TileToTileGPU.cpp Windows.cpp
  StreamParts.cpp
  USES TilecTileGPU)

tilec_tablegen(TilecTileToTileGPU Passes.td Passes.h.inc
  -gen-pass-decls -name TileToTileGPU)
