tilec_add_layer(TilecTileGPUToLLVM MLIR
  AsyncProducts.cpp BulkCopies.cpp ControlFlow.cpp Effects.cpp GPUEmitter.cpp
  GlobalMemory.cpp Products.cpp Reductions.cpp
  SharedMemory.cpp Translator.cpp
  USES TilecArtifact TilecConversionCommon TilecTileGPU)
