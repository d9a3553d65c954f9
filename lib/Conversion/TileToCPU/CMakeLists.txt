tilec_add_layer(TilecTileToCPU
  Addressing.cpp
  Effects.cpp
  Emission.cpp
  FusionPlan.cpp
  Loops.cpp
  Position.cpp
  Prefetch.cpp
  Product.cpp
  Reader.cpp
  Reduction.cpp
  Regions.cpp
  Scan.cpp
  Streaming.cpp
  TileToCPU.cpp
  VectorMemory.cpp
  MLIR
  USES TilecConversionCommon TilecTile)
