tilec_add_layer(TilecConversionCommon
  ControlFlow.cpp
  ElementEmitter.cpp
  ElementSupport.cpp
  FloatOps.cpp
  IntegerOps.cpp
  KernelArguments.cpp
  MathFunctions.cpp
  MLIR
  USES TilecTile
  LINK LLVMCore MLIRArithDialect MLIRMathDialect)
