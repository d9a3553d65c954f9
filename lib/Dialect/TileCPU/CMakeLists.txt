tilec_add_layer(TilecTileCPU MLIR
  AllocateArena.cpp Bits.cpp Canonicalize.cpp CombineAtomics.cpp Dialect.cpp
  Forecast.cpp Fuse.cpp Fused.cpp Joins.cpp PackOperands.cpp PlanCaching.cpp
  Scalars.cpp SchedulePacks.cpp SkipMasked.cpp StreamWeights.cpp Tabulate.cpp
  Tails.cpp TrimPadding.cpp
  USES TilecTile)

set(dialect -dialect=tilecpu)
tilec_tablegen(TilecTileCPU Ops.td Dialect.h.inc -gen-dialect-decls ${dialect})
tilec_tablegen(TilecTileCPU Ops.td Dialect.cpp.inc -gen-dialect-defs ${dialect})
tilec_tablegen(TilecTileCPU Ops.td Attrs.h.inc -gen-attrdef-decls)
tilec_tablegen(TilecTileCPU Ops.td Attrs.cpp.inc -gen-attrdef-defs)
tilec_tablegen(TilecTileCPU Ops.td Ops.h.inc -gen-op-decls)
tilec_tablegen(TilecTileCPU Ops.td Ops.cpp.inc -gen-op-defs)
tilec_tablegen(TilecTileCPU Passes.td Passes.h.inc -gen-pass-decls -name TileCPU)
