tilec_add_layer(TilecTile MLIR
  Affine.cpp Aliasing.cpp CarryScalars.cpp FloatOps.cpp Folds.cpp FuseMultiplyAdd.cpp
  IndexFacts.cpp Ops.cpp Passes.cpp Pointers.cpp Queries.cpp RecoverBoxes.cpp
  RecoverTiles.cpp Remarks.cpp Strided.cpp Types.cpp UnwrapIndices.cpp
  USES TilecLayout TilecSupport
  LINK MLIRArithDialect MLIRDialectUtils MLIRFunctionInterfaces MLIRMathDialect
       MLIRPass MLIRSCFDialect MLIRTransforms)

tilec_tablegen(TilecTile Types.td Dialect.h.inc -gen-dialect-decls)
tilec_tablegen(TilecTile Types.td Dialect.cpp.inc -gen-dialect-defs)
tilec_tablegen(TilecTile Types.td Types.h.inc -gen-typedef-decls)
tilec_tablegen(TilecTile Types.td Types.cpp.inc -gen-typedef-defs)
tilec_tablegen(TilecTile Enums.td Enums.h.inc -gen-enum-decls)
tilec_tablegen(TilecTile Enums.td Enums.cpp.inc -gen-enum-defs)
tilec_tablegen(TilecTile Interfaces.td Interfaces.h.inc -gen-op-interface-decls)
tilec_tablegen(TilecTile Interfaces.td Interfaces.cpp.inc -gen-op-interface-defs)
tilec_tablegen(TilecTile Ops.td Ops.h.inc -gen-op-decls)
tilec_tablegen(TilecTile Ops.td Ops.cpp.inc -gen-op-defs)
tilec_tablegen(TilecTile FloatOps.td FloatEnums.h.inc -gen-enum-decls)
tilec_tablegen(TilecTile FloatOps.td FloatEnums.cpp.inc -gen-enum-defs)
tilec_tablegen(TilecTile FloatOps.td FloatOps.h.inc -gen-op-decls)
tilec_tablegen(TilecTile FloatOps.td FloatOps.cpp.inc -gen-op-defs)
tilec_tablegen(TilecTile Passes.td Passes.h.inc -gen-pass-decls -name Tile)
