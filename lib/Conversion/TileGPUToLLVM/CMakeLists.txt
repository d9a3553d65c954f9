tilec_add_layer(TilecTileGPUToLLVM MLIR
  ControlFlow.cpp Effects.cpp GPUEmitter.cpp GlobalMemory.cpp Products.cpp Reductions.cpp
  SharedMemory.cpp Translator.cpp
  USES TilecConversionCommon TilecTileGPU)
