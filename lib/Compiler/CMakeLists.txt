tilec_add_layer(TilecCompiler MLIR
  OptDriver.cpp
  USES TilecCache TilecTarget
  LINK MLIROptLib)
