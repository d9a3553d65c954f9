tilec_add_layer(TilecConversionCommon
  ControlFlow.cpp
  ElementEmitter.cpp
  ElementSupport.cpp
  Exponentials.cpp
  FittedFunctions.cpp
  FloatCasts.cpp
  FloatOps.cpp
  IntegerOps.cpp
  KernelArguments.cpp
  Real.cpp
  Rounding.cpp
  Trigonometry.cpp
  MLIR
  USES TilecTile
  LINK LLVMCore MLIRArithDialect MLIRMathDialect)
