tilec_add_layer(TilecTileGPUToLLVM MLIR
  Assembly.cpp AsyncProducts.cpp ControlFlow.cpp Effects.cpp FailureRecord.cpp
  GPUEmitter.cpp GlobalMemory.cpp Interleaving.cpp Products.cpp Reductions.cpp
  SharedMemory.cpp TMA.cpp Translator.cpp
  USES TilecArtifact TilecConversionCommon TilecTileGPU)
