tilec_add_layer(TilecTileGPUToLLVM MLIR
  Assembly.cpp AsyncProducts.cpp ControlFlow.cpp Effects.cpp FailureRecord.cpp
  GPUEmitter.cpp GlobalMemory.cpp Interleaving.cpp Products.cpp Reductions.cpp
  Roles.cpp SharedMemory.cpp TensorMemory.cpp TMA.cpp Translator.cpp
  USES TilecArtifact TilecConversionCommon TilecTileGPU)
