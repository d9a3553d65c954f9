tilec_add_layer(TilecConversionCommon
  AtomicEmitter.cpp
  ControlFlow.cpp
  ElementEmitter.cpp
  ElementSupport.cpp
  Exponentials.cpp
  FittedFunctions.cpp
  FloatCasts.cpp
  FloatOps.cpp
  IntegerOps.cpp
  KernelArguments.cpp
  LineTable.cpp
  Printing.cpp
  Real.cpp
  Rounding.cpp
  Trigonometry.cpp
  MLIR
  USES TilecTile
  LINK LLVMCore MLIRArithDialect MLIRMathDialect)
