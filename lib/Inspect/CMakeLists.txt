tilec_add_layer(TilecInspect MLIR
  CheckedRun.cpp
  Instrument.cpp
  KernelCopy.cpp
  Races.cpp
  Sanitizer.cpp
  Shadows.cpp
  USES TilecRuntime TilecTarget
  LINK MLIRParser)
