tilec_add_layer(TilecTileGPU MLIR
  Accesses.cpp AllocateShared.cpp AssignRoles.cpp Channel.cpp Dialect.cpp
  FormChannels.cpp HostArrays.cpp InsertBarriers.cpp Lookahead.cpp
  LoopEditor.cpp Means.cpp OperandLoad.cpp OverlapProducts.cpp PipelineLoads.cpp
  PlaceInTensorMemory.cpp PrefetchNextTile.cpp Pressure.cpp Producers.cpp
  Queries.cpp Roles.cpp Sinking.cpp SplitReductions.cpp SplitRoles.cpp
  StoreByTMA.cpp TakeTurns.cpp Verifiers.cpp
  USES TilecArtifact TilecLayout TilecTile)

tilec_tablegen(TilecTileGPU Types.td Dialect.h.inc -gen-dialect-decls)
tilec_tablegen(TilecTileGPU Types.td Dialect.cpp.inc -gen-dialect-defs)
tilec_tablegen(TilecTileGPU Types.td Enums.h.inc -gen-enum-decls)
tilec_tablegen(TilecTileGPU Types.td Enums.cpp.inc -gen-enum-defs)
tilec_tablegen(TilecTileGPU Types.td Attrs.h.inc -gen-attrdef-decls)
tilec_tablegen(TilecTileGPU Types.td Attrs.cpp.inc -gen-attrdef-defs)
tilec_tablegen(TilecTileGPU Types.td Types.h.inc -gen-typedef-decls)
tilec_tablegen(TilecTileGPU Types.td Types.cpp.inc -gen-typedef-defs)
tilec_tablegen(TilecTileGPU Ops.td Ops.h.inc -gen-op-decls)
tilec_tablegen(TilecTileGPU Ops.td Ops.cpp.inc -gen-op-defs)
tilec_tablegen(TilecTileGPU Passes.td Passes.h.inc -gen-pass-decls -name TileGPU)
