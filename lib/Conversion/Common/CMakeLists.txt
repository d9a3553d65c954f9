tilec_add_layer(TilecConversionCommon
  ControlFlow.cpp
  ElementEmitter.cpp
  ElementSupport.cpp
  FloatOps.cpp
  IntegerOps.cpp
  MathFunctions.cpp
  MLIR
  LINK LLVMCore MLIRArithDialect MLIRMathDialect)
